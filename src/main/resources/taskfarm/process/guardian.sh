#!/bin/bash
# Kills every process that bears a supervisor's mark once stdin, a socket to its JVM, closes or falls silent.
# Each line "tick SECONDS" renews the lease for a number of such ticks. Counting ticks, and not reading a clock,
# means that a suspension of the whole host costs one tick, however long it lasts.
# Where there is no lease, it kills them when the file of a successor to their master appears.
trap '' HUP INT QUIT USR1 USR2 TERM PIPE TSTP XCPU
cd / || exit
# Shed any mark, so that the guardian of a farm inside a job outlives that farm and clears up after it.
ulimit -S -x hard
mark=$1 jvm_group=$2 ticks_in_a_lease=$3 successor=$4

# Sets state, group and session, which are empty for a process that is gone.
describe() {
    local stat=''
    read -r -d '' stat <"/proc/$1/stat"
    # shellcheck disable=SC2086  # the fields after the name hold no blanks
    set -- ${stat##*) }
    state=$1 group=$3 session=$4
}

# Adds to marked. Builtins only, since the jobs may have used up the limit on processes.
find_by_limit() {
    local file limits
    for file in /proc/[0-9]*/limits; do
        limits=''
        read -r -d '' limits <"$file"
        [[ $limits == *" $mark"[0-9][0-9][0-9][0-9][0-9][0-9][0-9]" "* ]] && marked+=("${file//[!0-9]/}")
    done
}

find_by_variable() {
    local file
    # shellcheck disable=SC2013  # the names hold no blanks
    for file in $(grep -lsazE "^SCHEDULER_MARK=.*:${mark}" /proc/[0-9]*/environ); do
        marked+=("${file//[!0-9]/}")
    done
}

# Takes one of the two ways to find processes, and succeeds where any of them was still alive.
kill_found() {
    local pid marked=() none=1
    "$1"
    for pid in "${marked[@]}"; do
        describe "$pid"
        if [[ -n $group && $group != "$jvm_group" ]]; then
            ((group > 1)) && kill -KILL -- "-$group"
            kill -KILL "$pid" && [[ $state != Z ]] && none=0
        fi
    done
    return "$none"
}

# Twice clear, since a process that is being started shows neither sign for a moment.
kill_jobs() {
    local round clear=0
    for ((round = 0; round < 20; round++)); do
        kill_found find_by_limit || break
    done
    for ((round = 0; clear < 2 && round < 600; round++)); do
        ((round == 0)) || sleep 0.05
        ((clear++))
        kill_found find_by_limit && clear=0
        kill_found find_by_variable && clear=0
    done
    if [[ -O ${SCRATCH-} && ! -L $SCRATCH ]]; then
        chmod -R u+rwx -- "$SCRATCH"
        rm -rf -- "$SCRATCH"
    fi
}

# PBS suspends a batch job by stopping the JVM's session, which leaves out this process and any job's that called setsid.
# Succeeds where that has happened. Those others then pause until the next renewal, as the master may give this host up.
join_suspension() {
    local pid jvm_session marked=() awake=()
    describe "$PPID"
    [[ $state == T ]] || return
    jvm_session=$session
    # To search /proc at every tick would stretch the lease on a busy host, so the job that last ran on is asked first.
    describe "$runs_on"
    [[ $state == [RSD] && $session == "$jvm_session" ]] && return 1
    find_by_limit
    find_by_variable
    for pid in "${marked[@]}"; do
        describe "$pid"
        [[ $state == [RS] && $session == "$jvm_session" ]] && runs_on=$pid && return 1
        [[ $state == [RSD] ]] && awake+=("$pid")
    done
    for pid in "${awake[@]}"; do
        kill -STOP "$pid" && paused[pid]=$pid
    done
    return 0
}

# Opening the folder makes an NFS client forget that the file was missing.
is_superseded() {
    : <"${successor%/*}"
    [[ -e $successor ]]
}

wait_for=() silent=0 paused=() runs_on=0
[[ $successor ]] && wait_for=(-t 1)
while :; do
    read -r "${wait_for[@]}" word seconds
    status=$?
    if ((status == 0)); then
        ((${#paused[@]} == 0)) || kill -CONT "${paused[@]}"
        silent=0 paused=() runs_on=0
        [[ $word == tick && $seconds == *.??? ]] && wait_for=(-t "$seconds")
    elif ((status <= 128)); then
        break
    elif [[ $successor ]]; then
        is_superseded || continue
        wait_for=()
        printf x >&0
        kill_jobs
    elif ! join_suspension && ((++silent == ticks_in_a_lease)); then
        printf x >&0
        kill_jobs
    fi
done
kill_jobs
