#!/usr/bin/env bats
# The readers of tracer, debugger and profiler text, on saved inputs.
load ../helpers

# cases READER: each input in tests/data/READER that has a .folded beside it gives that, whether its
# format is detected or named, and as Windows saves it.
cases() {
    local expected input count=0
    for expected in "$DATA/$1"/*.folded; do
        for input in "${expected%.folded}".{txt,csv,xml,svg}; do
            [[ -f $input ]] || continue
            echo "$input"
            flamefold fold --strict <"$input" | cmp - "$expected"
            flamefold fold --strict --from "$1" "$input" | cmp - "$expected"
            { printf '\357\273\277' && LC_ALL=C sed 's/$/\r/' "$input"; } >windows
            flamefold fold --strict windows | cmp - "$expected"
            count=$((count + 1))
        done
    done
    ((count > 0))
}

# repeated TIMES FILE
repeated() {
    awk -v times="$1" '{ text = text $0 "\n" } END { while (times--) printf "%s", text }' "$2"
}

@test "dtrace: stacks, keys in any place, Java frames and mangled names" { cases dtrace; }
@test "bpftrace: any map name, several keys and perf mode" { cases bpftrace; }
@test "bcc: profile, offwaketime and stackcount" { cases bcc; }
@test "stap: kernel and user backtraces" { cases stap; }
@test "gdb: threads, C++ names, wrapped lines and core dumps" { cases gdb; }
@test "jstack: old and new headers, virtual threads and deadlock reports" { cases jstack; }
@test "sample: self counts, waiting threads included" { cases sample; }
@test "vtune: times are not rounded" { cases vtune; }
@test "xctrace: references are followed" { cases xctrace; }
@test "svg: the layouts of flamegraph.pl, inferno and flamefold" { cases svg; }

@test "real bpftrace, gdb and eu-stack output keeps its total" {
    same "$(flamefold fold --strict "$DATA/bpftrace/app-cpu.txt.gz" | weight)" 198
    same "$(flamefold fold --strict "$DATA/bpftrace/app-offcpu.txt.gz" | weight)" 3979979
    same "$(flamefold fold --strict "$DATA/gdb/app.txt" | weight)" 9
    same "$(flamefold fold --strict "$DATA/eu-stack/app.txt" | weight)" 9
    same "$(flamefold fold --strict "$DATA/eu-stack/app-verbose.txt" | weight ';shop::price;inlined_poly ')" 1
}

@test "folded text that quotes other formats' names stays folded text" {
    # shellcheck disable=SC2016 # DTrace's backquotes
    printf '%s\n' '"main" #1;at a(b) 1' '0x1f : f+0x1/0x2 [kernel] 2' '@[a];b 3' \
        'TID 1:;c 4' 'unix`idle;unix`halt 5' >in
    same "$(flamefold fold --strict in)" "$(<in)"
}

@test "dtrace records are whole across chunks, on any number of threads" {
    for name in keys-first key-last number-key user-stack-first kernel-plus-user; do
        repeated 6000 "$DATA/dtrace/$name.txt" >big
        awk '{ $NF *= 6000 } 1' "$DATA/dtrace/$name.folded" >expected
        flamefold fold --strict -j 1 big | cmp - expected
        flamefold fold --strict -j 4 big | cmp - expected
    done
}

@test "a stack 100,000 deep is read" {
    seq 100000 | awk '{ print "              app`f" $1 "+0x1" } END { print "  1" }' >dtrace
    seq 100000 | awk 'NR == 1 { print "@[" } { print "    f" $1 "+1" } END { print "]: 1" }' >bpftrace
    seq 100000 | awk '{ print "#" NR - 1 "  0x01 in f" $1 " ()" }' >gdb
    for input in dtrace bpftrace gdb; do
        same "$(flamefold fold --strict $input | tr ';' '\n' | wc -l)" 100000
    done
}

@test "--offsets and --keep-arguments keep what is cut by default" {
    contains "$(flamefold fold --offsets "$DATA/dtrace/cpp-template-in-arguments.txt")" 'insert+0x4 3'
    contains "$(flamefold fold --keep-arguments "$DATA/dtrace/cpp-template-in-arguments.txt")" 'insert(int) 3'
    same "$(flamefold fold --offsets "$DATA/bpftrace/perf-mode-stack.txt")" 'main+88;hash_key+12 4'
    contains "$(flamefold fold --offsets "$DATA/stap/backtraces.txt")" 'halt_cpu+0xb 24'
}

# shellcheck disable=SC2016 # DTrace's backquotes
@test "kernel frames are known as such" {
    contains "$(flamefold fold --kernel "$DATA/dtrace/user-stack-first.txt")" 'tally;unix`sys_syscall_[k];zfs`zfs_write_[k] 3'
    contains "$(flamefold fold --kernel "$DATA/bpftrace/user-stack-first.txt")" ';write;entry_SYSCALL_64_after_hwframe_[k];'
    contains "$(flamefold fold --kernel "$DATA/bcc/profile.txt")" ';read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k]'
    contains "$(flamefold fold --kernel "$DATA/stap/backtraces.txt")" 'demo_poll_[k]'
}

@test "threads become labels, and source places reach --lines" {
    same "$(flamefold fold --label 'thread=db worker' "$DATA/gdb/app.txt" | weight)" 3
    same "$(flamefold fold --label tid=18177 "$DATA/eu-stack/app.txt" | weight)" 3
    same "$(flamefold fold --label pid=4102 "$DATA/bcc/profile.txt" | weight)" 2
    same "$(flamefold fold --label tid=72 "$DATA/sample/store.txt" | weight)" 20
    same "$(flamefold fold --label 'thread=Main Thread' "$DATA/xctrace/store.xml" | weight)" 5
    contains "$(flamefold fold --lines "$DATA/gdb/last-backtrace.txt")" 'ledger.c:12'
    contains "$(flamefold fold --lines "$DATA/eu-stack/app-verbose.txt")" 'app.cpp:15'
    contains "$(flamefold fold --lines "$DATA/xctrace/store.xml")" 'grid.cpp:19'
}

@test "--weight period gives time where the format tells it" {
    same "$(flamefold fold --weight period "$DATA/sample/store.txt" | weight)" 400000000
    same "$(flamefold fold --weight period "$DATA/xctrace/store.xml" | weight)" 4500000
}

@test "a stack that is cut short is reported, and the rest is kept" {
    for input in dtrace/no-banner.txt bpftrace/repeated-stacks.txt bcc/profile.txt stap/backtraces.txt; do
        sed '$d' "$DATA/$input" >short
        run -0 --separate-stderr flamefold fold short
        said 'skipped 1 unreadable line'
        [[ -n $output ]]
        run -1 flamefold fold --strict short
    done
}

@test "a distribution is reported, and its stack does not leak into the next" {
    # shellcheck disable=SC2016 # DTrace's backquotes
    printf '%s\n' '              app`slow+0x1' \
        '           value  ------------- Distribution ------------- count' \
        '               1 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 4' '' \
        '              app`main+0x1' '                2' >in
    run -0 --separate-stderr flamefold fold in
    same "$output" 'app`main 2'
    said 'aggregate with count() or sum()'
}

@test "each bpftrace map of stacks is an event" {
    printf '@a[\n    f+1\n]: 1\n\n@b[\n    g+1\n]: count 2, average 5, total 10\n' >in
    run -0 --separate-stderr flamefold fold in
    same "$output" 'f 1'
    said 'left out @b'
    same "$(flamefold fold --event @b in)" 'g 10'
}

@test "--state picks Java threads, and the rest are counted in a note" {
    dump=$DATA/jstack/deadlock.txt
    run -0 --separate-stderr flamefold fold "$dump"
    said 'left out 2 stacks of threads not running'
    same "$(flamefold fold --state BLOCKED "$dump" 2>/dev/null)" 'left;org.demo.Shop.swap 1'
    same "$(flamefold fold --state runnable "$dump" | weight)" 3
    same "$(flamefold fold --state blocked,running "$dump" | weight)" 3
    same "$(flamefold fold --state all "$DATA/jstack/shop.txt.gz" | weight)" 27
    run -1 --separate-stderr flamefold fold --state waiting "$dump"
    said '--state all'
    run -2 --separate-stderr flamefold fold --state asleep "$dump"
    said "unknown --state 'asleep'"
}

@test "vtune: other delimiters and orders, decimal commas and several value types" {
    printf '%s\n' 'Function Stack;Allocation Size:Self;CPU Time:Self' 'Total;0;0' '" main";64;0,5s' >in
    same "$(flamefold fold in)" 'main 64'
    printf '%s\n' 'size:self,function stack' '0,Total' '64, main' '64,Total' >sheet
    same "$(flamefold fold --strict sheet)" 'main 64'
    same "$(flamefold fold --event 'CPU Time' in)" 'main 500000000'
}

@test "our SVG gives back its stacks, names and unit, and pruning is mentioned" {
    printf 'main;a\377\001%%41 2.5\nmain;b (c) 900\nmain;read_[k] 3\n' >in
    flamefold render in --minwidth 0 -o whole.svg
    run -0 --separate-stderr flamefold fold whole.svg
    same "$output" "$(<in)"
    said 'pruned'
    flamefold render in --minwidth 5% --inverted -o pruned.svg
    same "$(flamefold fold pruned.svg 2>/dev/null)" $'main 5.5\nmain;b (c) 900'
    flamefold render "$DATA/vtune/store.csv" -o timed.svg
    contains "$(flamefold top timed.svg)" '1.25 s'
}

@test "an SVG that is no plain flame graph is refused" {
    echo '<svg xmlns="http://www.w3.org/2000/svg"><rect width="1"/></svg>' >logo.svg
    run -1 --separate-stderr flamefold fold logo.svg
    said 'no flame graph'
    flamefold diff "$DATA/svg/titles.folded" "$DATA/svg/ours.folded" -o diff.svg
    run -1 --separate-stderr flamefold fold diff.svg
    said 'only plain flame graphs'
}

@test "XML entities are refused, and broken XML names its line" {
    echo private >other
    printf '<!DOCTYPE svg [<!ENTITY e SYSTEM "other">]>\n<svg><title>&e;</title></svg>\n' >entity.svg
    run -1 --separate-stderr flamefold fold entity.svg
    said 'declares an XML entity'
    head -n 5 "$DATA/xctrace/store.xml" >short.xml
    run -1 --separate-stderr flamefold fold short.xml
    said 'short.xml: line '
    said 'broken XML'
}

@test "without the xml module, the message names it and other formats work" {
    cp "$FF_BUILD/flamefold" alone
    run -1 --separate-stderr ./alone fold "$DATA/xctrace/store.xml"
    said libxml2
    ./alone fold "$DATA/gdb/app.txt"
}
