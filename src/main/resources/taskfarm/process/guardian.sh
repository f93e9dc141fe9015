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

# Takes names of the form /proc/PID/FILE, and succeeds where any of those processes was still alive.
kill_owners() {
    local file pid stat state group none=1
    for file; do
        pid=${file#/proc/} && pid=${pid%/*} && stat=''
        read -r -d '' stat <"/proc/$pid/stat"
        stat=${stat##*) } && state=${stat%% *}
        group=${stat#* * } && group=${group%% *}
        if [[ -n $group && $group != "$jvm_group" ]]; then
            ((group > 1)) && kill -KILL -- "-$group"
            kill -KILL "$pid" && [[ $state != Z ]] && none=0
        fi
    done
    return "$none"
}

# Builtins only, since the jobs may have used up the limit on processes.
kill_by_limit() {
    local file limits marked=()
    for file in /proc/[0-9]*/limits; do
        limits=''
        read -r -d '' limits <"$file"
        [[ $limits == *" $mark"[0-9][0-9][0-9][0-9][0-9][0-9][0-9]" "* ]] && marked+=("$file")
    done
    kill_owners "${marked[@]}"
}

# Twice clear, since a process that is being started shows neither sign for a moment.
# shellcheck disable=SC2046  # the names hold no blanks
kill_jobs() {
    local round clear=0
    for ((round = 0; round < 20; round++)); do
        kill_by_limit || break
    done
    for ((round = 0; clear < 2 && round < 600; round++)); do
        ((round == 0)) || sleep 0.05
        ((clear++))
        kill_by_limit && clear=0
        kill_owners $(grep -lsazE "^SCHEDULER_MARK=.*:${mark}" /proc/[0-9]*/environ) && clear=0
    done
}

# Opening the folder makes an NFS client forget that the file was missing.
is_superseded() {
    : <"${successor%/*}"
    [[ -e $successor ]]
}

wait_for=() silent=0
[[ $successor ]] && wait_for=(-t 1)
while :; do
    read -r "${wait_for[@]}" word seconds
    status=$?
    if ((status == 0)); then
        silent=0
        [[ $word == tick && $seconds == *.??? ]] && wait_for=(-t "$seconds")
    elif ((status <= 128)); then
        break
    elif [[ $successor ]]; then
        is_superseded || continue
        wait_for=()
        printf x >&0
        kill_jobs
    elif ((++silent == ticks_in_a_lease)); then
        printf x >&0
        kill_jobs
    fi
done
kill_jobs
