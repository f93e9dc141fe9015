#!/bin/bash
# usage (Maven calls it): package.sh VERSION JAVA_HOME MPJ_HOME CLASSPATH
# Lays the distribution out in target/dist, and packs it as target/scheduler-VERSION.tar.gz.
set -euo pipefail
shopt -s nullglob
version=$1 jdk=$2 mpj=$3
IFS=: read -r -a classpath <<<"$4"
root=$PWD
name=scheduler-$version
stage=$root/target/stage/$name
quick=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
# shellcheck source=sources.sh
source src/build/sources.sh

# extract JAR FOLDER ENTRY...
extract() (
    mkdir -p -- "$2" && cd -- "$2"
    "$jdk/bin/jar" "${quick[@]/#/-J}" -xf "$1" "${@:3}"
)

# first_of FILE... prints the first that exists.
first_of() {
    local file
    for file; do
        [[ -e $file ]] && echo "$file" && return
    done
    return 1
}

add_jars() {
    local jar
    cp -- target/scheduler.jar "$mpj"/lib/{mpj,smpdev}.jar "$stage/lib"
    for jar in "${classpath[@]}"; do
        [[ $jar == *.jar && $jar != "$mpj"/lib/* ]] || continue
        cp -- "$jar" "$stage/lib"
        add_licence "$jar"
    done
    # Clusters often mount the temporary folder, where JNA would unpack this, noexec.
    extract "$stage"/lib/jna-*.jar target/stage/jna com/sun/jna/linux-{x86-64,aarch64}/
    mv target/stage/jna/com/sun/jna "$stage/lib/native"
    (cd "$stage/lib" && cat -- *.jar | sha256sum | cut -c1-12 >build-id)
}

add_licence() {
    local library=${1##*/}
    library=${library%-*}
    local folder=$stage/licenses/$library
    if [[ -d src/build/licenses/$library ]]; then # its jar carries none
        cp -R "src/build/licenses/$library" "$folder"
        return
    fi
    extract "$1" "target/stage/$library" META-INF/{LICENSE,NOTICE,AL2.0,LGPL2.1,thirdparty-,FastDoubleParser-}
    if [[ ! -d target/stage/$library/META-INF ]]; then
        echo "$1 carries no licence; put its text in src/build/licenses/$library" >&2
        exit 1
    fi
    mv "target/stage/$library/META-INF" "$folder"
}

# An MPJ_HOME for bin/mpjrun.sh. The jars' manifests ask for log4j-1.2.jar, and reload4j answers to that name.
add_mpj_starter() {
    local home=$stage/lib/mpj-express jar conf reload4j=("$stage"/lib/reload4j-*.jar)
    conf=$(first_of "$mpj"/{conf,../../../etc/mpj}/mpjexpress.conf) || return 0
    mkdir -p "$home/lib" "$home/conf"
    cp -- "$conf" "$home/conf"
    for jar in starter runtimecommon loader2 mpj mpi mpiExp mpjbuf mpjdev xdev smpdev; do
        [[ ! -f $mpj/lib/$jar.jar ]] || cp -- "$mpj/lib/$jar.jar" "$home/lib"
    done
    ln -s "../../${reload4j[0]##*/}" "$home/lib/log4j-1.2.jar"
}

add_texts() {
    # Less what running the examples leaves behind.
    tar -c --exclude={'*.run','*.slog','*.slog.*','*.elog','*.html',sweep,counts,total.txt,.gitignore} README.md docs slurm jobfiles |
        tar -x -C "$stage"
    cp -R src/build/licenses/mpj-express "$stage/licenses"
    # Picocli's licence is Apache 2.0, which its jar doesn't carry.
    cp "$stage/licenses/commons-csv/LICENSE.txt" "$stage/licenses/picocli/LICENSE"
    mkdir -p "$stage"/share/{man/man1,bash-completion/completions}
    (cd "$stage" && "$jdk/bin/java" "${quick[@]}" -cp lib/scheduler.jar ../Manuals.java "$version" \
        share/man/man1/scheduler.1 share/bash-completion/completions/scheduler)
}

rm -rf target/stage
mkdir -p "$stage"/{lib,licenses}
cp -R src/main/sh/. "$stage"
tar -C src/main -c --exclude=__pycache__ python | tar -x -C "$stage"
cp src/build/Manuals.java target/stage
add_jars
add_mpj_starter
add_texts
chmod -R u+w,go+rX,go-w "$stage"
tar -C target/stage --owner=0 --group=0 --numeric-owner -c "$name" | gzip -1 >"target/$name.tar.gz"

# A farm that is running keeps the old jars, which it has open.
[[ ! -e target/dist ]] || mv target/dist target/stage/old
mv "$stage" target/dist
rm -rf target/stage
target/dist/libexec/make-archive || echo "scheduler: going on without it; starts will be slower" >&2
list_sources . >target/dist/.sources
