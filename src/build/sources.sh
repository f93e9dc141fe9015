# shellcheck shell=bash
# What a build is made from. Sizes and times are compared for equality, so that a deleted file, an older copy and a
# file server with a wrong clock are all handled.

# list_sources ROOT
list_sources() {
    find "$1/pom.xml" "$1/src/main" "$1/src/build" -name __pycache__ -prune -o -type f -printf '%P %s %T@\n'
}

# is_built ROOT
is_built() {
    [[ -f $1/target/dist/.sources && $(list_sources "$1") == "$(<"$1/target/dist/.sources")" ]]
}
