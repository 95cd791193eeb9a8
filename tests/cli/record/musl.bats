#!/usr/bin/env bats
# musl has neither call frame information nor frame pointers.
# bats file_tags=full
load ../helpers

# record_with FLAGS OPTION... -- MODE SECONDS
record_with() {
    need musl-gcc
    # shellcheck disable=SC2086 # several flags
    musl-gcc -O2 -fomit-frame-pointer $1 -idirafter /usr/include -idirafter "/usr/include/$(cc -print-multiarch)" \
        "$ROOT/tests/programs/portable/kinds.c" -o kinds
    run -0 --separate-stderr flamefold record -o out.folded "${@:2}"
    lacks "${stderr-}" broken
    lacks "$(<out.folded)" '[truncated]'
}

@test "stacks are whole through the library, threads and signal handlers" {
    local flags
    for flags in '' -static; do
        record_with "$flags" -F 999 -- ./kinds library 0.7
        between "$(grep -v '\[unsampled\]' out.folded | share ';_start;.*main;library|;worker')" 98 100
        # memset has no size in the symbol table, and the unnamed __clone follows it.
        lacks "$(<out.folded)" 'kinds;memset'
        between "$(share ';in_library;_*qsort.*;compare' <out.folded)" 0.5 60
        between "$(share ';in_library;snprintf;' <out.folded)" 5 90
        between "$(share ';main;library;signalled;.*raise;.*handler;mix' <out.folded)" 3 60
    done
}

@test "a blocked thread has its callers" {
    record_with '' -e wall -- ./kinds waits 1
    between "$(share ';main;waits;in_futex;syscall' <out.folded)" 35 65
    between "$(share ';main;waits;in_sleep;.*nanosleep' <out.folded)" 35 65
}
