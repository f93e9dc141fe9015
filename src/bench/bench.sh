#!/bin/bash
# Measures the farm against its targets, in turn with the peers that it finds or is given.
set -euo pipefail
export LC_ALL=C
bench=$(dirname -- "$(readlink -f -- "$0")")
# shellcheck source=measure.sh
source "$bench/measure.sh"
# shellcheck source=peers.sh
source "$bench/peers.sh"
# shellcheck source=rows.sh
source "$bench/rows.sh"
# shellcheck source=hosts.sh
source "$bench/hosts.sh"
# shellcheck source=scale-rows.sh
source "$bench/scale-rows.sh"
# shellcheck source=pipeline-rows.sh
source "$bench/pipeline-rows.sh"
# shellcheck source=screen-rows.sh
source "$bench/screen-rows.sh"

usage() {
    cat <<TEXT
usage: src/bench/bench.sh [options] [ROW...]
rows (default: all): ${all_rows[*]}

  --repeat N         runs of each command, of which the median counts (default 5)
  --shrink N         divide the job counts and waits by N, to try the benchmark itself
  --peers LIST       only these peers, such as xargs,original; or none
  --original FILE    the binary of NCSA's Fortran Scheduler (or \$BENCH_ORIGINAL)
  --spawn-loop FILE  the compiled src/bench/spawn-loop.c (or \$BENCH_SPAWN_LOOP)
  --scheduler FILE   the launcher to measure (default: this checkout's, built first)
  --real-jobs        run the jobs of the row "million", which takes minutes
TEXT
}

repeat=5 shrink=1 wanted_peers='' real_jobs=false rows=() scheduler=''
original=${BENCH_ORIGINAL-} spawn_loop=${BENCH_SPAWN_LOOP-}
while (($#)); do
    case $1 in
        --repeat) repeat=${2?needs a number} && shift ;;
        --shrink) shrink=${2?needs a number} && shift ;;
        --peers) wanted_peers=${2?needs a list} && shift ;;
        --original) original=${2?needs a file} && shift ;;
        --spawn-loop) spawn_loop=${2?needs a file} && shift ;;
        --scheduler) scheduler=${2?needs a file} && shift ;;
        --real-jobs) real_jobs=true ;;
        -h | --help) usage && exit ;;
        *)
            [[ " ${all_rows[*]} " == *" $1 "* ]] || die "unknown row or option $1; see --help"
            rows+=("$1")
            ;;
    esac
    shift
done
[[ $repeat =~ ^[1-9][0-9]*$ && $shrink =~ ^[1-9][0-9]*$ ]] || die "--repeat and --shrink take a number from 1"
[[ ${EPOCHREALTIME-} ]] || die "the benchmark needs bash 5"
((${#rows[@]})) || rows=("${all_rows[@]}")
if [[ ! $scheduler ]]; then
    "$bench/../build/build.sh"
    scheduler=$bench/../../target/dist/bin/scheduler
fi
for program in scheduler original spawn_loop; do
    [[ ${!program} ]] || continue
    [[ -x ${!program} ]] || die "${!program} is not an executable"
    printf -v "$program" %s "$(realpath -- "${!program}")"
done
find_peers

work=$(mktemp -d)
trap 'stop_watched; stop_hosts; unmount_slow; cd /; rm -rf -- "$work"' EXIT
cd -- "$work"
cores=$(nproc)
echo "$cores cores,$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), Linux $(uname -r), load $(cut -d' ' -f1 /proc/loadavg)"
echo "peers: ${peers[*]:-none}; median (least to most) of $repeat"
((shrink == 1)) || echo "sizes are divided by $shrink, so the verdicts mean nothing"
for row in "${rows[@]}"; do
    "row_${row//-/_}"
done
