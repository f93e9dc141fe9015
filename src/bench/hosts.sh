# shellcheck shell=bash disable=SC2154 # bench.sh sets the options
# The rows that need more than one host, or an agent in a process of its own.

cluster=$bench/../test/cluster/slurm-cluster
cluster_is_up=false lone_master=

# Fails, having said why, where this machine can't have the test cluster.
need_cluster() {
    $cluster_is_up && return
    if ((EUID)) || [[ ! -x /usr/sbin/slurmctld ]]; then
        echo "  skipped: the test cluster needs root and SLURM"
        return 1
    fi
    export CLUSTER_DIR=$work/cluster
    cluster_is_up=true
    "$cluster" up || die "the test cluster did not come up"
}

stop_hosts() {
    [[ ! $lone_master ]] || kill "$lone_master" 2>/dev/null || true
    ! $cluster_is_up || "$cluster" down
}

await_empty_queue() {
    while [[ $("$cluster" on head squeue -h -o %A) ]]; do
        sleep 0.5
    done
}

# in_allocation COMMAND... runs it in a batch job on all four nodes, and sets began and ended.
in_allocation() {
    local status
    rm -rf clock ./*.jobs.run
    cat >timed.sh <<'SCRIPT'
#!/bin/bash
began=$EPOCHREALTIME
"$@" >out 2>err
echo "$? $began $EPOCHREALTIME" >clock
SCRIPT
    "$cluster" on head sbatch --quiet --nodes=4 --exclusive --output=batch.out timed.sh "$@"
    await_empty_queue
    read -r status began ended <clock
    ((status == 0)) || die "$1 failed with status $status: $(tail -n 5 err)"
}

# time_array COUNT. An array has at most 1,000 tasks.
time_array() {
    local began=$EPOCHREALTIME left
    : >array.log
    for ((left = $1; left > 0; left -= 1000)); do
        "$cluster" on head sbatch --quiet --array="1-$((left < 1000 ? left : 1000))" --output=array.log \
            --open-mode=append --wrap 'echo ran'
    done
    await_empty_queue
    note_time_since array "$began"
    (($(grep -c ran array.log) == $1)) || die "the job array did not run every job"
}

row_cluster() {
    local count began ended
    count=$(shrunk 2000)
    heading "cluster: $count x /bin/true on four nodes of four CPUs, which share this machine; peers run once"
    need_cluster || return 0
    make_list true "$count"
    for _ in $(seq "$repeat"); do
        in_allocation "$scheduler" true.jobs /bin/true -nostdout
        (($(grep -c _seconds_ out) == count)) || die "scheduler did not run every job"
        note scheduler "$(calc "$ended - $began")"
    done
    show scheduler scheduler s
    [[ $wanted_peers != none ]] || return 0
    in_allocation xargs -a true.args -n1 -P16 srun --exact -N1 -n1 -c1 /bin/true
    note srun "$(calc "$ended - $began")"
    time_array "$count"
    show "one srun step each" srun s
    show "job array" array s
    figure "times as fast as srun steps" "$(median srun) / $(median scheduler)" '>=' 10
    figure "times as fast as a job array" "$(median array) / $(median scheduler)" '>=' 50
}

row_hosts_start() {
    local began ended node
    heading "hosts-start: from the farm's start until a job has begun on each of four nodes"
    need_cluster || return 0
    for node in n1 n2 n3 n4; do
        echo ". $node host=$node"
    done >hosts.jobs
    printf '#!/bin/sh\nexec date +%%s.%%N\n' >now
    chmod +x now
    for _ in $(seq "$repeat"); do
        in_allocation "$scheduler" hosts.jobs ./now
        note last "$(calc "$(sort -g n[1-4].slog | tail -n 1) - $began")"
    done
    show scheduler last s
    figure "seconds" "$(median last)" '<=' 3
}

run_join() {
    exec "$scheduler" join lent.jobs -j 128
}

row_agent_memory() {
    local count
    count=$(shrunk 5000)
    ((count >= 200)) || count=200 # or the master's one worker is done before the agent comes
    heading "agent-memory: peak resident size of an agent with 128 workers, $count x sleep 0.1"
    make_list lent "$count" 0.1
    for _ in $(seq "$repeat"); do
        rm -rf lent.jobs.run master.out
        "$scheduler" -j 1 lent.jobs /bin/sleep -nostdout </dev/null >master.out 2>master.err &
        lone_master=$!
        while [[ ! -s master.out && -d /proc/$lone_master ]]; do
            sleep 0.05
        done
        start run_join
        watch_memory agent
        wait "$lone_master" || die "the master failed: $(tail -n 5 master.err)"
        lone_master=
    done
    show scheduler agent MB
    figure "MB" "$(median agent)" '<' 100
}

time_submitted() { # NAME OPTION...
    local name=$1 began=$EPOCHREALTIME
    shift
    rm -rf many.jobs.run
    "$cluster" on head "$scheduler" submit many.jobs /bin/true -nostdout --backend slurm --walltime 10m --wait "$@" >out 2>err ||
        die "the run failed: $(tail -n 5 err)"
    note_time_since "$name" "$began"
    await_empty_queue
}

# Notes the longest time in which no job started, around the cancellation of the master's batch job.
time_handover() { # NAME COUNT
    local id before
    make_list stamped "$2"
    printf '#!/bin/sh\ndate +%%s.%%N >>starts\nexec sleep 0.2\n' >stamp
    chmod +x stamp
    rm -rf stamped.jobs.run
    : >starts
    "$cluster" on head "$scheduler" submit stamped.jobs ./stamp -nostdout --backend slurm --walltime 10m --allocations 4 >out 2>err ||
        die "submit failed: $(tail -n 5 err)"
    await_starts 500
    id=$(grep -oP '\tbatch=\K\d+' stamped.jobs.run/master-0001.claim)
    "$cluster" on head scancel "$id"
    until [[ -e stamped.jobs.run/master-0002.claim ]]; do
        sleep 0.2
    done
    before=$(wc -l <starts)
    await_starts $((before + 100))
    "$cluster" on head "$scheduler" cancel stamped.jobs >out 2>err
    await_empty_queue
    note "$1" "$(sort -g starts | awk 'NR > 400 && $1 - last > gap { gap = $1 - last } { last = $1 } END { print gap }')"
}

await_starts() {
    while (($(wc -l <starts) < $1)); do
        [[ $("$cluster" on head squeue -h -o %A) ]] || die "the run has ended early"
        sleep 0.5
    done
}

row_allocations() {
    local count
    count=$(shrunk 10000)
    heading "allocations: $count x /bin/true, submitted to four allocations of a node and to one of four; the wait at a handover"
    need_cluster || return 0
    make_list many "$count"
    for _ in $(seq "$repeat"); do
        time_submitted one --nodes 4
        time_submitted four --allocations 4
        time_handover handover 10000
        time_handover million "$((10000 + $(shrunk 990000)))"
    done
    show "one allocation" one s
    show "four allocations" four s
    show "handover" handover s
    show "handover, a million jobs" million s
    figure "seconds without a start" "$(median handover)" '<=' 5
    figure "the same with a million jobs" "$(median million)" '<=' 5
}
