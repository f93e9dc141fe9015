# shellcheck shell=bash disable=SC2154 # bench.sh sets the options
# The real master, journal and links, with agents whose jobs take no process. Only those agents may take the jobs.
all_rows+=(dispatch links ten-million)

run_hollow_master() {
    exec "$scheduler" -j 1 hollow.jobs /bin/true --stay --quiet --host 'hollow*'
}

flat_list() {
    seq "$1" | sed 's/^/runs\/7 in./'
}

# serve_hollow JOBS LINKS [LIST-FUNCTION] starts a master as $watched and agents as $hollow, and waits until every job is answered.
# It sets seconds_to_link and seconds_to_answer.
serve_hollow() {
    local lib
    lib=$(dirname -- "$(readlink -f -- "$scheduler")")/../lib
    [[ -e HollowAgents.class ]] || javac -cp "$lib/scheduler.jar" -proc:none -nowarn -d . "$bench/HollowAgents.java"
    "${3:-flat_list}" "$1" >hollow.jobs
    rm -rf hollow.jobs.run hollow.out
    mkfifo hollow.out
    start run_hollow_master
    # Real agents have hosts of their own. These load their copies of MPJ Express on the master's cores, so cheaply.
    java -XX:+UseSerialGC -Xss256k -XX:InlineSmallCode=500 -XX:MetaspaceSize=1g \
        -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -cp ".:$lib/scheduler.jar" \
        HollowAgents "$PWD/hollow.jobs.run" "$2" 128 "$1" >hollow.out &
    hollow=$!
    { read -r seconds_to_link && read -r seconds_to_answer; } <hollow.out ||
        die "the master or its agents ended: $(tail -n 5 err)"
}

master_megabytes() {
    calc "$(awk '/VmHWM/ { print $2 }' "/proc/$watched/status") / 1024"
}

# end_hollow JOBS
end_hollow() {
    stop_watched
    wait "$hollow" || die "the agents failed"
    grep -q "jobs\?: $1 succeeded" err || die "the master did not count $1 successes: $(tail -n 5 err)"
}

# measure_hollow SERIES JOBS [LIST-FUNCTION]
measure_hollow() {
    local began=$EPOCHREALTIME
    serve_hollow "$2" 4 "${3-}"
    note_time_since "$1-whole" "$began"
    note "$1-rate" "$(calc "$2 / $seconds_to_answer")"
    note "$1-cost" "$(calc "1e6 * $(cpu_ticks "$watched") / $(getconf CLK_TCK) / $2")"
    note "$1-memory" "$(master_megabytes)"
    end_hollow "$2"
}

row_dispatch() {
    heading "dispatch: $(shrunk 1000000) jobs to 4 agents with 128 workers each, over niodev on loopback"
    for _ in $(seq "$repeat"); do
        measure_hollow all "$(shrunk 1000000)"
    done
    figure "jobs a second" "$(median all-rate)" '>=' 100000
    figure "the master's CPU time for each job, us" "$(median all-cost)"
}

row_links() {
    local before began seconds
    seconds=$(shrunk 20)
    heading "links: $(shrunk 500) agents with 128 workers each, all in one other JVM (one run)"
    serve_hollow "$(shrunk 100000)" "$(shrunk 500)"
    figure "all up, s" "$seconds_to_link" '<=' 30
    sleep "$seconds" # each link has its own copy of MPJ Express, which the compilers are still at
    before=$(cpu_ticks "$watched") began=$EPOCHREALTIME
    sleep "$seconds"
    figure "idle master, % of a core" \
        "100 * ($(cpu_ticks "$watched") - $before) / $(getconf CLK_TCK) / ($EPOCHREALTIME - $began)" '<' 5
    figure "master, peak resident MB" "$(master_megabytes)" '<' 1500
    end_hollow "$(shrunk 100000)"
}

row_ten_million() {
    heading "ten-million: $(shrunk 10000000) jobs as in dispatch, and a tenth as many (one run each)"
    measure_hollow tenth "$(shrunk 1000000)"
    measure_hollow all "$(shrunk 10000000)"
    figure "launch to last result, s" "$(median all-whole)"
    figure "master, peak resident MB" "$(median all-memory)"
    figure "growth for ten times the jobs: time" "$(median all-whole) / $(median tenth-whole)" '<=' 11
    figure "growth for ten times the jobs: memory" "$(median all-memory) / $(median tenth-memory)" '<=' 11
}
