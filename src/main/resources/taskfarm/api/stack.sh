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
while true; do
    "$stack_java" "-XX:ActiveProcessorCount=${SCHEDULER_CORES:-1}" -XX:-UsePerfData ${stack_heap:+"-Xmx$stack_heap"} \
        -cp "$stack_classpath" taskfarm.cli.CallRunner \
        "$stack_folder" "$1" "$stack_mode" "$stack_stride" "$stack_status"
    stack_status=$?
    [[ ! -e $stack_folder/$1.done ]] || exit "$stack_status"
    # Without the mark it never reached a call, and another JVM would fare no better.
    rm -- "$stack_folder/$1.up" 2>/dev/null || exit $((stack_status ? stack_status : 1))
done
