#!/usr/bin/env bats
# The scripts that stand in for FlameGraph's.
load helpers

setup() {
    common_setup
    PATH=$FF_BUILD/compat:$PATH
    printf 'main;read 30\nmain;work;work;add 70\n' >app.folded
    printf '%s\n' 'app 11/12 1.0: 5 cycles:' $'\tffffffff81000010 sys_read+0x1 ([kernel.kallsyms])' \
        $'\t1500 main+0x2 (/opt/demo/app)' '' 'app 11/12 1.1: 9 faults:' \
        $'\t1600 [unknown] (/opt/demo/app)' >perf.txt
}

@test "every script runs, also through perl, and has help" {
    need perl
    for script in "$FF_BUILD"/compat/*.pl; do
        contains "$("$script" --help)" "USAGE: ${script##*/}"
        contains "$(perl "$script" -h)" "USAGE: ${script##*/}"
    done
}

@test "a script finds flamefold beside it, installed or linked, and then on PATH" {
    script=$FF_BUILD/compat/stackcollapse-recursive.pl
    mkdir -p 'my prefix'/{bin,share/flamefold/compat} elsewhere
    cp "$script" 'my prefix/share/flamefold/compat'
    ln -s "$FF_BUILD/flamefold" 'my prefix/bin'
    ln -s "$script" link
    cp "$script" elsewhere/copy
    ln -s "$(command -v dirname)" "$(command -v readlink)" elsewhere
    for way in "$script" ./link 'my prefix'/share/flamefold/compat/*.pl; do
        contains "$(PATH=$PWD/elsewhere "$way" app.folded)" 'main;work;add 70'
    done
    contains "$(elsewhere/copy app.folded)" 'main;work;add 70'
    run -127 --separate-stderr env PATH="$PWD/elsewhere" elsewhere/copy app.folded
    said 'flamefold is neither installed'
}

@test "flags follow Getopt::Long" {
    flamegraph.pl --title=-x --colors java --inverted app.folded >expected
    flamegraph.pl app.folded -TITLE -x --color=java -inv | cmp - expected
    flamegraph.pl --title first --ti -x -colo java --inv --subtitle '' --total 0 -- - <app.folded >piped
    same "$(flamefold fold piped 2>/dev/null)" "$(<app.folded)"
    run -2 --separate-stderr flamegraph.pl --font 9 app.folded
    said '--fonttype or --fontsize or --fontwidth'
    run -2 --separate-stderr flamegraph.pl --nonesuch app.folded
    said 'unknown option --nonesuch'
    run -2 flamegraph.pl app.folded --width
    run -2 flamegraph.pl --hash=1 app.folded
}

@test "flamegraph.pl has the original's defaults and takes all its flags" {
    need xmllint
    contains "$(flamegraph.pl app.folded)" '>Flame Graph<'
    contains "$(flamegraph.pl --inverted app.folded)" '>Icicle Graph<'
    contains "$(flamegraph.pl --flamechart app.folded)" '>Flame Chart<'
    flamegraph.pl app.folded >plain.svg
    same "$(xmllint --xpath 'string(/*/@width)' plain.svg)" 1200
    printf 'main\tclass=top\n' >attributes
    flamegraph.pl --title T --subtitle S --width 900 --height 20 --minwidth 1% --fonttype Serif \
        --fontsize 10 --fontwidth 0.5 --countname us --nametype Call: --nameattr attributes \
        --total 200 --factor 2 --colors io --bgcolors grey --notes N --encoding UTF-8 --hash \
        --random --cp --reverse --negate app.folded >all.svg
    xmllint --noout all.svg
    contains "$(<all.svg)" '140 us'
    [[ -s palette.map ]]
}

@test "with no samples the collapsers print nothing, and flamegraph.pl draws an error and exits 2" {
    for script in "$FF_BUILD"/compat/stackcollapse*.pl; do
        run -0 "$script" </dev/null
        same "$output" ''
    done
    run -2 --separate-stderr flamegraph.pl </dev/null
    contains "$output" 'ERROR: No valid input'
    said 'no samples'
}

@test "stackcollapse-perf.pl" {
    same "$(stackcollapse-perf.pl --all -tid perf.txt 2>/dev/null)" 'app-11/12;main;sys_read_[k] 5'
    same "$(stackcollapse-perf.pl --pid --addrs --event=faults <perf.txt)" 'app-11;[app <1600>] 9'
}

@test "stackcollapse-perf.pl --inline adds inlined functions from the binary" {
    need cc nm
    printf '%s\n' 'static inline __attribute__((always_inline)) int inner(volatile int *n)' \
        '{ return *n * 3; }' 'int outer(volatile int *n) { return inner(n); }' >lib.c
    cc -g -O2 -shared -fPIC -fcf-protection=none -o lib.so lib.c
    address=$(nm lib.so | awk '$3 == "outer" { print $1 }')
    printf 'app 1 1.0: 1 cycles:\n\t%s outer+0x0 (%s)\n\t10 main (/no/such/app)\n' "$address" "$PWD/lib.so" >in
    same "$(stackcollapse-perf.pl in)" 'app;main;outer 1'
    same "$(stackcollapse-perf.pl --inline in)" 'app;main;outer;inner 1'
    same "$(stackcollapse-perf.pl --inline --context <in)" 'app;main;outer:lib.c:3;inner:lib.c:2 1'
}

@test "the other collapsers keep their originals' naming" {
    stackcollapse.pl "$DATA/dtrace/no-banner.txt" | cmp - "$DATA/dtrace/no-banner.folded"
    stackcollapse-gdb.pl "$DATA/gdb/last-backtrace.txt" | cmp - "$DATA/gdb/last-backtrace.folded"
    stackcollapse-stap.pl "$DATA/stap/backtraces.txt" | cmp - "$DATA/stap/backtraces.folded"
    same "$(stackcollapse-bpftrace.pl "$DATA/bpftrace/indented-frames.txt")" 'main+88;lookup+40;hash_key+12 4'
    stackcollapse-elfutils.pl --pid -t "$DATA/eu-stack/app.txt" >out
    same "$(weight '^PID=18175;TID=18177;__clone3;.*;shop::wait_db\(\);' <out)" 3
}

@test "stackcollapse-jstack.pl" {
    dump=$DATA/jstack/last-thread-no-blank-line.txt
    same "$(stackcollapse-jstack.pl --include-tid "$dump" | cut -d ';' -f 1)" $'pricer-1\npricer-2'
    same "$(stackcollapse-jstack.pl --no-include-tname --shorten "$dump")" 'o.d.Pricer.run;o.d.Pricer.quote 2'
    same "$(stackcollapse-jstack.pl --noinclude-tname --include-tname --shorten-pkgs --noshort "$dump")" \
        'pricer;org.demo.Pricer.run;org.demo.Pricer.quote 2'
}

@test "difffolded.pl feeds flamegraph.pl" {
    printf 'main;0x1f 10\n' >before
    printf 'main;0x2e 15\nmain;new 5\n' >after
    same "$(difffolded.pl before after)" $'main;0x1f 10 0\nmain;0x2e 0 15\nmain;new 0 5'
    same "$(difffolded.pl -ns before after)" $'main;0x... 20 15\nmain;new 0 5'
    contains "$(difffolded.pl before after | flamegraph.pl --negate)" 'data-flamefold="diff"'
    run -2 difffolded.pl before
}
