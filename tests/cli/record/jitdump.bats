#!/usr/bin/env bats
# Runtimes that write a jitdump, and those whose functions we cannot read.
load ../helpers
load ../record

need_jitter() {
    [[ $(uname -m) == x86_64 ]] || skip "the test's JIT is for x86-64"
    cc -O1 -fomit-frame-pointer -o jitter "$ROOT/tests/programs/record/jitter.c"
}

# follows_jitter FILE PERCENT: at least so much of each callee is under the code that called it.
follows_jitter() {
    flamefold fold -q "$1" --lines >out
    local pair
    for pair in first:first second:second second:moved; do
        grep ";in_${pair#*:}" out >callee
        between "$(share ";main;(run;)?${pair%:*}:toy.src:2;in_" <callee)" "$2" 100
    done
}

perf_record() {
    need perf
    allowed 'with the perf engine'
    perf record -q -N -B -e cpu-clock:u -F 499 -o perf.data "$@" >said
}

@test "each engine names, places and unwinds code whose address is reused, or which moves" {
    need_jitter
    allowed 'with the perf engine'
    flamefold record -o perf.pb.gz -- ./jitter
    follows_jitter perf.pb.gz 100
    flamefold record --engine ptrace -F 299 -o ptrace.pb.gz -- ./jitter
    follows_jitter ptrace.pb.gz 90
}

@test "the jitdump of a running process is found, and read on after it is deleted" {
    need_jitter
    allowed 'with the perf engine'
    start_ready ./jitter 20 2000
    local jitter=$PID
    start flamefold record -p "$jitter" -o out.pb.gz
    eventually sh -c "ls -l /proc/$PID/fd | grep -q jit-$jitter.dump"
    rm "jit-$jitter.dump"
    let_it_run "$jitter" 40
    kill "$jitter"
    wait "$PID"
    follows_jitter out.pb.gz 95
}

@test "a program that profiles itself reads its own jitdump" {
    [[ -z ${FF_SANITIZE:-} ]] || skip "a sanitized library cannot be loaded into a plain program"
    need_jitter
    LD_PRELOAD=$FF_BUILD/libflamefold.so.1 FLAMEFOLD_OUTPUT=out.pb.gz FLAMEFOLD_OPTIONS='-F 250' ./jitter
    follows_jitter out.pb.gz 100
}

# bats test_tags=full
@test "perf.data is named from a jitdump, exactly on the runtime's clock and closely on perf's" {
    need_jitter
    perf_record -k mono --call-graph dwarf,2048 ./jitter
    follows_jitter perf.data 100
    perf_record --call-graph dwarf,2048 ./jitter 100 2
    follows_jitter perf.data 75
}

# bats test_tags=full
@test "without a clock in common, a guess at a reused address is announced" {
    need_jitter
    start_ready ./jitter 20 2000
    perf_record --call-graph dwarf,2048 -p "$PID" -- sleep 0.5
    run -0 --separate-stderr flamefold fold perf.data
    said "perf record -k mono"
}

# bats test_tags=full
@test "a jitdump that is cut, foreign, a link, missing or a later process's gives no wrong name" {
    need_jitter
    perf_record -k mono --call-graph dwarf,2048 ./jitter 60 1
    local dump
    dump=$(echo jit-*.dump)
    mv "$dump" whole
    lacks_names() {
        run -0 --separate-stderr flamefold fold perf.data
        lacks "$output" ";first;"
        said "$dump, which $1"
    }
    lacks_names "was not found"
    ln -s whole "$dump"
    lacks_names "cannot be read"
    rm "$dump"
    yes | head -c 1000 >"$dump"
    lacks_names "cannot be read"
    head -c 100 whole >"$dump"
    lacks "$(flamefold fold -q perf.data)" ";first;"
    python3 - whole "$dump" <<'END'
import struct, sys
data = bytearray(open(sys.argv[1], 'rb').read())
at, times = 40, [24]
while at < len(data):
    times.append(at + 8)
    at += struct.unpack_from('<I', data, at + 4)[0]
for at in times:
    struct.pack_into('<Q', data, at, struct.unpack_from('<Q', data, at)[0] + 60 * 10**9)
open(sys.argv[2], 'wb').write(data)
END
    lacks_names "a later process has overwritten"
    need_root
    cp whole "$dump"
    chown 65534 "$dump"
    lacks_names "cannot be read"
    contains "$(flamefold fold perf.data --symfs /)" ";first;in_first"
}

# bats test_tags=full
@test "Node's jitdump gives perf.data its functions and lines" {
    need node
    cat >app.js <<'END'
function spin(x) {
    for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003;
    return x;
}
function outer() {
    let x = 1;
    while (process.cpuUsage().user < 600000) x = spin(x);
}
outer();
END
    perf_record -k mono --call-graph dwarf node --perf-prof --perf-prof-unwinding-info --no-turbo-inlining \
        --interpreted-frames-native-stack app.js
    flamefold fold -q perf.data --lines | grep 'spin ' >out
    between "$(share 'node::Start.*outer [^;]*;[^;]*spin [^;]*:app.js:[12][ ;]' <out)" 85 100
    grep -q 'spin [^;]*:app.js:2 ' out
}

