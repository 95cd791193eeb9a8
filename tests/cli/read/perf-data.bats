#!/usr/bin/env bats
# perf.data, recorded from real programs and compared with what perf script makes of it.
# bats file_tags=full
load ../helpers

PROGRAMS=$ROOT/tests/programs/perf-data

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local common=(-O1 -g -pthread "$PROGRAMS/work.c" -ldl)
    cc -fno-omit-frame-pointer -fPIE -pie -o framed "${common[@]}"
    cc -fomit-frame-pointer -fno-PIE -no-pie -o bare "${common[@]}"
    for name in apple melon; do
        cc -O1 -g -fno-omit-frame-pointer -fPIC -shared -DPLUGIN=$name -o $name.so "$PROGRAMS/plugin.c"
    done
    perf record -q -N --no-bpf-event -m 2M -o probe.data true >/dev/null 2>&1 || rm -f probe.data
}

setup() {
    common_setup
    need perf
    [[ -s $BATS_FILE_TMPDIR/probe.data ]] || skip "perf may not record here"
    [[ $(uname -m) == x86_64 ]] || skip "unwinding is for x86-64"
    cp "$BATS_FILE_TMPDIR"/{framed,bare,*.so} .
    # No build-id cache or configuration of the user's takes part.
    export HOME=$BATS_TEST_TMPDIR
    unset DEBUGINFOD_URLS
}

# record OPTION... -- COMMAND...
record() {
    perf record -q -N --no-bpf-event -m 2M -F 1999 "$@"
}

# agrees [--no-inline]: folds perf.data into `ours`, and compares that with perf script.
agrees() {
    flamefold fold perf.data "$@" >ours
    perf script -i perf.data "$@" 2>/dev/null | flamefold fold >theirs
    same "$(weight <ours)" "$(weight <theirs)"
    # perf cannot always unwind from the loader or the vDSO, which a short run feels.
    between "$(awk '/_dl_start|vdso|clock_gettime/ { next } { weight = $NF; sub(/ [^ ]*$/, "") }
        NR == FNR { ours[$0] = weight; all += weight; next }
        { common += ours[$0] + 0 < weight + 0 ? ours[$0] : weight }
        END { print 100 * common / all }' ours theirs)" 99 100 || {
        diff ours theirs
        return 1
    }
}

has() {
    between "$(share "$1" <ours)" "${2:-5}" 100
}

@test "frame pointers through threads, fork, exec and dlopen agree with perf script" {
    cp bare other
    record -e cpu-clock -g -- ./framed calls threads forks ./apple.so ./melon.so >addresses
    agrees --no-inline
    has '^framed;.*;main;calls;leaf'
    has '^first_worker;.*worker;leaf'
    has '^second;.*worker;leaf'
    has '^framed;.*;main;forks;leaf'
    has '^other;.*leaf'
    # The second plugin took the first one's address, and each has its own samples.
    same "$(uniq addresses | wc -l)" 1
    has ';load;run;apple'
    has ';load;run;melon'
}

@test "DWARF call graphs without frame pointers agree with perf script" {
    record -e cpu-clock:u --call-graph dwarf -- ./bare calls threads signals ./apple.so >/dev/null
    agrees --no-inline
    has '^bare;_start;.*;main;calls;leaf'
    has ';main;signals;.*;handler;leaf'
    has ';main;load;run;apple'
}

@test "unwinding follows fork and exec" {
    cp framed other
    record -e cpu-clock:u --call-graph dwarf -- ./bare forks
    flamefold fold perf.data >ours
    has '^bare;_start;.*;main;forks;leaf' 25
    has '^other;_start;.*;main;calls;leaf' 40
}

@test "C++ names and inlined frames agree with perf script" {
    need c++ addr2line
    c++ -O1 -g -o shapes "$PROGRAMS/shapes.cc"
    record -e cpu-clock:u --call-graph dwarf -- ./shapes
    agrees
    has ';main;geometry::Shape<int>::area;geometry::measure ' 30
    has ';main;geometry::Shape<double>::area;geometry::measure ' 30
    lacks "$(flamefold fold --no-inline perf.data)" measure
    contains "$(flamefold fold --lines perf.data)" shapes.cc:
    contains "$(flamefold fold --srcline perf.data)" ';geometry::measure:shapes.cc:'
}

@test "unwinding leads out of the vDSO" {
    record -e cpu-clock:u --call-graph dwarf -- ./bare clocks
    flamefold fold perf.data >ours
    has '^bare;_start;.*;main;clocks' 90
}

