# shellcheck shell=bash
# shellcheck disable=SC2154 # bench.sh sets the options, and in_allocation the times
# The rows about very many tiny jobs: their output, their files, slow links, and HyperQueue beside them.
all_rows+=(output hosts-throughput graph submission latency slow-files files)

row_output() {
    local names=(packed with_logs)
    heading "output: $(shrunk 10000) x /bin/echo on $cores workers, with the output kept"
    make_list echo "$(shrunk 10000)"
    ! has_peer hq || names+=(hq_stream)
    race "$cores" /bin/echo echo "${names[@]}"
    ! has_peer hq || figure "packed, times as fast as hq's stream" "$(median hq_stream) / $(median packed)" '>=' 1.5
}

# time_allocation SERIES COMMAND...
time_allocation() {
    rm -rf hq.run
    in_allocation "${@:2}"
    note "$1" "$(calc "$ended - $began")"
}

row_hosts_throughput() {
    local count began ended kind
    count=$(shrunk 10000)
    heading "hosts-throughput: $count x /bin/true, and x /bin/echo with its output kept, on four nodes of four CPUs"
    need_cluster || return 0
    make_list many "$count"
    for _ in $(seq "$repeat"); do
        time_allocation quiet "$scheduler" many.jobs /bin/true -nostdout
        time_allocation output "$scheduler" many.jobs /bin/echo --pack-logs
        has_peer hq || continue
        time_allocation hq-quiet "$bench/with-hq.sh" 4 submit --wait --array "1-$count" --stdout none --stderr none -- /bin/true 1
        time_allocation hq-output "$bench/with-hq.sh" 4 submit --wait --array "1-$count" --stream hq.run/stream -- /bin/echo 1
    done
    for kind in quiet output; do
        show "scheduler, $kind" "$kind" s
        has_peer hq || continue
        show "hq, $kind" "hq-$kind" s
        figure "times as fast as hq" "$(median "hq-$kind") / $(median "$kind")" '>=' 1.5
    done
}