# bats test_tags=full
@test "Julia needs no flags, has its true shares and lines, and leaves no files" {
    need julia
    allowed 'with the perf engine'
    mkdir tmp home
    # shellcheck disable=SC2016 # for the inner shell
    run -0 --separate-stderr env TMPDIR="$PWD/tmp" HOME="$PWD/home" flamefold record -o out.pb.gz -- \
        sh -c 'julia --startup-file=no "$1"; true' - "$ROOT/tests/programs/record/split.jl"
    said "Julia: turned on its jitdump"
    same "$(find tmp home -name '*jit*' -o -name 'flamefold*')" ""
    flamefold fold out.pb.gz --lines >out
    grep ';julia_spin_' out >spin
    between "$(share ';_start;.*;julia_main_[0-9]*:split.jl:20;julia_heavy_[0-9]*:split.jl:8;' <spin)" 72 78
    grep ';julia_tiny_' out >tiny
    same "$(share ';julia_calls_tiny_[^;]*;julia_tiny_' <tiny)" 100.00
    contains "$(flamefold top out.pb.gz)" " spin"
}

# bats test_tags=full
@test "a running Julia without a jitdump is told of its variable, and not of a perf map" {
    need julia
    allowed 'with the perf engine'
    start_ready env -u ENABLE_JITPROFILING julia --startup-file=no -e \
        'spin(n) = sum(sin, 1:n); spin(1); println("ready"); flush(stdout); spin(10^10)'
    run -0 --separate-stderr flamefold record -o out.folded -p "$PID" -- until-run "$PID" 30
    said "since it wrote no jitdump; start Julia under \`flamefold record\`, or with ENABLE_JITPROFILING=1"
    lacks "${stderr-}" /tmp/perf-
}

@test "views drop Julia's wrappers and the numbers of its symbols, but not those of C's" {
    printf 'ijl_apply;jfptr_solve!_13;julia_solve!_12 3\nijl_apply;jfptr_solve!_99.1;japi1_solve!_98 1\n' >julia
    flamefold top julia >out
    grep -q ' 4 .* solve!$' out
    lacks "$(cat out)" jfptr
    flamefold render julia -o out.svg
    same "$(grep -c '<title>solve! ' out.svg)" 1
    flamefold render julia --reverse -o out.svg
    same "$(grep -c '<title>solve! ' out.svg)" 1
    contains "$(flamefold top julia --raw-names)" julia_solve!_12
    contains "$(echo 'main;julia_set_2 1' | flamefold top)" julia_set_2
}

@test "filters take Julia's names as they are shown, and its main is not C's" {
    printf 'main;ijl_apply;julia_main_7;julia_solve!_12 3\nmain;ijl_init 1\n' >julia
    same "$(flamefold filter julia --focus '^solve!$')" 'julia_solve!_12 3'
    same "$(flamefold filter julia --focus '^main \(Julia\)$')" 'julia_main_7;julia_solve!_12 3'
    flamefold top julia --cum >out
    grep -q ' 100%  main$' out
    grep -q ' 75.00%  main (Julia)$' out
    contains "$(echo 'main;julia_set_2 1' | flamefold filter --hide '^set$' 2>&1)" 'matches no frame'
}

@test "with lines, a view still drops Julia's numbers, and names a Python file once" {
    printf 'ijl_apply;julia_sort!_12:a.jl:9 3\nijl_apply;julia_sort!_14:a.jl:9 1\n' | flamefold top >out
    grep -q ' 100%  sort!:a.jl:9$' out
    printf 'findall re/app.py:app.py:12 3\nread myapp.py:app.py:5 1\n' | flamefold top >out
    grep -q '%  findall re/app.py:12$' out
    grep -q '%  read myapp.py:app.py:5$' out
}

@test "an interpreter that we cannot read is said to be so, with a profiler for it and no other" {
    allowed 'with the perf engine'
    # shellcheck disable=SC2016 # Perl's variable
    run -0 --separate-stderr flamefold record -o out.folded -- perl -e 'until ((times)[0] > 0.1) { $x++ for 1..9999 }'
    said "Perl functions cannot be read"
    said NYTProf
    cp "$(command -v awk)" ruby3.1
    run -0 --separate-stderr flamefold record -o out.folded -- ./ruby3.1 'BEGIN { while (i++ < 3000000) sum += i }'
    said rbspy
    lacks "${stderr-}" Perl
}

@test "advice about unnamed generated code is for the language that ran" {
    need_jitter
    allowed 'with the perf engine'
    # Under another name, its file is no jitdump.
    sed 's/jit-%d/not-%d/' jitter >julia
    chmod +x julia
    cp julia other
    run -0 --separate-stderr env ENABLE_JITPROFILING=0 flamefold record -o out.folded -- ./julia
    said "names in code that Julia compiled, since it wrote no jitdump; start Julia"
    said "with ENABLE_JITPROFILING=1"
    lacks "${stderr-}" Node
    lacks "${stderr-}" /tmp/perf-
    run -0 --separate-stderr flamefold record -o out.folded -- ./other
    said "have it write a perf map or a jitdump"
}
