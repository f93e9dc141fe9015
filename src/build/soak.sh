#!/bin/bash
# usage: soak.sh [-Dsoak.NAME=VALUE...]
# The soak at full size, on the test cluster. docs/development.md lists the names; a later value wins.
exec "$(dirname -- "$(readlink -f -- "$0")")/../../run-tests.sh" --no-skips SoakIT ChurnSoakIT AllocationsSoakIT \
    -Dsoak.jobs=100000 -Dsoak.faults=11 -Dsoak.takeovers=12 -Dsoak.joins=200 -Dsoak.minutes=40 "$@"
