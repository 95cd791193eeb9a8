#!/usr/bin/env bats
# Callgrind, pprof's legacy formats, and the files of other languages' profilers. PPROF_TREE
# names a checkout of pprof.
load ../helpers

PROGRAMS=$ROOT/tests/programs/foreign

# need_library NAME
need_library() {
    /sbin/ldconfig -p | grep -qF "$1" || skip "$1 is not installed"
}

# self_costs < FOLDED: "COST NAME" for each function, sorted.
self_costs() {
    awk '{ cost = $NF; sub(/ [^ ]*$/, ""); sub(/.*;/, ""); sum[$0] += cost }
        END { for (name in sum) printf "%.0f %s\n", sum[name], name }' | sort
}

@test "each format is detected and folded, also with CRLF, a BOM and a banner" {
    local input
    for input in "$DATA"/{callgrind,pprof-text,jemalloc,goroutines,stackprof,ghc,safari}/*.txt \
        "$DATA"/{pmcstat,instruments,v8-log}/*.txt "$DATA"/{bcc/memleak,bpftrace/json,jstack/json}.txt; do
        same "$(flamefold fold "$input")" "$(cat "${input%.txt}.folded")"
        { printf '\xef\xbb\xbf# saved on Monday\n\n' && cat "$input"; } | sed 's/$/\r/' >in
        same "$(flamefold fold --strict in)" "$(cat "${input%.txt}.folded")"
    done
}

@test "Callgrind keeps every event and line, and says what is estimated" {
    local input=$DATA/callgrind/shared-callee.txt
    run -0 --separate-stderr flamefold fold --event Dr "$input"
    same "$output" $'main 10\nmain;save;copy 20'
    said "are estimated"
    flamefold fold --lines "$input" >lines
    same "$(weight 'inline.h:7[^;]*$' <lines)" 100
    same "$(weight 'shop.c:5.*;save' <lines)" 600
}

@test "views name Callgrind's unnamed functions after their file, and folded text does not" {
    printf '%s\n' 'events: Ir' ob=/lib/liba.so fn=0x00000000000011f0 '0 5' "fn=0x00000000000011f0'2" \
        '0 3' ob=/lib/libb.so fn=0x00000000000011f0 '0 2' fn=0xffffffff81000000 '0 1' >in
    same "$(flamefold top in | awk 'NR > 3 { print $1, $NF }')" \
        $'5 [liba.so+0x11f0]\n3 [liba.so+0x11f0]\'2\n2 [libb.so+0x11f0]\n1 0xffffffff81000000'
    same "$(flamefold fold in | weight '^0x00000000000011f0( |$)')" 7
}

@test "a total does not repeat its unit as the event" {
    run -0 flamefold render "$DATA/goroutines/panic.txt" --to terminal
    contains "$output" ' goroutines'
    lacks "$output" 'of goroutine'
    lacks "$(flamefold render "$DATA/goroutines/panic.txt" --to svg)" 'of goroutine'
    run -0 flamefold render "$DATA/goroutines/panic.txt" --to dot
    lacks "$output" 'of goroutine'
    contains "$(flamefold render "$DATA/callgrind/shared-callee.txt" --to dot)" 'instructions of Ir'
}

@test "Instruments' columns are found by their titles" {
    printf '%s\t%s\t%s\t%s\n' 'Symbol Name' 'Self Weight' Library Weight \
        main '2.00 ms' app '9.00 ms 100.0%' ' draw' '7.00 ms' app '7.00 ms 77.8%' \
        '' '1.00 ms' app '1.00 ms 11.1%' >in
    run -0 --separate-stderr flamefold fold in
    same "$output" $'main 2000000\nmain;draw 7000000'
    said 'not a weight and a name'
}

@test "a call graph with 2^60 paths is read, and its total is exact" {
    awk 'BEGIN { print "events: Ir"
        for (i = 0; i < 60; i++) for (side = 0; side < 2; side++) {
            printf "fn=f%d_%d\n1 1000003\n", i, side
            for (to = 0; to < 2 && i < 59; to++)
                printf "cfn=f%d_%d\ncalls=1 1\n1 %d\n", i + 1, to, (59 - i) * 500000 } }' >in
    flamefold top in >/dev/null
    same "$(flamefold fold in | weight)" 120000360
}

@test "a gperftools CPU profile of another machine is read, and one that is cut off says so" {
    local input=$DATA/gperftools/big-endian-32.prof
    run -0 --separate-stderr flamefold fold "$input"
    same "$output" $'0x9000;[shop] 30000000\n[shop];0x9000 10000000'
    said "found no names for /nowhere/shop"
    run -0 --separate-stderr flamefold fold --weight samples <(head -c 40 "$input")
    same "$(weight <<<"$output")" 3
    said "cut off"
}

@test "Go's labels, states and creators can be picked, and joined profiles are refused" {
    same "$(flamefold fold --label route=/cart "$DATA/pprof-text/go-goroutines.txt")" "main.idle 3"
    same "$(flamefold fold --label 'state=chan receive' --group-by created_by \
        "$DATA/goroutines/panic.txt")" "main.main;main.idle 1"
    run -1 --separate-stderr flamefold fold <(cat "$DATA"/pprof-text/go-*.txt)
    said "another profile starts here"
}

@test "a sampled mutex profile is scaled as by pprof, with a warning" {
    printf '%b\n' '--- mutex:' cycles/second=2000000000 'sampling period=5' '40 1 @ 0x11' \
        '#\t0x10\tmain.work+0x1\t/src/main.go:3' >in
    run -0 --separate-stderr flamefold fold in
    same "$output" "main.work 100"
    said "sampling period, 5"
}

@test "stackprof keeps its times, and without stacks says how to get them" {
    same "$(flamefold fold --since 1.5ms "$DATA/stackprof/cart.txt")" "Cart#sum 1"
    run -1 --separate-stderr flamefold fold <(sed 's/,"raw".*/}/' "$DATA/stackprof/cart.txt")
    said "raw: true"
}

