# shellcheck shell=bash disable=SC2154 # the file "variables" sets them
# usage: bash stack.sh STACK, in the folder of the stacks
# Runs a stack of Java calls. Where a call ends the JVM, the next JVM notes that and goes on.
stack_folder=$PWD stack_status=
exec >>"$1.out" 2>&1
# An earlier job's JVM has taken this stack over.
[[ ! -L $1.out ]] || exit 0
# shellcheck source=/dev/null
source ./variables || exit
[[ -x $stack_java ]] || stack_java=${JAVA_HOME:+$JAVA_HOME/bin/}java
cd -- "$stack_directory" || exit
# Left alone, a JVM and glibc reserve more than "ulimit -v" usually allows. The shares are those of libexec/jvm.sh.
stack_limit=$(ulimit -v) stack_fitted=()
if [[ $stack_limit != unlimited ]]; then
    stack_limit=$((stack_limit >> 10))
    export MALLOC_ARENA_MAX=${MALLOC_ARENA_MAX-1}
    ((stack_limit >= 16384)) || stack_fitted+=("-XX:CompressedClassSpaceSize=$((stack_limit / 16))m")
    ((stack_limit >= 5040)) || stack_fitted+=("-XX:ReservedCodeCacheSize=$((stack_limit / 21))m")
    if ((stack_limit <= 4096)) && [[ ! "${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-}" =~ -Xm[sx]|MaxHeapSize|MaxRAM ]]; then
        : "${stack_heap:=$((stack_limit > 640 ? stack_limit / 2 - 256 : 64))m}"
    fi
fi
while true; do
    "$stack_java" "-XX:ActiveProcessorCount=${SCHEDULER_CORES:-1}" -XX:-UsePerfData ${stack_heap:+"-Xmx$stack_heap"} \
        "${stack_fitted[@]}" -cp "$stack_classpath" taskfarm.api.CallRunner \
        "$stack_folder" "$1" "$stack_mode" "$stack_stride" "$stack_status"
    stack_status=$?
    [[ ! -e $stack_folder/$1.done ]] || exit "$stack_status"
    # Without the mark it never reached a call, and another JVM would fare no better.
    rm -- "$stack_folder/$1.up" 2>/dev/null || exit $((stack_status ? stack_status : 1))
done
