#!/usr/bin/env bats
# Builds from nothing, as users do. `make test-release` runs it; it tests the last commit.
load ../cli/helpers
load ../cli/release

# installs_from DIRECTORY
installs_from() {
    env -u MAKEFLAGS -u MAKELEVEL make -C "$1" install PREFIX="$PWD/prefix"
    rm -rf "$1"
    does_the_main_job "$PWD/prefix"
}

@test "the tarball builds and installs, and works once it is gone" {
    tar -xf "$(make -s -C "$ROOT" dist BUILD="$PWD/out")"
    installs_from flamefold-*/
}

@test "a clone builds and installs, and works once it is gone" {
    git clone -q "$ROOT" clone
    installs_from clone
}
