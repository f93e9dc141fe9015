#!/bin/bash -p
# usage: mpjrun.sh [starter options] MAINCLASS [ARG...]
# The class "scheduler" goes to bin/scheduler, because MPJ Express's own starter loses the exit status, merges stderr
# into stdout and passes no signal on. Any other class goes to that starter.
# As in bin/scheduler, the environment must reach the jobs unchanged.
set +p

# Sets main, and skip: the number of words up to and including it.
find_main_class() {
    local total=$#
    while (($#)) && [[ ! $main ]]; do
        case $1 in
            -jar) shift && main=${1##*/} && [[ $main == scheduler.jar ]] && main=scheduler ;;
            -np | -dev | -machinesfile | -wdir | -cp | -classpath | -psl | -dport | -mxboardnum | -debug) shift ;;
            -*) ;;
            scheduler.x | */scheduler.x | */scheduler) main=scheduler ;; # as the line was under mpirun
            *)
                # The starter would print stack traces, and exit 0.
                [[ $1 == *[./]* && $1 != *.jar && -f $1 ]] &&
                    fail "mpjrun.sh: $1 is a file, not a class; write: mpjrun.sh -np N scheduler JOBFILE EXECUTABLE" 2
                main=$1
                ;;
        esac
        shift
    done
    skip=$((total - $#))
}

# Sets options and wdir from the starter's options.
translate() {
    local device=multicore machines=
    while (($# > 1)); do
        case $1 in
            -np) options+=(-np "$2") ;;
            -machinesfile) machines=$2 ;;
            -wdir) wdir=$2 ;;
            -dev) device=$2 ;;
            -cp | -classpath | -jar | -psl | -dport) ;; # the farm has its own jars, and needs no daemons
            -[DX]*) fail "mpjrun.sh: $1 is for the JVM; put it in SCHEDULER_JAVA_OPTS" 2 ;;
            *) fail "mpjrun.sh: $1 does not apply to scheduler; leave it out" 2 ;;
        esac
        shift 2
    done
    case $device in
        multicore) ;;
        niodev | hybdev) [[ ! $machines && -f machines ]] && machines=machines ;; # the starter's default
        *) fail "mpjrun.sh: scheduler does not run on the device $device; leave -dev out" 2 ;;
    esac
    [[ $machines && $wdir && $machines != /* ]] && machines=$PWD/$machines
    [[ $machines ]] && options+=(-machinesfile "$machines")
}

run_mpj_starter() {
    local java java_id
    find_java
    # Debian's MPJ Express can't start anything, for lack of this jar.
    if [[ ! -f ${MPJ_HOME-}/lib/starter.jar || ! -f ${MPJ_HOME-}/lib/log4j-1.2.jar ]]; then
        export MPJ_HOME=$home/lib/mpj-express
    elif [[ -x $MPJ_HOME/bin/mpjrun.sh && ! $MPJ_HOME/bin/mpjrun.sh -ef $self ]]; then
        exec "$MPJ_HOME/bin/mpjrun.sh" "$@"
    fi
    [[ -f $MPJ_HOME/lib/starter.jar ]] || fail "mpjrun.sh: this build has no MPJ Express starter; set MPJ_HOME"
    # The starter runs the ranks with the first java on PATH.
    [[ ${JAVA_HOME-} ]] && export PATH=$JAVA_HOME/bin:$PATH
    exec "$java" -jar "$MPJ_HOME/lib/starter.jar" "$@"
}

# Sets the array scheduler_command.
prepare() {
    local self=${BASH_SOURCE[0]} home main='' skip options=() wdir=''
    if [[ $self != /*/bin/mpjrun.sh || -L $self || -L ${self%/*} ]]; then
        self=$(readlink -f -- "$self")
    fi
    home=${self%/bin/*}
    # shellcheck source=../libexec/jvm.sh
    source "$home/libexec/jvm.sh"
    find_main_class "$@"
    [[ $main == scheduler ]] || run_mpj_starter "$@"
    translate "${@:1:skip}"
    if [[ $wdir ]]; then
        CDPATH='' cd -- "$wdir" 2>/dev/null || fail "mpjrun.sh: cannot enter $wdir; check -wdir" 2
    fi
    scheduler_command=("$home/bin/scheduler" "${options[@]}" "${@:skip+1}")
}

prepare "$@"
exec "${scheduler_command[@]}"
