# shellcheck shell=bash
# shellcheck disable=SC2154 # bench.sh sets the options, and measure.sh sets watched
# The rows about jobs that wait for each other.
all_rows+=(stages chain hosts-chain no-op)

run_list() {
    exec "$scheduler" -j "$cores" "$1" /bin/true -nostdout --quiet "${@:2}"
}

two_stages() {
    flat_list "$1" | sed "1,$(($1 / 2))s/\$/ name=a/; $(($1 / 2 + 1)),\$s/\$/ after=a/"
}

chains_of_three() {
    seq $(($1 / 3)) | sed 's|.*|runs/7 &.a expect={}\nruns/7 &.b input=&.a expect={}\nruns/7 &.c input=&.b expect={}|'
}

# Real processes would hide what the graph costs, so the agents are those of the row dispatch.
row_stages() {
    local half list
    half=$(shrunk 500000)
    heading "stages: $((2 * half)) jobs as in dispatch, flat and in two stages; $(shrunk 100000) chains of three by input="
    for _ in $(seq "$repeat"); do
        measure_hollow flat $((2 * half))
        measure_hollow stages $((2 * half)) two_stages
        measure_hollow chains $((3 * $(shrunk 100000))) chains_of_three
    done
    figure "flat, launch to last result, s" "$(median flat-whole)"
    figure "flat, MB" "$(median flat-memory)"
    for list in stages chains; do
        figure "$list / flat: time" "$(median "$list-whole") / $(median flat-whole)" '<=' 1.5
        figure "$list / flat: memory" "$(median "$list-memory") / $(median flat-memory)" '<=' 1.5
    done
}

# write_chain STEPS [SETTING-FORMAT]: each job waits for the one before. The format gets a number from 1 to 4 in turn.
write_chain() {
    awk -v n="$1" -v more="${2-}" 'BEGIN { for (i = 1; i <= n; i++) printf ". %d name=%d %s " more "\n", i, i, (i > 1 ? "after=" (i - 1) : ""), i % 4 + 1 }' >chain.jobs
}

# The milliseconds from each start to the next, by the journal of chain.jobs.
note_steps() {
    "$scheduler" results chain.jobs --columns started --format csv | sed -n '2p;$p' | date -f - +%s%3N | {
        read -r first && read -r last
        note "$1" "$(calc "($last - $first) / ($2 - 1)")"
    }
    rm -rf chain.jobs.run
}

row_chain() {
    local steps
    steps=$(shrunk 1000)
    heading "chain: $steps x /bin/true, each after the one before"
    write_chain "$steps"
    for _ in $(seq "$repeat"); do
        start run_list chain.jobs
        finish
        note_steps chain "$steps"
    done
    figure "ms a step" "$(median chain)" '<' 5
}

row_hosts_chain() {
    local steps
    steps=$(shrunk 1000)
    heading "hosts-chain: $steps x /bin/true, each after the one before and on the next of four nodes"
    need_cluster || return 0
    write_chain "$steps" 'host=n%d'
    for _ in $(seq "$repeat"); do
        in_allocation "$scheduler" chain.jobs /bin/true -nostdout
        note_steps hosts-chain "$steps"
    done
    figure "ms a step" "$(median hosts-chain)" '<' 20
}

run_snakemake() {
    exec snakemake --cores "$cores" --quiet "$@"
}

run_no_op() {
    exec "$scheduler" -j "$cores" graph.jobs --commands -nostdout --quiet --resume
}

row_no_op() {
    local samples
    samples=$(shrunk 5000)
    heading "no-op: --resume with nothing to do, over $samples inputs, their $samples copies and a merge"
    mkdir in copies
    (cd in && seq "$samples" | while read -r name; do echo x >"$name"; done)
    seq "$samples" | sed 's|.*|input=in/& expect=copies/& -- cp in/& copies/&|' >graph.jobs
    echo 'input=copies/* expect=all -- cat copies/* >all' >>graph.jobs
    cat >Snakefile <<END
rule merge:
    input: expand("copies/{n}", n=range(1, $samples + 1))
    output: "all"
    shell: "cat copies/* >all"
rule copy:
    input: "in/{n}"
    output: "copies/{n}"
    shell: "cp {input} {output}"
END
    start run_no_op
    finish
    for _ in $(seq "$repeat"); do
        time_whole no-op run_no_op
        grep -q ' 0 changed and 0 unfinished' err || die "the resume found something to do: $(head -n 1 err)"
        ! command -v snakemake >/dev/null || time_whole snakemake run_snakemake
    done
    show scheduler no-op s
    if command -v snakemake >/dev/null; then
        show snakemake snakemake s
        figure "as fast as Snakemake" "$(median snakemake) / $(median no-op)" '>=' 5
    fi
    rm -rf in copies all graph.jobs.run .snakemake
}
