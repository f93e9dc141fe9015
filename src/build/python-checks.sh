#!/bin/bash
# usage: python-checks.sh lint | test [PYTEST-ARG...]
# Ruff and mypy, or pytest against target/dist, in a virtual environment that it makes in target/venv.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."

venv=$PWD/target/venv wanted=src/test/python/requirements.txt
if ! cmp -s "$wanted" "$venv/requirements.txt"; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$wanted"
    cp "$wanted" "$venv"
fi
export PATH=$venv/bin:$PATH PYTHONDONTWRITEBYTECODE=1

if [[ $1 == lint ]]; then
    ruff format --check src
    ruff check src
    mypy
else
    # The tests use the package as it is shipped.
    pip install --quiet --disable-pip-version-check --no-build-isolation --force-reinstall --no-deps target/dist/python
    pytest -q "${@:2}"
fi
