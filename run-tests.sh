#!/bin/bash
# usage: run-tests.sh [--quick] [--lint] [--no-skips] [NameIT...] [MAVEN-ARG...]
# Builds the distribution, runs every test or only the named end-to-end classes, and says why any were skipped.
# --quick builds no distribution, and runs only the unit tests that aren't tagged slow, and the simulations with 40 seeds.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")"

lint=false skips_fail=false only='' goal=verify maven=()
for word; do
    case $word in
        --quick) goal=test maven=(-DexcludedGroups=slow -Dseeds=40 "${maven[@]}") ;;
        --lint) lint=true maven+=(-Plint) ;;
        --no-skips) skips_fail=true ;;
        [!-]*IT | [!-]*IT\#*) only+=${only:+,}$word ;;
        *) maven+=("$word") ;;
    esac
done
if [[ $only ]]; then
    maven+=(-Dtest=none -Dsurefire.failIfNoSpecifiedTests=false "-Dit.test=$only")
fi

has_python() {
    python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null
}

if $lint; then
    src/build/check-scripts.sh
    src/build/python-checks.sh lint
fi
mpj_home=$(src/build/find-mpj.sh)
skipped=target/skipped-tests.txt
rm -f "$skipped"
status=0
mvn -B -ntp "-Dmpj.home=$mpj_home" "${maven[@]}" "$goal" || status=$?
if ((status == 0)) && [[ $goal == verify && -z $only && ${maven[*]} != *-Dit.test=* ]]; then
    # The benchmarks' programs use the farm's own classes, and nothing else would notice that one has changed.
    "${JAVA_HOME:+$JAVA_HOME/bin/}javac" -d target/bench-classes -cp 'target/dist/lib/*' src/bench/*.java || status=$?
    if has_python; then
        SKIPPED_TESTS=$PWD/$skipped src/build/python-checks.sh test || status=$?
    else
        echo 'pytest needs Python 3.9 or later, with venv' >>"$skipped"
    fi
fi

echo
if [[ -s $skipped ]]; then
    echo "Skipped, and named in $skipped:"
    sed 's/^[^ ]* //' "$skipped" | sort | uniq -c
fi
if ((status != 0)); then
    echo "FAILED: see Maven's [ERROR] lines or pytest's failures above."
    exit "$status"
elif [[ ! -s $skipped ]]; then
    echo "Passed, and no test was skipped."
elif $skips_fail; then
    echo "FAILED, because --no-skips was given."
    exit 1
else
    echo "The other tests passed."
fi
