#!/bin/bash -p
# usage: run-mpj.sh ARGS    builds where needed, and then is "scheduler ARGS"
# As in bin/scheduler, the environment must reach the jobs unchanged.
set +p

prepare() {
    local root
    root=$(readlink -f -- "${BASH_SOURCE[0]}")
    root=${root%/*}
    # shellcheck source=src/build/sources.sh
    source "$root/src/build/sources.sh"
    if ! is_built "$root"; then
        # shellcheck source=src/main/sh/libexec/jvm.sh
        source "$root/src/main/sh/libexec/jvm.sh"
        mark_launch
        "$root/src/build/build.sh" </dev/null >&2 || exit 70
    fi
    scheduler_command=("$root/target/dist/bin/scheduler")
}

prepare
exec "${scheduler_command[@]}" "$@"