# bats test_tags=full
@test "Valgrind's self costs and total equal callgrind_annotate's" {
    need valgrind callgrind_annotate
    cc -g "$PROGRAMS/work.c" -o work
    valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --callgrind-out-file=out \
        ./work 100000
    callgrind_annotate --threshold=100 --auto=no --show-percs=no out | tr -d , >report
    flamefold fold --strict --keep-arguments out >folded
    same "$(weight <folded)" "$(awk '/PROGRAM TOTALS/ { print $1 }' report)"
    same "$(self_costs <folded)" "$(sed -nE 's/ \[[^ ]*\]$//; s/^ *([0-9]+) +[^ :]+:(.*)/\2 \1/p' \
        report | self_costs)"
    between "$(share 'main;keep_large;spin' <folded)" 35 75
}

# bats test_tags=full
@test "Xdebug's time and memory are read" {
    need php
    php -m | grep -qi xdebug || skip "Xdebug is not installed"
    echo '<?php function wait() { usleep(50000); } wait();' >wait.php
    php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.profiler_output_name=out wait.php
    between "$(flamefold fold --strict out* | weight 'main.;wait;php::usleep')" 5e7 5e10
    flamefold fold --event 'Memory_(bytes)' out*
}

# bats test_tags=full
@test "gperftools' profiles are named from the binary" {
    need_library libprofiler.so.0
    need_library libtcmalloc.so.4
    cc -g "$PROGRAMS/work.c" -o work
    CPUPROFILE=cpu LD_PRELOAD=libprofiler.so.0 ./work 100000000
    between "$(flamefold fold cpu | share ';main;keep_(large|small);spin ')" 80 100
    HEAPPROFILE=heap LD_PRELOAD=libtcmalloc.so.4 ./work
    same "$(flamefold fold heap.0001.heap | weight ';main;keep_large ')" $((384 * 65536))
    same "$(flamefold fold --event inuse_objects heap.0001.heap | weight 'keep_small ')" 8192
    mkdir -p "root/$PWD"
    mv work "root/$PWD"
    contains "$(flamefold fold --lines --symfs root heap.0001.heap)" "work.c:25"
}

# bats test_tags=full
@test "jemalloc's samples are scaled to the bytes in use" {
    need_library libjemalloc.so.2
    cc -g "$PROGRAMS/work.c" -o work
    MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:13 LD_PRELOAD=libjemalloc.so.2 ./work
    flamefold fold --strict jeprof.*.heap >folded
    between "$(weight ';main;keep_small ' <folded)" 7e6 10e6
    between "$(weight ';main;keep_large ' <folded)" 24e6 26e6
}

# bats test_tags=full
@test "Go's text profiles weigh what pprof makes of them" {
    need go
    go run "$PROGRAMS/profiles.go"
    for name in heap goroutine block mutex; do
        go tool pprof -symbolize=none -proto -output pprof.pb.gz "$name.txt"
        flamefold fold --strict "$name.txt" >folded
        same "$(weight <folded)" "$(flamefold fold pprof.pb.gz | weight)"
    done
    same "$(flamefold fold heap.txt | weight 'main.main;main...store..grow ')" \
        "$(flamefold fold heap.pb.gz | weight 'main.main;main...store..grow ')"
    same "$(flamefold fold goroutine.txt | weight main.idle)" 7
    same "$(flamefold fold dump.txt | weight main.idle)" 7
}

# bats test_tags=full
@test "every tick of node --prof is read, under its JavaScript callers" {
    need node
    node --prof -e 'function work() { let x = 0; for (let i = 0; i < 2e8; i++) x += i % 7; return x; }
        (function outer() { work(); })()'
    flamefold fold --strict isolate-*.log >folded
    same "$(weight <folded)" "$(grep -c ^tick, isolate-*.log)"
    between "$(share ';outer;work' <folded)" 20 100
}

# bats test_tags=full
@test "pprof's own legacy files have the totals that it prints for them" {
    [[ -d ${PPROF_TREE-} ]] || skip "PPROF_TREE is not set"
    for printed in "$PPROF_TREE"/profile/testdata/*.string; do
        same "$(flamefold fold "${printed%.string}" | weight)" "$(awk -F: '
            /^Samples:/ { getline; scale = /microseconds$/ ? 1000 : 1; on = 1 }
            /^Locations/ { on = 0 }
            on && /^[ 0-9]+:/ { n = split($1, values, " "); total += values[n] * scale }
            END { printf "%.0f", total }' "$printed")"
    done
}
