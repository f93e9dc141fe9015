#!/bin/bash
# usage: run-tests.sh [--lint] [--no-skips] [MAVEN-ARG...]
# Builds the distribution, runs every test, and lists those that were skipped.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")"

lint=false skips_fail=false maven=()
for word; do
    case $word in
        --lint) lint=true maven+=(-Plint) ;;
        --no-skips) skips_fail=true ;;
        *) maven+=("$word") ;;
    esac
done

if $lint; then
    src/build/check-scripts.sh
fi
mpj_home=$(src/build/find-mpj.sh)
skipped=target/skipped-tests.txt
rm -f "$skipped"
status=0
mvn -B -ntp "-Dmpj.home=$mpj_home" "${maven[@]}" verify || status=$?

if [[ -s $skipped ]]; then
    printf '\nSkipped:\n'
    sort -u "$skipped" | sed 's/^/  /'
    if $skips_fail; then
        echo "Failing, because --no-skips was given." >&2
        exit 1
    fi
elif ((status == 0)); then
    printf '\nNo test was skipped.\n'
fi
exit "$status"
