#!/bin/bash
# usage: src/test/cluster/guest -t 1200 -v DISTRIBUTION... src/bench/nfs-logs.sh DISTRIBUTION...
# What a job's log costs on NFS, for each distribution in turn: 300 jobs on two workers with the run folder on a local
# disk, three rounds. The time is from the first job's start to the last one's, so the JVM's start is left out.
# shellcheck disable=SC2016 # the job expands its own lines
set -euo pipefail
jobs=300

calls() {
    awk '$1 == "rpc" { print $2 }' /proc/net/rpc/nfs
}

printf '%s\n' '#!/bin/sh' 'case $2 in 1 | '$jobs') date +%s%3N >"/run/at$2" ;; esac' '[ "$1" = empty ] || echo "$2"' >/usr/local/bin/job
chmod +x /usr/local/bin/job
seq -f '. %g' "$jobs" >/run/jobs.txt
echo 'round log distribution ms/job calls/job'
for round in 1 2 3; do
    for log in empty line; do
        for distribution; do
            cd "$(mktemp -d /nfs/a/XXXXXX)"
            before=$(calls)
            "$distribution/bin/scheduler" /run/jobs.txt /usr/local/bin/job -j 2 --quiet -- "$log" 2>/dev/null
            sync
            awk -v row="$round $log $distribution" -v jobs="$jobs" -v calls=$(($(calls) - before)) \
                -v ms=$(($(<"/run/at$jobs") - $(</run/at1))) 'BEGIN { printf "%s %.1f %.2f\n", row, ms / jobs, calls / jobs }'
        done
    done
done
