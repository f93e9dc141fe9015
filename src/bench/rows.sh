# shellcheck shell=bash disable=SC2154 # bench.sh sets the options
# To add a row, write row_NAME and put NAME here. Commands take turns, so that a drift of the machine hits all alike.
# shellcheck disable=SC2034
all_rows=(throughput sleep one-job many-workers idle memory million steer report add-wait java-calls agent-memory hosts-start cluster allocations)

shrunk() {
    echo $((($1 + shrink - 1) / shrink))
}

# race WORKERS EXECUTABLE LIST NAME...
race() {
    local name
    for _ in $(seq "$repeat"); do
        for name in "${@:4}"; do
            time_list "$name" "$name" "$1" "$2" "$3"
        done
    done
    for name in "${@:4}"; do
        show "$name" "$name" s
    done
}

# speed_up PEER [TARGET]
speed_up() {
    has_peer "$1" || return 0
    figure "times as fast as $1" "$(median "$1") / $(median scheduler)" ${2:+'>=' "$2"}
}

row_throughput() {
    heading "throughput: $(shrunk 10000) x /bin/true on $cores workers, whole process"
    make_list true "$(shrunk 10000)"
    sed 's|^|/bin/true |' true.args >true.commands.jobs
    race "$cores" /bin/true true scheduler commands with_logs "${peers[@]}"
    figure "--commands / a job file" "$(median commands) / $(median scheduler)" '<=' 1.1
    speed_up xargs 1.05
    speed_up original 2.5
    speed_up parallel 5
    speed_up hq 1.5
    has_peer c_loop || return 0
    figure "% longer than c_loop" "100 * ($(median scheduler) / $(median c_loop) - 1)" '<=' 20
    figure "% longer than c_loop, with logs" "100 * ($(median with_logs) / $(median c_loop) - 1)"
}

row_sleep() {
    local rounds name
    rounds=$(shrunk 50)
    heading "sleep: $((rounds * 8)) x sleep 0.1 on 8 workers; start-up is the time of one /bin/true on 8 workers"
    make_list sleep $((rounds * 8)) 0.1
    make_list one 1
    race 8 /bin/sleep sleep scheduler "${peers[@]}"
    for name in "${peers[@]}" scheduler; do
        for _ in $(seq "$repeat"); do
            time_list "$name-start" "$name" 8 /bin/true one
        done
        local excess target=()
        excess="100 * (($(median "$name") - $(median "$name-start")) / ($rounds * 0.1) - 1)"
        note "$name-excess" "$(calc "$excess")"
        [[ $name != scheduler ]] || ! has_peer xargs || target=('<=' "$(median xargs-excess)")
        figure "$name, % over ideal, start-up aside" "$excess" "${target[@]}"
    done
}

row_one_job() {
    heading "one-job: start to exit, -np 2"
    make_list one 1
    race 1 /bin/true one scheduler "${peers[@]}"
    speed_up original 1
}

row_many_workers() {
    heading "many-workers: one job, start to exit"
    make_list one 1
    for _ in $(seq "$repeat"); do
        time_list few scheduler 2 /bin/true one
        time_list many scheduler 256 /bin/true one
    done
    show "-np 3" few s
    show "-np 257" many s
    figure "-np 257 / -np 3" "$(median many) / $(median few)" '<=' 1.5
}

row_idle() {
    local seconds name before began names=(scheduler)
    seconds=$(shrunk 20)
    ! has_peer original || names+=(original)
    heading "idle: CPU time of all processes over $seconds s, while $cores jobs sleep (one run)"
    make_list idle "$cores" $((seconds + 5))
    for name in "${names[@]}"; do
        start "run_$name" "$cores" /bin/sleep idle
        sleep 3
        before=$(cpu_ticks "$watched") began=$EPOCHREALTIME
        sleep "$seconds"
        note "$name" "$(calc "100 * ($(cpu_ticks "$watched") - $before) / $(getconf CLK_TCK) / ($EPOCHREALTIME - $began)")"
        finish
    done
    figure "scheduler, % of a core" "$(median scheduler)" '<' 1
    ! has_peer original || figure "original, % of a core" "$(median original)"
}

row_memory() {
    heading "memory: peak resident size of the farm's JVM, $(shrunk 10000) x /bin/true"
    make_list true "$(shrunk 10000)"
    for _ in $(seq "$repeat"); do
        rm -rf true.jobs.run
        start run_scheduler "$cores" /bin/true true
        watch_memory memory
    done
    show scheduler memory MB
    figure "MB" "$(median memory)" '<' 120
}

run_big() {
    exec "$scheduler" -j "$cores" big.jobs /bin/true -nostdout -noexit "$@"
}

run_status() {
    exec "$scheduler" status big.jobs --json
}

# measure_big SIZE COUNT. A job whose directory is missing goes through the master, a worker and the journal, but
# costs no process. --resume tries such jobs again, so it is timed up to its first line.
measure_big() {
    local directory=missing began
    ! $real_jobs || directory=.
    seq "$2" | sed "1s/^/. /; 2,\$s/^/$directory /" >big.jobs
    for _ in $(seq "$repeat"); do
        rm -rf big.jobs.run
        time_first_line "$1-first" run_big
    done
    rm -rf big.jobs.run
    began=$EPOCHREALTIME
    start run_big
    watch_memory "$1-memory"
    note_time_since "$1-run" "$began"
    for _ in $(seq "$repeat"); do
        time_whole "$1-status" run_status
        grep -Eq "\"jobs\" *: *$2\\b" out || die "status does not count $2 jobs"
    done
    for _ in $(seq "$repeat"); do
        time_first_line "$1-resume" run_big --resume
    done
}

