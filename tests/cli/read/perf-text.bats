#!/usr/bin/env bats
# Folding perf script text.
load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    command -v perf >/dev/null || return 0
    cat >spin.c <<'END'
#include <sys/prctl.h>
#include <time.h>
static volatile unsigned sink;
__attribute__((noinline)) void inner(void) { for (int i = 0; i < 1000000; i++) sink++; }
__attribute__((noinline)) void outer(void) { inner(); sink++; }
int main(void) { prctl(PR_SET_NAME, "io: pool 7"); while (clock() < CLOCKS_PER_SEC / 8) outer(); }
END
    cc -O0 -g -fno-omit-frame-pointer spin.c -o spin
    perf record -q -N -e cpu-clock:u -F 997 -g --sample-cpu -o graph.data ./spin || rm -f graph.data
    perf record -q -N -e cpu-clock:u -F 997 -o flat.data ./spin || rm -f graph.data
}

# script NAME ARGUMENT...: perf script on one of the recordings above.
script() {
    perf script -i "$BATS_FILE_TMPDIR/$1.data" "${@:2}"
}

need_recording() {
    need perf
    [[ -s $BATS_FILE_TMPDIR/graph.data ]] || skip "perf cannot record here"
}

sample() {
    printf '%s\n' "$1"
    shift
    printf '\t%16x %s\n' "$@"
    echo
}

