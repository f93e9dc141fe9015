#!/bin/bash
# usage: fuzz.sh [SECONDS [TARGET...]]
# Fuzzes each target for so long (default: all, 30 s each), and fails if any has a finding.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."

seconds=${1:-30} targets=("${@:2}") inputs=src/test/resources/fuzz
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "fuzz.sh: '$seconds' is no number of seconds; usage: fuzz.sh [SECONDS [TARGET...]]" >&2
    exit 2
fi
mapfile -t known < <(ls "$inputs")
((${#targets[@]})) || targets=("${known[@]}")
for target in "${targets[@]}"; do
    if [[ " ${known[*]} " != *" $target "* ]]; then
        echo "fuzz.sh: there is no target '$target'; choose from: ${known[*]}" >&2
        exit 2
    fi
done
mvn -B -q -Pfuzz "-Dmpj.home=$(src/build/find-mpj.sh)" test-compile dependency:build-classpath
classpath=target/test-classes:target/classes:$(<target/fuzz/classpath)

status=0
for target in "${targets[@]}"; do
    work=target/fuzz/$target
    mkdir -p "$work/corpus"
    # The heap is small, so that a short input that makes a reader allocate much is a finding.
    # Users are meant to give regular expressions, so that is no injection.
    if "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx256m -XX:+UseSerialGC -cp "$classpath" \
        com.code_intelligence.jazzer.Jazzer --target_class=taskfarm.fuzz.Target "--target_args=$target $work/scratch" \
        '--instrumentation_includes=taskfarm.**' '--custom_hook_includes=taskfarm.**' \
        --disabled_hooks=com.code_intelligence.jazzer.sanitizers.RegexInjection \
        "--reproducer_path=$work" "-artifact_prefix=$work/" \
        "-max_total_time=$seconds" -timeout=20 -max_len=4096 "$work/corpus" "$inputs/$target" &>"$work/log"; then
        echo "$target: no finding; $(grep '^Done' "$work/log")"
    else
        echo "$target: a finding; see $work/log"
        status=1
    fi
done
exit "$status"
