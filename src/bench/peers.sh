# shellcheck shell=bash disable=SC2154 # bench.sh sets the options
# Each run_NAME takes WORKERS EXECUTABLE LIST, and runs the list with the jobs' output discarded.

find_peers() {
    local found=(xargs) peer
    [[ ! $spawn_loop ]] || found+=(c_loop)
    [[ ! $original ]] || found+=(original)
    [[ $(parallel --version 2>/dev/null) != GNU* ]] || found+=(parallel)
    ! command -v hq >/dev/null || found+=(hq)
    peers=()
    for peer in "${found[@]}"; do
        [[ $wanted_peers && ,$wanted_peers, != *,$peer,* ]] || peers+=("$peer")
    done
    for peer in ${wanted_peers//,/ }; do
        [[ $peer == none ]] || has_peer "$peer" || die "no peer $peer here; there are: ${found[*]}"
    done
}

has_peer() {
    [[ " ${peers[*]} " == *" $1 "* ]]
}

# make_list LIST COUNT [ARGUMENT] writes LIST.args and the job file LIST.jobs. The argument defaults to a number.
make_list() {
    seq "$2" | sed "s/.*/${3-&}/" >"$1.args"
    sed 's/^/. /' "$1.args" >"$1.jobs"
}

# time_list SERIES NAME WORKERS EXECUTABLE LIST
time_list() {
    rm -rf ./*.run
    time_whole "$1" "run_$2" "${@:3}"
    find . -maxdepth 1 -name '*.slog' -delete
    if [[ $2 =~ ^(scheduler|with_logs|packed|commands|original)$ ]]; then
        (($(grep -c _seconds_ out) == $(wc -l <"$5.jobs"))) || die "$2 did not run every job"
    fi
}

run_scheduler() {
    exec "$scheduler" -np $(($1 + 1)) "$3.jobs" "$2" -nostdout
}

# The one exception: each job's output goes to a new file.
run_with_logs() {
    exec "$scheduler" -np $(($1 + 1)) "$3.jobs" "$2"
}

run_xargs() {
    exec xargs -a "$3.args" -n1 -P "$1" "$2"
}

run_parallel() {
    exec parallel -j "$1" -a "$3.args" "$2"
}

run_c_loop() {
    exec "$spawn_loop" "$1" "$2" <"$3.args"
}

# Shared memory only, and waiting ranks yield: the original's best on one host.
run_original() {
    local as_root=()
    ((EUID)) || as_root=(--allow-run-as-root)
    export OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
    exec mpirun "${as_root[@]}" --oversubscribe -np $(($1 + 1)) "$original" "$3.jobs" "$2" -nostdout
}

run_packed() {
    exec "$scheduler" -np $(($1 + 1)) "$3.jobs" "$2" --pack-logs
}

run_commands() {
    exec "$scheduler" -np $(($1 + 1)) "$3.commands.jobs" --commands -nostdout
}

run_hq() {
    exec "$bench/with-hq.sh" "$1" submit --wait --array "1-$(wc -l <"$3.args")" --stdout none --stderr none -- "$2" "$(head -n 1 "$3.args")"
}

run_hq_stream() {
    exec "$bench/with-hq.sh" "$1" submit --wait --array "1-$(wc -l <"$3.args")" --stream hq.run/stream -- "$2" "$(head -n 1 "$3.args")"
}
