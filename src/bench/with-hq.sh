#!/bin/bash
# usage: with-hq.sh CPUS HQ-ARGUMENT... [--then HQ-ARGUMENT...]
# Runs one hq command from nothing to nothing, as the other peers run: the server, with its journal on, and the workers
# start and stop here. In an allocation there is a worker on each node. The time of the answer and the server's peak
# kB go to hq.run/answered and hq.run/peak.
set -euo pipefail
mkdir -p hq.run/stream
export HQ_SERVER_DIR=$PWD/hq.run/server RUST_LOG=error
hq server start --host "${SLURMD_NODENAME-localhost}" --journal hq.run/journal &
server=$!
trap 'hq server stop; wait' EXIT
until hq server info &>/dev/null; do
    kill -0 "$server"
    sleep 0.005
done
if [[ ${SLURM_JOB_ID-} ]]; then
    srun --ntasks-per-node=1 --overlap --cpu-bind=none hq worker start --cpus "$1" --detect-resources none &
else
    hq worker start --cpus "$1" --detect-resources none &
fi
words=()
for word in "${@:2}" --then; do
    [[ $word != --then ]] && words+=("$word") && continue
    hq "${words[@]}"
    words=()
done
echo "$EPOCHREALTIME" >hq.run/answered
awk '/VmHWM/ { print $2 }' "/proc/$server/status" >hq.run/peak
