#!/bin/bash
# Builds target/dist, without tests or lint, unless it is up to date.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."
# shellcheck source=sources.sh
source src/build/sources.sh
# shellcheck source=../main/sh/libexec/jvm.sh
source src/main/sh/libexec/jvm.sh

mkdir -p target
exec 9>target/build.lock
# Status 99 means that the lock is taken. Any other failure is a file system without locks: go on.
flock -n -E 99 9 2>/dev/null || if (($? == 99)); then
    echo "scheduler: waiting for another build of this checkout" >&2
    flock 9
fi
is_built . && exit

(set +e && find_java)
if ! command -v mvn >/dev/null || ! command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac" >/dev/null; then
    fail "building needs Maven and a JDK; install them (Debian: apt-get install maven default-jdk-headless)"
fi
mpj_home=$(src/build/find-mpj.sh)
sources=$(list_sources .)
echo "scheduler: building in $PWD/target" >&2
fitted=()
fit_address_space || true
if ((${#fitted[@]})); then
    export MALLOC_ARENA_MAX=1 JAVA_TOOL_OPTIONS="${fitted[*]} ${JAVA_TOOL_OPTIONS-}"
fi
# Debian's Maven prints colour resets even in batch mode.
mvn -B -q -Dquick "-Dmpj.home=$mpj_home" package 2>&1 | sed -u 's/\x1b\[0m//g' >&2
# The list from before the build, so that a file that was edited meanwhile is built next time.
printf '%s\n' "$sources" >target/dist/.sources
