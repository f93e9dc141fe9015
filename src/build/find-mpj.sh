#!/bin/bash
# Prints the folder that holds MPJ Express's lib/mpj.jar, unpacking Debian's package where there is none.
set -euo pipefail
build=$(dirname -- "$(readlink -f -- "$0")")
unpacked=${build%/src/build}/target/libmpj-java

# answer FOLDER... prints the first that is an MPJ Express, and exits.
answer() {
    local folder
    for folder; do
        if [[ -f $folder/lib/mpj.jar && -f $folder/lib/smpdev.jar ]]; then
            realpath -- "$folder"
            exit
        fi
    done
}

# Downloads into the working directory. With package lists of its own, apt needs no root to fetch them.
download() {
    apt-get -qq download libmpj-java 2>/dev/null && return
    local own=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o Acquire::Languages=none)
    mkdir -p lists/partial cache/archives/partial
    apt-get -qq "${own[@]}" update || true # one broken source need not matter
    apt-get -qq "${own[@]}" download libmpj-java
}

unpack() (
    echo "scheduler: fetching MPJ Express (Debian's libmpj-java) into $unpacked"
    mkdir -p -- "${unpacked%/*}" && work=$(mktemp -d "$unpacked.XXXXXX") || exit
    trap 'rm -rf -- "$work"' EXIT
    cd -- "$work" && download && dpkg-deb -x libmpj-java_*.deb root && mv -T root "$unpacked"
)

if [[ ${MPJ_HOME-} ]]; then
    answer "$MPJ_HOME" "$MPJ_HOME/share/mpj" "$MPJ_HOME/usr/share/mpj"
    echo "scheduler: MPJ_HOME is $MPJ_HOME, which lacks lib/mpj.jar or lib/smpdev.jar; looking elsewhere" >&2
fi
answer /usr/share/mpj "$unpacked/usr/share/mpj"
if command -v apt-get >/dev/null; then
    unpack >&2 || true
    answer "$unpacked/usr/share/mpj"
fi
cat >&2 <<'TEXT'
scheduler: cannot find or fetch MPJ Express 0.44. Do one of these, and start again:
  - on Debian or Ubuntu:  sudo apt-get install libmpj-java
  - anywhere: download mpj-v0_44.tar.gz from https://sourceforge.net/projects/mpjexpress/files/releases/ and run
        tar -xzf mpj-v0_44.tar.gz && export MPJ_HOME=$PWD/mpj-v0_44
TEXT
exit 1