@test "each kind of awkward perf text folds as expected, by name and from a pipe" {
    for input in "$DATA"/perf/*.txt; do
        flamefold fold "$input" | cmp - "${input%.txt}.folded"
        flamefold fold < <(cat "$input") | cmp - "${input%.txt}.folded"
    done
}

@test "every field set of real perf gives the same stacks" {
    need_recording
    script graph | flamefold fold --weight samples >expected
    between "$(share '^io:_pool_7;.*main;outer;inner ' <expected)" 80 100
    for fields in comm,tid comm,pid,tid,cpu comm,tid,time comm,tid,event comm,tid,period,event \
        comm,tid,cpu,period comm,pid,tid,time,period,event,symoff comm,tid,misc,time,event \
        comm,tid,time,event,srcline comm,time,event; do
        echo "$fields"
        script graph -F "$fields,ip,sym,dso" | flamefold fold --strict --weight samples | cmp - expected
    done
    script graph --ns --header --show-mmap-events --show-task-events |
        flamefold fold --strict --weight samples | cmp - expected
}

@test "with no process name there is no process frame" {
    need_recording
    script graph | flamefold fold --weight samples | cut -d';' -f2- | flamefold fold >expected
    for fields in ip,sym,dso tid,time,ip,sym,dso; do
        script graph -F $fields | flamefold fold --strict --weight samples | cmp - expected
    done
}

@test "real samples with no call graph fold to process and function" {
    need_recording
    script flat | flamefold fold --weight samples >expected
    between "$(share '^io:_pool_7;inner ' <expected)" 80 100
    for fields in comm,tid comm,tid,event comm,tid,time comm,tid,time,period comm,tid,time,event,srcline; do
        echo "$fields"
        script flat -F "$fields,ip,sym,dso" | flamefold fold --strict --weight samples | cmp - expected
    done
}

@test "--srcline adds the lines that real perf prints" {
    need_recording
    contains "$(script graph -F +srcline | flamefold fold --srcline)" ";outer:spin.c:5;inner:spin.c:4 "
}

@test "the flags of stackcollapse-perf.pl mark ids, kinds and addresses" {
    sample 'app 10/11 5.000001: 7 cycles:' 0xffffffff81000010 'copy+0x10 ([kernel.kallsyms])' \
        0x7f01 '[unknown] (/lib/libz.so)' 0x7f02 'Main.run (/tmp/perf-10.map)' >in
    same "$(flamefold fold in)" 'app;Main.run;[libz.so];copy 7'
    same "$(flamefold fold in --pid --kernel)" 'app-10;Main.run;[libz.so];copy_[k] 7'
    same "$(flamefold fold in --tid --jit)" 'app-10/11;Main.run_[j];[libz.so];copy 7'
    same "$(flamefold fold in --all --addrs)" 'app;Main.run_[j];[libz.so <7f01>];copy_[k] 7'
}

@test "events that are not counted are named, and can be chosen" {
    run -0 --separate-stderr flamefold fold "$DATA/perf/several-events.txt"
    said "counted cycles and left out instructions (1 sample), cache-misses (1 sample)"
    run -0 --separate-stderr flamefold fold --event-filter cache-misses "$DATA/perf/several-events.txt"
    same "$output" "solver;choose_row 30"
    run -1 --separate-stderr flamefold fold --event branches "$DATA/perf/several-events.txt"
    said "it has cycles"
}

@test "parentheses in a module's path need not be balanced" {
    for module in '/opt/a (b/app' '/opt/a(b/app' '/opt/a)b/app' '/opt/a (1)/app' '/opt/((a/app' app; do
        same "$(sample 'app 1 5.1: 3 cycles:' 1 "f(int)+0x1 ($module)" | flamefold fold)" "app;f 3"
    done
}

@test "with no time, a number as wide as a name is not a period" {
    printf '%16s cpu-clock:  %16s spin\n' 1234 55c7a232c8a4 app 55c7a232c8a4 >in
    same "$(flamefold fold in)" $'1234;spin 1\napp;spin 1'
}

@test "with no time, a name may end like a pair of ids or start like a comment" {
    for name in app 'shard 1/4' '# c' app; do
        sample "$(printf '%s %5d ' "$name" 5061)" 1 'f (/app)'
    done >in
    same "$(flamefold fold in)" $'#_c;f 1\napp;f 2\nshard_1/4;f 1'
}

# shellcheck disable=SC2016 # backquotes are in DTrace names
@test "joined texts may each start with a byte order mark" {
    { printf '\xef\xbb\xbf' && sample 'app 1 5.1: 3 cycles:' 1 'f (/app)'; } >one
    same "$(cat one one | flamefold fold)" "app;f 6"
    printf '\xef\xbb\xbf  app`f+0x1\n  app`main+0x2\n    3\n\n' >one
    same "$(cat one one | flamefold fold)" 'app`main;app`f 6'
}

@test "lost samples are reported" {
    run -0 --separate-stderr flamefold fold "$DATA/perf/lost-event-lines.txt"
    said "lost 42 samples"
}

@test "the frames under a damaged header do not join the sample before" {
    {
        sample 'app 1 5.1: 3 cycles:' 1 'good (/app)'
        sample 'ap#@!' 2 'orphan (/app)'
        sample 'app 1 5.2: 4 cycles:' 1 'good (/app)'
    } >in
    run -0 --separate-stderr flamefold fold in
    same "$output" "app;good 7"
    said 'skipped 2 unreadable lines; the first is line 4'
}

@test "threads change neither the result, the first event nor the line in a warning" {
    awk 'BEGIN { srand(1); for (i = 1; i <= 30000; i++) {
        printf "app %d 5.%06d: %d %s:\n", i % 40, i, i, i < 9000 ? "cycles" : "ev" i % 7
        for (depth = int(rand() * 9); depth >= 0; depth--) printf "\t%16x f%d (/app)\n", depth, rand() * 3
        print ""; if (i == 20000) print "junk\n" } }' >in
    flamefold fold -j1 in >one 2>one.err
    contains "$(cat one.err)" "line $(grep -n junk in | cut -d: -f1) "
    same "$(weight <one)" $((8999 * 9000 / 2))
    for threads in 2 7; do
        flamefold fold -j$threads in 2>err | cmp - one
        cmp err one.err
        flamefold fold -j$threads < <(cat in) | cmp - one
    done
}

@test "advice on a JIT's frame pointers names Java only where Java ran" {
    broken() {
        for _ in 1 2 3 4 5 6; do
            sample "$1 10 5.000001: 7 cycles:" 0x7f02 'run (/tmp/perf-10.map)' 0x11 '[unknown] ([unknown])'
        done
    }
    run -0 --separate-stderr flamefold fold <(broken luajit)
    said 'have the JIT keep frame pointers'
    lacks "$(flamefold fold <(broken luajit) 2>&1)" Java
    run -0 --separate-stderr flamefold fold <(broken java)
    said PreserveFramePointer
}

@test "a number that ends a process name is no thread id, however long the machine has been up" {
    for time in '  123.000001' 12345.000001 1234567.000000001; do
        [[ $(sample "pool 7 $time: cycles: " 0x401000 'main (/app)' | flamefold fold) == 'pool_7;main 1' ]]
        [[ $(sample "pool     7 $time: cycles: " 0x401000 'main (/app)' | flamefold fold) == 'pool;main 1' ]]
        [[ $(printf '%16s %s: cycles: %16x main (/app)\n' 'pool 7' "$time" 0x401000 | flamefold fold) == 'pool_7;main 1' ]]
    done
}

@test "text that stops in the middle of a frame says so, and one that only lacks its newline does not" {
    printf 'app 1 1.000001: 1 cpu-clock:\n\t10 leaf (/app)\n\t20 main (/app)' >whole.txt
    same "$(flamefold fold --strict whole.txt)" 'app;main;leaf 1'
    head -c -9 whole.txt >cut.txt
    same "$(flamefold fold cut.txt 2>warnings)" 'app;leaf 1'
    grep 'line 3 (the input ends in the middle of this frame)' warnings
    run -1 flamefold fold --strict cut.txt
    printf 'app 1 1.000001: 1 cpu-clock:\n\t10 leaf(int)\n\t20 main' >bare.txt
    same "$(flamefold fold --from perf --strict bare.txt)" 'app;main;leaf 1'
}
