#!/bin/bash
# usage: nfs.sh [-n 3|4.2] [CHECK...]
# Builds the distribution, and runs src/test/cluster/nfs-checks on it in a guest with real NFS and cgroup v2.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."

version=3
if [[ ${1-} == -n ]]; then
    version=${2-}
    shift 2
fi
src/build/build.sh
exec src/test/cluster/guest -n "$version" -t 1800 -v target/dist src/test/cluster/nfs-checks "$PWD/target/dist" "$@"
