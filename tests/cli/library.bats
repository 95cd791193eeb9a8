#!/usr/bin/env bats
# libflamefold, as installed.
# shellcheck disable=SC2046,SC2086 # compiler flags are split into words
load helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix CLIENT=$BATS_FILE_TMPDIR/client
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
    env -u MAKEFLAGS make -s -C "$ROOT" BUILD="$(realpath --relative-to "$ROOT" "$FF_BUILD")" install PREFIX="$PREFIX"
    compile "$ROOT/tests/programs/library/client.c" -o "$CLIENT"
}

teardown() {
    [[ -z ${service:-} ]] || kill "$service"
}

compile() {
    cc -O2 -fomit-frame-pointer -pthread -Wall -Werror ${FF_SANITIZE:-} "$@" $(pkg-config --cflags --libs flamefold)
}

plain_only() {
    [[ -z ${FF_SANITIZE:-} ]] || skip "a sanitized library cannot be loaded into a plain program"
}

BUSY='BEGIN { while (i++ < 10000000) sum += i; print "finished"; exit 7 }'

@test "it exports only its own versioned functions, and all that the header declares" {
    declared=$(grep -oE '\bflamefold_[a-z_]+\(' "$PREFIX/include/flamefold.h" | tr -d '(' | sort -u)
    same "$(nm -D --defined-only "$PREFIX/lib/libflamefold.so" | awk '$2 != "A" { print $3 }' | sed 's/@@FLAMEFOLD_1.0$//' | sort)" "$declared"
    same "$(nm -g --defined-only "$PREFIX/lib/libflamefold.a" | awk 'NF == 3 { print $3 }' | sort)" "$declared"
}

@test "profiles are read, filtered, merged, compared and written, and nothing is printed" {
    run -0 --separate-stderr "$CLIENT" pipeline
    contains "${lines[0]}" "warned: memory: skipped 1 unreadable line"
    same "$(sed 1d <<<"$output")" $'a;b 1\na 1\na;b 5\na;c 2\na;b 1 4\na;b 4'
    same "${stderr-}" ""
    same "$(head -c 4 diff.png | tail -c 3)" PNG
}

@test "the static library links with what pkg-config lists" {
    cc -O1 ${FF_SANITIZE:-} "$ROOT/tests/programs/library/client.c" -o "$PREFIX/bin/static" $(pkg-config --cflags flamefold) \
        "$PREFIX/lib/libflamefold.a" $(pkg-config --static --libs flamefold | sed 's/-lflamefold//')
    lacks "$(readelf -d "$PREFIX/bin/static")" libflamefold
    contains "$("$PREFIX/bin/static" pipeline)" "a;b 1 4"
}

@test "mistakes come back as errors" {
    run -0 --separate-stderr "$CLIENT" mistakes
    for message in "cannot open missing" "did you mean --include?" "the profile is NULL" "set the options' size" \
        "another sampler is running" "belongs to the parent" "handles SIGURG itself"; do
        contains "$output" "$message"
    done
}

@test "threads can share a profile" {
    run -0 "$CLIENT" share
    same "$output" $'a;b 1\na;c 2'
}

@test "a process measures its own threads between start and stop, without frame pointers" {
    "$CLIENT" split >out
    between "$(weight <out)" 900e6 1150e6
    between "$(share ';larger' <out)" 60 75
    between "$(share ';main;.*smaller' <out)" 25 35
}

@test "a thousand starts and stops under busy threads do no harm" {
    "$CLIENT" cycle >out
    contains "$(cat out)" ";churn"
}

@test "sampling outlives a reset of all signals, and gives way to the program's own handler" {
    timeout 60 "$CLIENT" signals >out
    contains "$(<out)" ";smaller"
    contains "$(<out)" "warned: sampling stopped early"
}

@test "a process whose own threads have all ended exits, with its files" {
    plain_only
    same "$(timeout 60 "$CLIENT" last-thread)" "flushed at exit"
}

