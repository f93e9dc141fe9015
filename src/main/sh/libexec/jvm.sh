# shellcheck shell=bash
# How the JVM is found and started. Functions hand results back in variables that their caller declares local, because
# a command substitution would cost a fork on every start.

fail() {
    printf 'scheduler: %s\n' "$1" >&2
    exit "${2-70}"
}

# Tells other commands that this process may be about to run jobs; see taskfarm.client.LaunchMarker.
mark_launch() {
    local - host
    set -C
    { read -r host </proc/sys/kernel/hostname && true >"/dev/shm/.scheduler-$UID-$host-$$"; } 2>/dev/null
}

# Sets java, and java_id, which tells one JVM from another. A batch script names a spare, in case its --setup lines
# take the usual one away.
find_java() {
    local fault usual_fault
    try_java "${JAVA_HOME-}" && return
    usual_fault=$fault
    [[ ${SCHEDULER_SPARE_JAVA-} ]] && try_java "$SCHEDULER_SPARE_JAVA" && return
    fail "$usual_fault; install Java 17 or later (on a cluster, try \"module load java\"), or set JAVA_HOME to one"
}

# try_java HOME takes the Java there, or without a HOME the one on PATH. Where it won't do, this sets fault and fails.
try_java() {
    local version=
    if [[ $1 ]]; then
        java=$1/bin/java fault="JAVA_HOME is $1, which has no bin/java"
        [[ -x $java ]] || return
    else
        fault='no java on PATH'
        hash java 2>/dev/null || return
        java=${BASH_CMDS[java]}
    fi
    read_release || ask_version
    fault="$java does not say which version it is"
    [[ $version ]] || return
    fault="$java is Java $version, which is too old"
    ((${version%%[!0-9]*} >= 17))
}

