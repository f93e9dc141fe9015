# shellcheck shell=bash
# What the stand-ins share. A job is a folder with the files script, state (Q, R or F), pid, start and status.
jobs=$STAND_IN_DIR/jobs
callers_path=$PATH PATH=/usr/bin:/bin
mkdir -p "$jobs"

down() { [[ -e $STAND_IN_DIR/down ]]; }
fail() { echo "$2" >&2; exit "$1"; }
put() { echo "$3" >"$jobs/$1/$2.new" && mv "$jobs/$1/$2.new" "$jobs/$1/$2"; } # JOB FILE VALUE
get() { cat "$jobs/$1/$2" 2>/dev/null; }                                      # JOB FILE
directive() { sed -n "s|^$2\(.*\)|\1|p" "$jobs/$1/script" | tail -n 1; }       # JOB START: the rest of its line

keeps_history() { [[ ! -e $STAND_IN_DIR/no-history ]]; }
pbs_state() { # JOB: fails where the server doesn't know it, or not any more
    local state
    state=$(get "$1" state) && { [[ $state != F ]] || keeps_history; } && echo "$state"
}

new_job() { # reads the script, and prints the job's number
    local job=101
    until mkdir "$jobs/$job" 2>/dev/null; do ((job++)); done
    cat >"$jobs/$job/script"
    put $job state Q
    echo $job
}

dispatch() { # JOB AFTER NAME=VALUE...: runs the script in HOME, once the job AFTER has ended
    (
        while [[ $2 && $(get "$2" state) != F && $(get "$1" state) == Q ]]; do sleep 0.05; done
        [[ $(get "$1" state) == Q && ! -e $jobs/$2/releases-nothing ]] || exit
        put "$1" start "$(date +%s)"
        set -m
        env -C "$HOME" PATH="$callers_path" "${@:3}" /bin/bash "$jobs/$1/script" &
        put "$1" pid $!
        put "$1" state R
        wait $!
        put "$1" status $?
        put "$1" state F
    ) </dev/null &>"$jobs/$1/output" &
}

end_job() { # JOB
    touch "$jobs/$1/killed"
    if [[ $(get "$1" state) == R ]]; then kill -TERM -- "-$(get "$1" pid)"; else put "$1" state F; fi
}

# PBS's task manager starts the words as they are, in HOME, with the job's first environment and a umask of 077.
# Their output goes to the job's own, not to the caller's.
tm_spawn() { # HOST WORD...
    umask 077
    env -i -C "$HOME" PATH="$callers_path" HOME="$HOME" HOSTNAME="$1" PBS_JOBID="$PBS_JOBID" "${@:2}" \
        </dev/null &>>"$STAND_IN_DIR/tasks.out"
}