@test "Node's JIT frames agree with perf script, and without a map the advice names the flag" {
    need node
    record -e cpu-clock:u -g -- node --perf-basic-prof "$PROGRAMS/busy.js"
    local map
    map=/tmp/perf-$(perf script -i perf.data -F pid -G | awk 'NR == 1 { print $1 }').map
    agrees --no-inline
    has hotLoop
    rm "$map"
    run -0 --separate-stderr flamefold fold perf.data
    contains "$output" "[${map##*/}]"
    said "lack names in $map"
    said --perf-basic-prof
}

@test "a pipe from perf record is read, compressed or not" {
    record -e cpu-clock -g -o - -- ./framed calls | tee perf.data | flamefold fold --no-inline >piped
    agrees --no-inline
    same "$(<piped)" "$(<ours)"
    has ';main;calls;leaf' 50
    record -e task-clock -z -g -o - -- ./framed calls | flamefold top >table
    contains "$(<table)" task-clock
    contains "$(<table)" leaf
}

@test "perf record -z, gzip, standard input and any thread count give the same stacks" {
    record -e cpu-clock:u -z --call-graph dwarf -- ./bare calls threads
    agrees --no-inline
    same "$(flamefold fold --no-inline -j1 perf.data)" "$(<ours)"
    same "$(flamefold fold --no-inline -j5 <perf.data)" "$(<ours)"
    same "$(gzip -1 <perf.data | flamefold fold --no-inline)" "$(<ours)"
}

@test "--pid, --tid, --addrs and time ranges work as on perf script text" {
    strip framed
    record -e cpu-clock:u -g -- ./framed threads
    perf script -i perf.data --no-inline --ns -F +pid >text
    for options in --pid --tid '--since 10ms --until 25ms'; do
        # shellcheck disable=SC2086 # one of them is several words
        same "$(flamefold fold $options -I framed --no-inline perf.data | grep -o '^[^;]*' | uniq)" \
            "$(flamefold fold $options -I framed text | grep -o '^[^;]*' | uniq)"
    done
    same "$(flamefold fold --since 10ms --until 25ms perf.data | weight)" \
        "$(flamefold fold --since 10ms --until 25ms text | weight)"
    same "$(flamefold fold --addrs perf.data | grep -o '\[framed <[0-9a-f]*>\]' | sort -u)" \
        "$(flamefold fold --addrs text | grep -o '\[framed <[0-9a-f]*>\]' | sort -u)"
    run -0 --separate-stderr flamefold fold --addrs perf.data
    contains "$output" '[framed <'
    said 'framed, which is stripped; install its debug package'
}

@test "each of several events, and each member of a sampled group, has perf's total" {
    for events in cpu-clock,page-faults '{cpu-clock,page-faults}:S'; do
        record -e "$events" -g -- ./framed calls
        perf script -i perf.data >text
        for event in cpu-clock page-faults; do
            same "$(flamefold fold -e $event perf.data | weight)" "$(flamefold fold -e $event text | weight)"
        done
        run -0 --separate-stderr flamefold fold perf.data
        said 'counted cpu-clock'
        said 'left out page-faults'
    done
}

@test "tracepoints are counted" {
    perf record -q -N --no-bpf-event -e syscalls:sys_enter_getppid --call-graph dwarf,1024 -- \
        ./bare syscalls 2>/dev/null || skip "tracepoints may not be recorded here"
    same "$(flamefold fold -e syscalls:sys_enter_getppid perf.data | weight ';main;syscalls;')" 100
    perf record -q --no-bpf-event -e syscalls:sys_enter_getppid -o - -- ./bare syscalls >piped.data
    same "$(flamefold fold -e syscalls:sys_enter_getppid < <(cat piped.data) | weight)" 100
}

@test "extra sample fields change nothing, and -k gives wall-clock times" {
    local today
    today=$(date -u +%F)
    record -e cpu-clock:u -g -k monotonic --sample-cpu -d -W --user-regs=ax,sp --intr-regs=bx \
        --sample-identifier -- ./framed calls
    agrees --no-inline
    run -0 env TZ=UTC flamefold info perf.data
    [[ $output == *"$today"* ]] || contains "$output" "$(date -u +%F)"
}

@test "a stack deeper than its copy starts at [truncated], with advice" {
    record -e cpu-clock:u --call-graph dwarf,2048 -- ./bare deep
    run -0 --separate-stderr flamefold fold perf.data
    between "$(share '^bare;\[truncated\];deep;.*leaf' <<<"$output")" 80 100
    lacks "$(grep ';deep;deep;.*leaf' <<<"$output")" main
    said 'deeper than the copy of the stack'
    said 'dwarf,65528'
}