row_graph() {
    local count
    count=$(shrunk 100000)
    heading "graph: $count x /bin/true in chains of four (one run)"
    seq "$count" | awk '{ print ". " $1 " name=" $1 ($1 % 4 == 1 ? "" : " after=" $1 - 1) }' >chains.jobs
    time_whole scheduler run_list chains.jobs
    rm -rf ./*.run
    show scheduler scheduler s
    has_peer hq || return 0
    seq "$count" | awk '{ print "[[task]]\nid = " $1 "\ncommand = [\"/bin/true\", \"" $1 "\"]\nstdout = \"none\"\nstderr = \"none\""
        if ($1 % 4 != 1) print "deps = [" $1 - 1 "]" }' >chains.toml
    time_whole hq "$bench/with-hq.sh" "$cores" job submit-file chains.toml --then job wait last
    show hq hq s
    speed_up hq 1.5
}

run_until_first() {
    exec "$scheduler" -j "$cores" million.jobs /bin/true -nostdout
}

row_submission() {
    local count began
    count=$(shrunk 1000000)
    heading "submission: $count jobs, until the farm's first job has run or hq's submit has answered"
    make_list million "$count"
    for _ in $(seq "$repeat"); do
        rm -rf ./*.run out
        began=$EPOCHREALTIME
        start run_until_first
        until [[ -s out ]]; do
            [[ -d /proc/$watched ]] || die "the run ended: $(tail -n 5 err)"
            sleep 0.005
        done
        note_time_since scheduler "$began"
        note scheduler-memory "$(master_megabytes)"
        stop_watched
        has_peer hq || continue
        began=$EPOCHREALTIME
        start "$bench/with-hq.sh" "$cores" submit --array "1-$count" --stdout none --stderr none -- /bin/true 1
        finish
        note hq "$(calc "$(<hq.run/answered) - $began")"
        note hq-memory "$(calc "$(<hq.run/peak) / 1024")"
    done
    rm -rf ./*.run
    show scheduler scheduler s
    show scheduler scheduler-memory MB
    has_peer hq || return 0
    show hq hq s
    show "hq's server" hq-memory MB
    speed_up hq 1
    figure "hq's memory / the farm's" "$(median hq-memory) / $(median scheduler-memory)" '>=' 1
}

# The share of the time from their first start to their last end that these jobs kept one worker busy.
note_busy() {
    "$scheduler" results far.jobs --columns started,seconds --format tsv | sed 1d >spans
    cut -f1 spans | date -f - +%s.%N | paste - spans |
        awk 'NR == 1 { first = $1 } { busy += $3; last = $1 + $3 } END { print busy / (last - first) }' >>"$1.series"
}

run_far_master() {
    exec "$scheduler" -j 1 far.jobs /bin/sleep -nostdout --quiet --stay --host far
}

row_latency() {
    local count delay lib
    count=$(shrunk 1000) lib=$(dirname -- "$(readlink -f -- "$scheduler")")/../lib
    heading "latency: $count x sleep 0.005 on a remote agent's one worker, with and without 2 ms added to the round trip"
    javac -cp "$lib/scheduler.jar" -proc:none -nowarn -d . "$bench/HollowAgents.java" "$bench/FarAgent.java"
    make_list far "$count" 0.005
    for _ in $(seq "$repeat"); do
        for delay in 2 0; do
            rm -rf far.jobs.run
            start run_far_master
            java -XX:TieredStopAtLevel=1 -cp ".:$lib/scheduler.jar" FarAgent "$PWD/far.jobs.run" "$delay" 2>far.err &
            until [[ $(grep -cs ' ended' far.jobs.run/journal-0001-0001.log) == "$count" ]]; do
                [[ -d /proc/$! ]] || die "the agent ended: $(tail -n 5 far.err)"
                sleep 0.5
            done
            stop_watched
            wait $!
            note_busy "delay-$delay"
        done
    done
    show "busy, no delay" delay-0 ''
    show "busy, 2 ms" delay-2 ''
    figure "as busy as with no delay" "$(median delay-2) / $(median delay-0)" '>=' 0.9
}

unmount_slow() {
    ! mountpoint -q "$work/slow" || umount -l "$work/slow"
}

run_slow() {
    cd slow && exec "$scheduler" -j 8 slow.jobs /bin/echo --quiet "$@"
}

row_slow_files() {
    local flags
    heading "slow-files: $(shrunk 10000) x /bin/echo on 8 workers, where each operation on a path and each sync takes 2 ms (one run)"
    if ((EUID)) || ! read -r -a flags < <(pkg-config --cflags --libs fuse3); then
        echo "  skipped: it needs root and libfuse3-dev"
        return
    fi
    gcc -O2 -o faulty-fs "$bench/../test/cluster/faulty-fs.c" "${flags[@]}"
    mkdir -p backing slow
    make_list backing/slow "$(shrunk 10000)"
    OP_MS=2 FSYNC_MS=2 CACHE_S=60 ./faulty-fs backing slow
    time_whole packed run_slow --pack-logs
    time_whole files run_slow
    unmount_slow
    rm -rf backing
    show packed packed s
    show "a file each" files s
    figure "packed, times as fast" "$(median files) / $(median packed)" '>=' 3
}

row_files() {
    local count began ended
    count=$(shrunk 100000)
    heading "files: what $count x /bin/echo leaves behind on four nodes, with --pack-logs (one run)"
    need_cluster || return 0
    make_list screen "$count"
    find . -maxdepth 1 -name '*.slog' -delete # those of other rows
    in_allocation "$scheduler" screen.jobs /bin/echo --pack-logs --quiet
    "$scheduler" log screen.jobs | cmp - screen.args || die "the output differs"
    figure "s" "$ended - $began"
    figure "files and folders" "$(find screen.jobs.run ./*.slog 2>/dev/null | wc -l)" '<' 30
}
