#!/bin/bash
# Runs ShellCheck on every script of the project, which it knows by the name or by the first line.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "$0")")/../.."

scripts=()
while IFS= read -r -d '' file; do
    first=
    read -r -n 80 first <"$file" || true
    if [[ $file == *.sh || $first =~ ^#!.*[/\ ](ba)?sh(\ |$) ]]; then
        scripts+=("$file")
    fi
done < <(find . \( -name .git -o -name target -o -name '*.run' \) -prune -o -type f -print0)
shellcheck "${scripts[@]}"
echo "ShellCheck passed ${#scripts[@]} scripts."