row_million() {
    local what method="all but the first with a missing directory"
    ! $real_jobs || method="each /bin/true"
    heading "million: $(shrunk 1000000) jobs, $method, and a tenth as many"
    measure_big tenth "$(shrunk 100000)"
    measure_big all "$(shrunk 1000000)"
    figure "first job starts, s" "$(median all-first)" '<=' 3
    figure "status, s" "$(median all-status)" '<' 5
    figure "--resume, s" "$(median all-resume)" '<' 5
    figure "peak resident MB (one run)" "$(median all-memory)" '<' 400
    figure "whole run, s (one run)" "$(median all-run)"
    for what in first status resume memory run; do
        figure "growth for ten times the jobs: $what" "$(median "all-$what") / $(median "tenth-$what")" '<=' 10
    done
}

run_waiting() {
    exec "$scheduler" -j 2 waiting.jobs /bin/sleep -nostdout --quiet -- 3600
}

# time_request SERIES WORD...
time_request() {
    local began
    # The master looks four times a second; a random pause keeps the rounds out of step with that.
    sleep "0.$((RANDOM % 250 + 300))"
    began=$EPOCHREALTIME
    "$scheduler" "${@:2}" waiting.jobs >answer || die "${*:2} failed with status $?"
    note_time_since "$1" "$began"
}

row_steer() {
    local round last what
    last=$(shrunk 1000000)
    heading "steer: requests to a run with $last jobs waiting, whole process, until the master's answer"
    seq -f '. %.0f' "$last" >waiting.jobs
    start run_waiting
    until grep -qs ' started' waiting.jobs.run/journal-0001-0001.log; do
        [[ -d /proc/$watched ]] || die "the run did not start: $(tail -n 5 err)"
        sleep 0.5
    done
    for round in $(seq "$repeat"); do
        time_request cancel-one cancel --lines $((last - round))
        time_request retry-one retry --lines $((last - round))
        time_request retry-matching retry --matching " $((last - round))\$"
        time_request cancel-all cancel --state pending
        time_request retry-all retry
    done
    time_request drain cancel --drain
    stop_watched
    rm -rf waiting.jobs.run
    for what in cancel-one retry-one retry-matching cancel-all retry-all drain; do
        figure "$what, s" "$(median "$what")" '<' 1
    done
}

open_page() {
    exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --window-size=1200,4000 --screenshot=page.png "file://$PWD/$1"
}

row_report() {
    heading "report: the page of $(shrunk 50000) jobs, until chromium has drawn it"
    command -v chromium >/dev/null || { echo "  skipped: no chromium" && return; }
    mkdir -p screen
    seq -f 'screen ligand-%05.0f.pdbqt' "$(shrunk 50000)" >page.jobs
    "$scheduler" page.jobs /bin/true --quiet 2>err || die "the run failed: $(tail -n 5 err)"
    "$scheduler" report page.jobs -o page.html >out
    echo '<p>empty' >empty.html
    for _ in $(seq "$repeat"); do
        time_whole page open_page page.html
        time_whole empty-page open_page empty.html
    done
    rm -rf screen page.jobs.run
    figure "MB" "$(stat -c %s page.html) / 1000000"
    figure "s, beyond an empty page" "$(median page) - $(median empty-page)" '<' 2
}

run_pool() {
    exec "$scheduler" -j "$cores" pool.jobs /bin/echo --stay
}

row_add_wait() {
    local round began
    heading "add-wait: add --wait of one /bin/echo to an idle pool, whole process"
    (umask 022 && : >pool.jobs)
    start run_pool
    until [[ -s pool.jobs.run/journal-0001-0001.log ]]; do
        [[ -d /proc/$watched ]] || die "the pool did not start: $(tail -n 5 err)"
        sleep 0.05
    done
    for round in $(seq "$repeat"); do
        # The pool looks five times a second; a random pause keeps the rounds out of step with that.
        sleep "0.$((RANDOM % 200 + 300))"
        began=$EPOCHREALTIME
        "$scheduler" add pool.jobs --wait ". $round" >answer || die "add failed with status $?"
        note_time_since add "$began"
        [[ $(<answer) == "$round" ]] || die "add did not print its job's stdout"
    done
    stop_watched
    rm -rf pool.jobs.run
    show "add --wait" add s
    figure "s" "$(median add)" '<' 1
}

# run_calls JAR
run_calls() {
    exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "$1:calls" ShortCalls "$(shrunk 10000)"
}

row_java_calls() {
    local jar=${scheduler%/bin/*}/lib/scheduler.jar
    heading "java-calls: $(shrunk 10000) calls of 1 ms through the Java API on 2 workers, the caller's whole process"
    "${JAVA_HOME:+$JAVA_HOME/bin/}javac" -cp "$jar" -d calls "$bench/ShortCalls.java" || die "can't compile ShortCalls"
    for _ in $(seq "$repeat"); do
        time_whole calls run_calls "$jar"
    done
    show scheduler calls s
    figure "s, of which the calls are $(($(shrunk 10000) / 2)) ms" "$(median calls)" '<' 8
}
