# shellcheck shell=bash disable=SC2154 # bench.sh sets the options
# Timing, sampling and printing. A series is a file in the working folder with one number for each run.

watched=

die() {
    echo "bench: $1" >&2
    exit 2
}

calc() {
    awk "BEGIN { printf \"%.6f\", $1 }"
}

note() {
    echo "$2" >>"$1.series"
}

note_time_since() {
    note "$1" "$(calc "$EPOCHREALTIME - $2")"
}

median() {
    sort -g "$1.series" | awk '{ v[NR] = $1 } END { printf "%.6f", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

heading() {
    rm -f -- *.series
    printf '\n%s\n' "$1"
}

# show LABEL SERIES UNIT
show() {
    local sorted
    mapfile -t sorted < <(sort -g "$2.series")
    printf '  %-42s %9.3f %-3s (%.3f to %.3f)\n' "$1" "$(median "$2")" "$3" "${sorted[0]}" "${sorted[-1]}"
}

# figure LABEL EXPRESSION [COMPARISON LIMIT] prints a figure, with a verdict where it has a target.
figure() {
    local value verdict=
    value=$(calc "$2")
    if (($# > 2)); then
        verdict=" target $3 $4: $(awk "BEGIN { print ($value $3 $4) ? \"met\" : \"MISSED\" }")"
    fi
    printf '  %-42s %9.3f    %s\n' "$1" "$value" "$verdict"
}

# start COMMAND... runs it in the background as $watched. Commands exec, so that this is the measured process.
start() {
    ("$@") </dev/null >out 2>err &
    watched=$!
}

# A run that failed is no measurement.
finish() {
    wait "$watched" || die "a run failed with status $?: $(tail -n 5 err)"
    watched=
}

stop_watched() {
    [[ $watched ]] || return 0
    kill "$watched" 2>/dev/null || true
    wait "$watched" || true
    watched=
}

# time_whole SERIES COMMAND...
time_whole() {
    local began=$EPOCHREALTIME ended
    start "${@:2}"
    finish
    ended=$EPOCHREALTIME
    note "$1" "$(calc "$ended - $began")"
}

# time_first_line SERIES COMMAND... stops the command once it has printed a line.
time_first_line() {
    rm -f out
    local began=$EPOCHREALTIME
    start "${@:2}"
    while [[ ! -s out && -d /proc/$watched ]]; do
        sleep 0.005
    done
    note_time_since "$1" "$began"
    if [[ -s out ]]; then stop_watched; else finish; fi
}

# watch_memory SERIES notes the peak resident megabytes of $watched, and waits for it to end.
watch_memory() {
    local peak='' now
    while now=$(grep -s VmHWM "/proc/$watched/status"); do
        peak=${now//[!0-9]/}
        sleep 0.05
    done
    finish
    [[ $peak ]] || die "the run ended before its memory could be read"
    note "$1" "$(calc "$peak / 1024")"
}

# cpu_ticks PID prints the CPU time of a process and its living descendants.
cpu_ticks() {
    local fields child ticks
    read -r -a fields < <(sed 's/.*) //' "/proc/$1/stat")
    ticks=$((fields[11] + fields[12]))
    for child in $(pgrep -P "$1"); do
        ticks=$((ticks + $(cpu_ticks "$child")))
    done
    echo "$ticks"
}