@test "LD_PRELOAD writes its file when the first thread leaves before the others" {
    plain_only
    cc -pthread -x c -o leave - <<'END'
#include <pthread.h>
#include <time.h>
/* A thread that reads its CPU clock all the time gives way between ticks, where no timer sees it. */
static void *spin(void *unused)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (volatile int i = 0; i < 20000000; i++) continue;
    return unused;
}
int main(void) { pthread_t thread; pthread_create(&thread, 0, spin, 0); pthread_exit(0); }
END
    FLAMEFOLD_OUTPUT=out.folded LD_PRELOAD=libflamefold.so.1 ./leave
    contains "$(<out.folded)" ";spin"
}

@test "LD_PRELOAD harms neither a program that dies of SIGPROF nor a shell's descriptors" {
    plain_only
    seq 30000 >numbers
    export FLAMEFOLD_OUTPUT=out.folded FLAMEFOLD_OPTIONS='-F 999'
    LD_PRELOAD=libflamefold.so.1 sort -R numbers >shuffled
    contains "$(<out.folded)" "sort;"
    LD_PRELOAD=libflamefold.so.1 bash -ec 'exec 3>&-
        for ((i = 0; i < 20000; i++)); do exec 3>/dev/null; echo >&3; exec 3>&-; done'
}

@test "LD_PRELOAD profiles an unmodified program where perf events and ptrace are denied" {
    plain_only
    cc -o deny "$ROOT/tests/programs/record/deny.c"
    run -7 --separate-stderr ./deny --kill --ptrace env LD_PRELOAD=libflamefold.so.1 FLAMEFOLD_OUTPUT=out.folded \
        FLAMEFOLD_OPTIONS="-F 499 --replace 'awk=my tool'" awk "$BUSY"
    same "$output" finished
    between "$(share '^my tool;.*__libc_start_main' <out.folded)" 90 100
}

@test "with %p each process writes its own file, and -d writes while the program runs" {
    plain_only
    LD_PRELOAD=libflamefold.so.1 FLAMEFOLD_OUTPUT=%p.pb.gz bash -c "awk '$BUSY' & echo \$! >pid; wait" >/dev/null
    contains "$(flamefold fold "$(cat pid).pb.gz")" "awk;"
    LD_PRELOAD=libflamefold.so.1 FLAMEFOLD_OUTPUT=early.svg FLAMEFOLD_OPTIONS='-d 300ms' \
        bash -c 'until [[ -e early.svg ]]; do :; done; kill -KILL $$' || true
    contains "$(cat early.svg)" bash
}

@test "a wrong preload option is named, and the program runs all the same" {
    plain_only
    run -0 --separate-stderr env LD_PRELOAD=libflamefold.so.1 FLAMEFOLD_OUTPUT=x.svg FLAMEFOLD_OPTIONS=--titel echo ran
    same "$output" ran
    said "did you mean --title?"
}

@test "the example service returns its own flame graph" {
    need curl
    compile "$PREFIX/share/doc/flamefold/examples/service.c" -o service
    mkfifo port
    ./service >port 3>&- &
    service=$!
    read -r number <port
    same "$(curl -sS "http://127.0.0.1:$number/"{a,b,c} | uniq)" "78498 primes"
    curl -sS --fail "http://127.0.0.1:$number/flamegraph.svg" >own.svg
    between "$(flamefold fold own.svg | share count_primes)" 80 100
}

@test "the ctypes example profiles Python from its prompt" {
    plain_only
    need python3
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PREFIX/share/doc/flamefold/examples python3 -i <<'END'
import os, zlib
from selfprofile import profiled
data = os.urandom(10_000_000)
with profiled("squeeze.folded"):
    packed = zlib.compress(data, 9)

END
    between "$(share ';deflate' <squeeze.folded)" 70 100
}

@test "the header compiles as C++" {
    need c++
    c++ -fsyntax-only -Wall -Werror -pedantic -x c++ "$PREFIX/include/flamefold.h"
}
