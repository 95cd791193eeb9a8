#!/usr/bin/env bats
# Recordings that perf 6.1 made on an arm64 kernel, of a program that spends 50%, 30% and 20% of its
# time under three callers. They must read the same on any processor.
load ../helpers

RECORDINGS=$DATA/aarch64

# splits_rightly FOLDED
splits_rightly() {
    # Samples in the loader were taken before main() began or after it returned.
    between "$(grep -v ld-linux <<<"$1" | share ';main(;|$| )')" 99.9 100
    between "$(share ';main;' <<<"$1")" 98.5 100
    between "$(share ';main(;nest)+;post;mix ' <<<"$1")" 45 55
    contains "$1" ";main$(printf ';nest%.0s' {0..10});post;mix "
    between "$(share ';nest;audit;mix ' <<<"$1")" 25 35
    between "$(share ';nest;settle;mix ' <<<"$1")" 15 25
    lacks "$1" ';nest;mix '
}

fold_recording() {
    flamefold fold --symfs "$RECORDINGS" "$@" 2>/dev/null
}

@test "with frame pointers, a leaf's caller is taken from the link register" {
    splits_rightly "$(fold_recording "$RECORDINGS/ledger-fp.data.zst")"
}

@test "copies of the stack are unwound with arm64's registers" {
    splits_rightly "$(fold_recording "$RECORDINGS/ledger-dwarf.data.zst")"
}

@test "signed return addresses are followed" {
    splits_rightly "$(fold_recording "$RECORDINGS/ledger-pac.data.zst")"
}

@test "a recording that was cut before it named its processor is still unwound" {
    need zstd
    zstd -dc "$RECORDINGS/ledger-dwarf.data.zst" >whole.data
    head -c 5000000 whole.data >cut.data
    splits_rightly "$(fold_recording cut.data)"
}
