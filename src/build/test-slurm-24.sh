#!/bin/bash
# usage: test-slurm-24.sh [NameIT...] [MAVEN-ARG...]
# The tests that use SLURM, or only the named ones, on SLURM 24.11 and JDK 21. Needs root and mmdebstrap.
# The build is this machine's; only the tests' JVMs, and with them their clusters, run in the tree of `debian-13`.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."

export DEBIAN_13_DIR=${DEBIAN_13_DIR:-${TMPDIR:-/tmp}/debian-13}
debian_13=$PWD/src/test/cluster/debian-13
"$debian_13" true # makes the tree, which would outlast Maven's patience with a starting JVM

# The folders of the tests' class path. Debian's MPJ Express is made of links into /usr/share/java.
visible=(-v "$HOME/.m2" -v "$(src/build/find-mpj.sh)")
[[ ! -d /usr/share/java ]] || visible+=(-v /usr/share/java)
java=$PWD/target/debian-13/bin/java
mkdir -p "${java%/*}"
printf '#!/bin/bash\nexec %s java "$@"\n' "$(printf '%q ' "$debian_13" "${visible[@]}")" >"$java"
chmod +x "$java"

# SiteMpjIT and OpenPbsIT start no SLURM job, and need programs of this machine.
all=(-Dtest=SlurmClusterTest '-Dit.test=taskfarm/cluster/*IT,SubmitSlurmIT,MapClusterIT,SowIT,!SiteMpjIT,!OpenPbsIT,!*StandInsIT')
[[ ${1:-} != [!-]* ]] || all=()
exec ./run-tests.sh --no-skips "-Djvm=$java" "${all[@]}" "$@"