# Sets version and java_id from the JDK's "release" file. Links are followed with -ef where the JDK is in a usual place.
read_release() {
    local jdk line
    for jdk in "${java%/bin/java}" /usr/lib/jvm/*; do
        [[ -r $jdk/release && $jdk/bin/java -ef $java ]] && break
        jdk=
    done
    if [[ ! $jdk ]]; then
        jdk=$(readlink -f -- "$java")
        jdk=${jdk%/bin/java}
    fi
    [[ -r $jdk/release ]] || return
    java_id=
    while read -r line; do
        case $line in
            JAVA_VERSION=\"[0-9]*) version=${line#*=} version=${version//\"/} java_id+=-$version ;;
            IMPLEMENTOR=* | JAVA_RUNTIME_VERSION=*) java_id+=${line#*=} ;;
            MODULES=*) java_id+=-${#line} ;; # a JRE is not its JDK
        esac
    done <"$jdk/release"
    [[ $version ]]
}

# For a java that is a wrapper script.
ask_version() {
    local answer fitted
    fit_address_space
    answer=$(MALLOC_ARENA_MAX=1 "$java" "${fitted[@]}" -version 2>&1 </dev/null)
    [[ $answer == *version\ \"[0-9]* ]] || return 0
    version=${answer#*version \"} version=${version%%\"*} java_id=$java-$version
}

# The JVM can't load a jar whose path has a colon, nor, in most batch jobs' locale, one whose path isn't ASCII.
is_loadable() {
    [[ $1 == /* && $1 != *[![:ascii:]]* && $1 != *:* ]]
}

# Sets lib (the folder to load jars from), build, and cache (empty where the user has none).
find_lib() {
    lib=$home/lib
    [[ -r $lib/build-id ]] || fail "$lib is missing or incomplete; unpack the distribution again"
    read -r build <"$lib/build-id"
    cache=${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}/scheduler
    [[ $cache != /scheduler ]] && is_loadable "$cache" || cache=
    is_loadable "$lib" || copy_lib
}

copy_lib() {
    local remedy="move $home to a path that is ASCII and has no colon" copy
    if [[ ! $cache ]] || ! mkdir -p -- "$cache" 2>/dev/null || [[ ! -w $cache ]]; then
        cache=/tmp/scheduler-$UID
        mkdir -m 700 -- "$cache" 2>/dev/null
        [[ -O $cache && ! -L $cache ]] || fail "$cache is not yours; $remedy"
    fi
    lib=$cache/lib-$build
    [[ -d $lib ]] && return
    if copy=$(mktemp -d "$lib.XXXXXX") && cp -R --no-preserve=mode -- "$home/lib/." "$copy"; then
        mv -T -- "$copy" "$lib" 2>/dev/null # fails where another start was quicker
    fi
    rm -rf -- "$copy"
    [[ -d $lib ]] || fail "cannot copy the jars to $lib; $remedy"
}

# Sets archive to a file name. A class-data archive fits one JVM, one place of the jars and one build of them.
name_archive() {
    local place=${lib//[![:alnum:]]/_} jvm=${java_id//[![:alnum:]]/_}
    ((${#place} <= 110)) || place=${place:0:55}${place: -55}
    ((${#jvm} <= 80)) || jvm=${jvm: -80}
    archive=$place-$jvm-${BASH_VERSINFO[5]%%-*}.$build.jsa
}

# Sets archive to the path of one that fits, or else empties it and has one made for later starts.
find_archive() {
    local folder
    name_archive
    for folder in "$lib/cds" ${cache:+"$cache"}; do
        if [[ -r $folder/$archive && $folder/$archive -nt $lib/scheduler.jar ]]; then
            archive=$folder/$archive
            return
        fi
    done
    order_archive 2>/dev/null
    archive=
}

# Never from inside a job or an allocation: the builder could outlive it, and start-up matters little there.
order_archive() {
    [[ $cache && ! ${SCHEDULER_JOB-}${SLURM_JOB_ID-}${PBS_JOBID-}${LSB_JOBID-}${SGE_JOB_SPOOL_DIR-} ]] || return 0
    local now tried=0
    printf -v now '%(%s)T' -1
    [[ -s $cache/$archive.tried ]] && read -r tried <"$cache/$archive.tried"
    [[ $tried != *[!0-9]* ]] && ((now - tried < 600)) && return
    # The subshell ends before the exec, so the builder is never the farm's descendant; -m gives it a group of its own.
    (
        set -m
        "$home/libexec/make-archive" "$cache" &
    ) </dev/null >/dev/null
}

# Sets the array fitted: the flags that keep a JVM within "ulimit -v", and none where there is no such limit. Left alone,
# it reserves 1.3 GB for classes and code, and half of the limit for its heap. The rest is for threads and libraries.
fit_address_space() {
    local limits='' mb
    fitted=()
    read -r -d '' limits 2>/dev/null </proc/self/limits
    limits=${limits#*Max address space}
    limits=${limits#"${limits%%[! ]*}"}
    [[ $limits == [0-9]* ]] || return 0
    mb=$((${limits%% *} >> 20))
    fitted=("-XX:CompressedClassSpaceSize=$((mb < 16384 ? mb / 16 : 1024))m")
    ((mb >= 5040)) || fitted+=("-XX:ReservedCodeCacheSize=$((mb / 21))m")
    if ((mb <= 4096)) && [[ ! "${SCHEDULER_JAVA_OPTS-} ${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-}" =~ -Xm[sx]|MaxHeapSize|MaxRAM ]]; then
        fitted+=("-Xmx$((mb > 640 ? mb / 2 - 256 : 64))m")
    fi
}

# Sets flags: what every JVM of the farm gets.
common_flags() {
    local native=linux-x86-64 fitted
    [[ ${BASH_VERSINFO[5]} == aarch64* ]] && native=linux-aarch64
    flags=(
        -Xss512k -XX:-MaxFDLimit -XX:-UsePerfData -XX:MaxDirectMemorySize=2g
        -Xlog:disable -XX:+DisplayVMOutputToStderr "-XX:ErrorFile=${TMPDIR:-/tmp}/scheduler-crash-%p.log"
        --enable-native-access=ALL-UNNAMED '-Djdk.serialFilter=!*'
        "-Djna.boot.library.path=$lib/native/$native" -Djna.platform.library.path=
        "-Dscheduler.home=$home" -cp "$lib/scheduler.jar"
    )
    # Under LC_ALL=C the JDK's own classes fail to load in a working directory whose name isn't ASCII.
    flags+=(-Duser.dir=/proc/self/cwd)
    fit_address_space
    flags+=("${fitted[@]}")
    # glibc reserves 64 MB for each of up to eight threads a core. The property tells the JVM to keep this from its jobs.
    if ((${#fitted[@]})) && [[ ! ${MALLOC_ARENA_MAX+set} ]]; then
        export MALLOC_ARENA_MAX=1
        flags+=(-Dscheduler.own=MALLOC_ARENA_MAX)
    fi
    # The JVM refuses to start with two collectors.
    if [[ " ${SCHEDULER_JAVA_OPTS-} ${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-} ${_JAVA_OPTIONS-} " != *+Use*GC\ * ]]; then
        flags+=(-XX:+UseSerialGC)
    fi
}

# Sets workload from the command's words: "long-list", "busy" where it may replay a long journal or feed many hosts, or
# else "waits". A run that mostly waits does without the optimising compiler, which would take CPU time from its jobs.
judge_workload() {
    local word resumes='' list=''
    workload=waits
    case ${1-} in
        status | results | log | report | check) workload=busy && return ;;
        --agent | join | add | cancel | retry) return ;;
    esac
    [[ ${SLURM_JOB_ID-}${PBS_JOBID-}${LSB_JOBID-}${PE_HOSTFILE-} ]] && workload=busy
    for word; do
        case $word in
            --stay | --hostfile* | -machinesfile) workload=busy ;;
            --resume) resumes=1 ;;
            --) break ;;
            *) [[ $list || ! -f $word ]] || list=$word ;;
        esac
    done
    # Only a list that fills the first read is worth a process to measure it.
    if [[ $list ]] && { read -r -N 65536 word && (($(wc -c) > 1 << 20)); } 2>/dev/null <"$list"; then
        workload=long-list
    elif [[ $resumes && ! $list ]]; then
        workload=busy
    fi
}

# plan_launch HOME WORD... sets the array scheduler_jvm: the command line up to the main class.
plan_launch() {
    local home=$1 java java_id lib build cache archive flags extra workload
    find_java
    find_lib
    find_archive
    common_flags
    # One large step spares a long list the full collections of a heap that doubles; untouched, it takes no memory.
    flags+=(-XX:MinHeapDeltaBytes=512m)
    judge_workload "${@:2}"
    if [[ $workload == waits ]]; then
        flags+=(-Xms16m -Xmn8m -XX:TieredStopAtLevel=1)
    else
        # Left alone, the compiler copies the codec's loops into every caller, and takes as long as the work does.
        flags+=(-Xms48m -Xmn32m -XX:InlineSmallCode=500)
    fi
    if [[ $workload == long-list ]]; then
        # Reading the list is one burst of work: it wants its memory in large pages, and its code compiled early.
        flags+=(-Xmn16m -XX:+UseTransparentHugePages)
        flags+=(-XX:Tier4InvocationThreshold=2000 -XX:Tier4MinInvocationThreshold=200 -XX:Tier4CompileThreshold=4000)
    fi
    [[ $archive ]] && flags+=(-Xshare:auto "-XX:SharedArchiveFile=$archive")
    extra=()
    [[ ${SCHEDULER_JAVA_OPTS-} ]] && read -r -d '' -a extra <<<"$SCHEDULER_JAVA_OPTS"
    # shellcheck disable=SC2034 # for bin/scheduler
    scheduler_jvm=("$java" "${flags[@]}" "${extra[@]}")
}
