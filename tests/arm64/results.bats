#!/usr/bin/env bats
# Judges what tests/arm64/init wrote on the emulated machine. Run it with `make test-arm64`.
load ../cli/helpers

# ran NAME: sets `stacks` to the case's profile, and `stderr`.
ran() {
    [[ -e $RESULTS/$1.status ]] || skip "$1 was not run"
    stderr=$(<"$RESULTS/$1.err")
    echo "$stderr"
    same "$(<"$RESULTS/$1.status")" 0
    stacks=$(cat "$RESULTS/$1.folded" 2>/dev/null || cat "$RESULTS/$1.out")
}

# has REGEX LOW HIGH: as a percentage of `stacks`.
has() {
    between "$(share "$1" <<<"$stacks")" "$2" "$3" || {
        printf 'for %s in:\n%s\n' "$1" "${stacks:0:4000}"
        return 1
    }
}

# Under emulation, starting a program takes a real share of a short run.
only() {
    stacks=$(grep -E "$1" <<<"$stacks")
}

splits_rightly() {
    only ';mix[; ]'
    has ';main;split;(post|audit|settle);mix[; ]' 99 100
    has ';post;' 40 60
    has ';audit;' 20 40
    has ';settle;' 11 29
}

unwinds_through_library() {
    only ';(in_library|handler)[; ]'
    has ';(main;library|worker);' 99 100
    has ';worker;in_library;' 20 70
    has ';in_library;_*qsort.*;compare' 0.1 50
    has ';main;library;signalled;.*raise;.*handler;mix' 1 50
    lacks "$stderr" broken
}

waits_rightly() {
    only ';waits;'
    has ';main;waits;in_futex;syscall' 40 60
    has ';main;waits;in_sleep;.*nanosleep' 40 60
}

@test "the processor signs return addresses and has SVE" {
    ran features
    contains "$stacks" ' paca '
    contains "$stacks" ' sve '
}

@test "the text scanners read as on any processor" {
    ran scan
    same "$stacks" "$(for leaf in 0 1 2; do echo "app$(printf ';größe%d' {11..0});leaf$leaf 100"; done)"
}

@test "the saved recordings give the callers that they do on x86-64" {
    local kind
    for kind in fp dwarf pac; do
        ran saved-$kind
        same "$(grep -o ';main;nest;.*' <<<"$stacks")" "$("$RESULTS/../../../flamefold" fold -q --symfs "$DATA/aarch64" \
            "$DATA/aarch64/ledger-$kind.data.zst" | grep -o ';main;nest;.*')"
    done
}

@test "the perf engine unwinds without frame pointers" {
    ran perf
    splits_rightly
}

@test "the perf engine follows signed return addresses" {
    ran signed
    splits_rightly
}

@test "the ptrace engine unwinds" {
    ran ptrace
    splits_rightly
}

@test "stacks are whole through glibc, threads and signal handlers" {
    ran glibc
    unwinds_through_library
}

@test "stacks are whole through musl, threads and signal handlers" {
    ran musl
    unwinds_through_library
}

@test "wall time finds the callers of a blocked thread" {
    ran wall
    waits_rightly
}

@test "off-CPU time finds the callers of a blocked thread" {
    ran offcpu
    waits_rightly
}

@test "a thread that is blocked in musl has its callers" {
    ran musl-wall
    waits_rightly
}

@test "PLT stubs are named and unwound" {
    ran stubs
    has ';main;stubs;strlen@plt' 1 90
    only '@plt'
    has ';main;stubs;' 95 100
}

@test "allocations are charged to their callers" {
    ran alloc
    has ';_start;.*;main;allocates;large;malloc ' 68 82
    has ';_start;.*;main;allocates;small;calloc ' 18 32
}

@test "the library samples its own process" {
    ran self
    splits_rightly
}

@test "annotate shows arm64 instructions" {
    ran annotate
    contains "$stacks" madd
}

@test "the static file records and reads in an empty chroot" {
    ran static
    contains "$stacks" 'flamefold-stati'
    contains "$stderr" ';nest;post;mix '
}

@test "Go's frames are unwound by its own table" {
    ran go
    only 'main.mix[; ]'
    has ';runtime.main;main.main;main.post;main.mix' 65 85
    has ';runtime.main;main.main;main.audit;main.mix' 15 35
}

@test "Python's frames are read from outside" {
    ran python
    only 'run.*(pure|squeeze|digest)'
    has ';<module>[^;]*;run[^;]*;pure' 20 47
    has ';<module>[^;]*;run[^;]*;squeeze.*deflate' 20 47
    has ';<module>[^;]*;run[^;]*;digest' 20 47
}

@test "Node's frames are read from outside" {
    ran node
    lacks "$stderr" 'perf map'
    has 'handleRequest.*;fib' 5 95
    has 'handleRequest.*;serialize' 5 95
}

@test "the JVM's frames are read from outside" {
    ran java
    lacks "$stderr" engine
    has '^java;Frames.main;Frames.split' 97 100
    local kind
    for kind in plain interpreted copy zip digest; do
        has ";Frames.split;Frames..Lambda[\$0-9]*.run;Frames.${kind}[; ]" 10 30
    done
}