@test "advice tells of missing frame pointers, deep chains and missing call graphs, and only then" {
    record -e cpu-clock:u -g -- ./bare calls
    run -0 --separate-stderr flamefold fold perf.data
    said "in $PWD/bare; build with -fno-omit-frame-pointer"
    record -e cpu-clock:u -- ./framed calls
    agrees --no-inline 2>warnings
    contains "$(<warnings)" 'call graphs were not recorded'
    record -e cpu-clock:u -g -- ./framed calls threads calls
    same "$(flamefold fold perf.data 2>&1 >/dev/null)" ''
    (($(</proc/sys/kernel/perf_event_max_stack) == 127)) || return 0
    record -e cpu-clock:u -g -- ./framed deep
    run -0 --separate-stderr flamefold fold perf.data
    said kernel.perf_event_max_stack
}

@test "a binary that changed since the recording gives no names, but its copy under --symfs does" {
    record -e cpu-clock:u -g -- ./framed calls
    mkdir -p "old$PWD"
    mv framed "old$PWD"
    cp bare framed
    run -0 --separate-stderr flamefold fold perf.data
    lacks "$output" leaf
    said 'build id differs'
    contains "$(flamefold fold --symfs old perf.data)" ';main;calls;leaf'
}

@test "a binary that is newer than a recording without build ids draws a warning" {
    record -e cpu-clock:u -g --no-buildid -- ./framed calls
    run -0 --separate-stderr flamefold fold perf.data
    lacks "${stderr?}" newer
    touch -d '1 minute' framed
    run -0 --separate-stderr flamefold fold perf.data
    said 'framed is newer than the recording'
}

@test "a recording that was cut off or never finished yields its samples, with a warning" {
    record -e cpu-clock:u -g -- ./framed calls
    local start size all
    read -r start size < <(od -An -j40 -N16 -tu8 perf.data)
    all=$(flamefold fold --weight samples perf.data | weight)
    head -c $((start + size * 3 / 4)) perf.data >cut.data
    run -0 --separate-stderr flamefold fold --weight samples cut.data
    said 'cut off after offset'
    between "$(weight <<<"$output")" $((all / 2)) $((all - 1))
    run -1 flamefold fold --strict cut.data

    # Until it ends, perf leaves the size of the records at 0.
    head -c $((start + size)) perf.data >unfinished.data
    dd if=/dev/zero of=unfinished.data bs=1 seek=48 count=8 conv=notrunc status=none
    run -0 --separate-stderr flamefold fold --weight samples -e cpu-clock unfinished.data
    said 'never finished'
    same "$(weight <<<"$output")" "$all"
    contains "$output" ';main;calls;leaf'
}

@test "what holds no samples that we can read is refused by name" {
    perf stat record -e task-clock -o stat.data true 2>/dev/null
    run -1 flamefold fold stat.data
    contains "$output" 'perf stat record'
    record -e cpu-clock:u --threads -o directory -- true 2>/dev/null || skip "perf lacks --threads"
    run -1 flamefold fold directory/data
    contains "$output" 'perf record --threads'
    contains "$output" 'perf script'
}

@test "no other program is run" {
    record -e cpu-clock:u --call-graph dwarf -- ./bare calls
    PATH=/nonexistent "$FF_BUILD/flamefold" render perf.data -o graph.svg
    contains "$(<graph.svg)" spin
}

@test "under a limit on addresses, a PNG is drawn or refused, and a binary that does not fit is said not to" {
    [[ -z ${FF_SANITIZE-} ]] || skip "sanitizers reserve terabytes of addresses"
    truncate -s 1G framed
    record -e cpu-clock --call-graph dwarf -- ./framed calls
    # If fontconfig does run short, it writes empty caches, in the first directory that it can.
    echo "<fontconfig><cachedir>$PWD/cache</cachedir><include>/etc/fonts/fonts.conf</include></fontconfig>" >fonts.conf
    export FONTCONFIG_FILE=$PWD/fonts.conf
    local limit
    for limit in 40 60 80 100 120 140; do
        run --separate-stderr bash -c "ulimit -v ${limit}000; exec flamefold render -j2 perf.data -o out.png"
        ((status == 0)) || said 'out of memory'
        ((status <= 1))
    done
    run -0 --separate-stderr bash -c 'ulimit -v 300000; exec flamefold render -j2 perf.data -o out.png'
    said 'framed: memory ran out while it was opened'
    lacks "$stderr" 'not found'
}
