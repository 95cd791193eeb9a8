#!/usr/bin/env bats
# What `record` measures: as root, without privileges, and where perf events are denied.
load ../helpers
load ../record

PERF='with the perf engine'
PTRACE='with the ptrace engine'

# Each check takes what to put before flamefold.

check_split() {
    "$@" flamefold record -F 999 -o out.folded -- target split 0.8
    between "$(share ';fifty;' <out.folded)" 47 53
    between "$(share ';thirty;' <out.folded)" 27 33
    between "$(share ';twenty;' <out.folded)" 17 23
    lasted "$(milliseconds <out.folded)" 720 880
    # Leave out what has no stack, and the loader's work before main.
    grep -vE '^target;\[(kernel|unsampled)\] |_dl_|execve' out.folded >stacks
    between "$(share ';main;' <stacks)" 99 100
}

check_sleeps() {
    local short long began took
    began=$(now)
    "$@" flamefold record -F 999 -e offcpu -o out.folded -- target sleeps 1
    took=$(($(now) - began))
    short=$(weight ';main;sleeps;short_sleep;' <out.folded)
    long=$(weight ';main;sleeps;long_sleep;' <out.folded)
    # Counting switches would give 1. On a busy machine, few looks find the short sleeps.
    between "$((long / (short + 1)))" 8 100
    between "$(milliseconds <out.folded)" 800 "$took"
}

check_node() {
    need node
    start_ready "$@" node --perf-basic-prof "$RECORD_BIN/busy.js" 60
    run "$@" flamefold record -p "$PID" -d 1.5 -o out.folded
    rm -f "/tmp/perf-$PID.map"
    same "$status" 0
    between "$(share 'node::Start.*crunchNumbers' <out.folded)" 60 100
}

@test "a 50/30/20 split without frame pointers is measured, as root" {
    need_root
    allowed "$PERF"
    check_split
}

@test "a 50/30/20 split without frame pointers is measured, without privileges" {
    allowed "$PERF" as_nobody
    check_split as_nobody
}

@test "a 50/30/20 split without frame pointers is measured, where perf events are denied" {
    allowed "$PTRACE" without_perf
    check_split without_perf
}

@test "time off the CPU is weighed by its length, as root" {
    need_root
    allowed 'wall and offcpu'
    check_sleeps
    contains "$(<out.folded)" 'nanosleep'
}

@test "time off the CPU is weighed by its length, without privileges" {
    allowed 'wall and offcpu' as_nobody
    check_sleeps as_nobody
}

@test "time off the CPU is weighed by its length, where perf events are denied" {
    allowed 'wall and offcpu' without_perf
    check_sleeps without_perf
}

@test "a blocked thread's stack is whole in a build with frame pointers" {
    allowed 'wall and offcpu'
    local level
    for level in -O0 -O2; do
        cc -D_GNU_SOURCE "$level" -fno-omit-frame-pointer -pthread -o framed \
            "$ROOT/tests/programs/record/target.c"
        flamefold record -e offcpu -o out.folded -- ./framed sleeps 0.5
        grep nanosleep out.folded >asleep
        # The first sleep can be seen before the program's mappings are.
        between "$(share ';main;sleeps;(short|long)_sleep;[_A-Z]*usleep;' <asleep)" 90 100
    done
}

@test "wall time adds running to waiting" {
    allowed 'wall and offcpu' as_nobody
    as_nobody flamefold record -e wall -X 'waiting for CPU' -o out.folded -- target mixed 0.3
    lasted "$(milliseconds ';mixed;fifty;' <out.folded)" 120 190
    lasted "$(milliseconds ';mixed;rest;' <out.folded)" 200 450
}

@test "cpu and offcpu stand side by side in a picture, and apart in pprof" {
    allowed 'wall and offcpu'
    run --separate-stderr flamefold record -e cpu,offcpu -o out.svg -o out.folded -o out.pb.gz \
        -- target mixed 0.2
    same "$status" 0
    lacks "${stderr-}" 'left out'
    contains "$(<out.svg)" '[cpu]'
    contains "$(<out.svg)" '[offcpu]'
    lasted "$(milliseconds '^\[cpu\];target;.*;fifty;' <out.folded)" 70 140
    lasted "$(milliseconds '^\[offcpu\];target;.*;rest;' <out.folded)" 120 350
    same "$(flamefold fold -e offcpu out.pb.gz | weight)" "$(weight '^\[offcpu\]' <out.folded)"
    same "$(flamefold fold -e cpu out.pb.gz | weight)" "$(weight '^\[cpu\]' <out.folded)"
}

@test "root sees kernel frames under the call that led to them" {
    allowed 'names for kernel frames'
    flamefold record --kernel -o out.folded -- target syscalls 0.2
    between "$(share ';main;syscalls;.*vfs_read_\[k\]' <out.folded)" 80 100
}

@test "without privileges, time in the kernel is still shown" {
    allowed "$PERF" as_nobody
    ! as_nobody flamefold doctor | grep -q 'yes  kernel stacks' || skip "anyone may sample the kernel"
    as_nobody flamefold record -o out.folded -- sh -c 'target syscalls 0.2; true'
    lasted "$(milliseconds '^target;\[kernel\]' <out.folded)" 160 260
}

@test "threads that end before their first sample still count, and are explained" {
    local user
    for user in env as_nobody; do
        allowed "$PERF" "$user"
        run -0 --separate-stderr "$user" flamefold record -F 99 -o "$user.folded" -- \
            bash -c "TIMEFORMAT='%3U %3S'; { time target requests 0.5; } 2>$user.used"
        near "$(milliseconds <"$user.folded")" "$(cpu_used "$user.used")" 20
        said 'shown as [unsampled]'
    done
}

@test "a thread that keeps starting brief ones keeps its own samples" {
    allowed "$PERF"
    local cpu
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    flamefold record -o out.folded -- taskset -c "$cpu" target jobs 0.6
    lasted "$(milliseconds prepare_job <out.folded)" 300 900
}

@test "a wait that begins just after exec belongs to the new program" {
    allowed "$PERF"
    flamefold record -e offcpu -o out.folded -- \
        bash -c "TIMEFORMAT=%3R; { time for i in {1..8}; do sleep 0.05; done; } 2>took"
    between "$(milliseconds '^sleep;.*nanosleep' <out.folded)" 340 "$(tr -d ., <took)"
}

@test "children that end between two looks still count, where perf events are denied" {
    allowed "$PTRACE" without_perf
    without_perf flamefold record -F 5 -o out.folded -- \
        bash -c "TIMEFORMAT='%3U %3S'; { time for i in {1..50}; do target split 0.02; done; } 2>used"
    near "$(milliseconds <out.folded)" "$(cpu_used used)" 25
}

@test "a deep stack reaches main, and one cut short is marked and counted" {
    allowed "$PERF" as_nobody
    as_nobody flamefold record -I recurse -o out.folded -- target deep 0.1
    between "$(share ';main;deep;recurse' <out.folded)" 99 100
    run --separate-stderr flamefold record --stack-size 8k -o out.folded -- target deep 0.1
    between "$(share '\[truncated\]' <out.folded)" 80 100
    lacks "${stderr-}" ' 0 truncated'
    said --stack-size
}

@test "new threads and child processes are followed" {
    local engine
    for engine in perf ptrace; do
        allowed "with the $engine engine"
        flamefold record --engine "$engine" -o out.folded -- sh -c 'target family 0.6; true'
        lasted "$(milliseconds ';thread_main;in_thread;' <out.folded)" 100 280
        lasted "$(milliseconds ';main;family;in_child;' <out.folded)" 100 280
    done
}

@test "the threads and children that exist at attach are recorded" {
    local engine
    start_ready "${NOBODY[@]}" target family 600
    for engine in perf ptrace; do
        allowed "with the $engine engine" as_nobody
        allowed 'with -p' as_nobody
        as_nobody flamefold record --engine "$engine" -p "$PID" -o out.folded -- until-run "$PID" 30
        contains "$(<out.folded)" ';thread_main;in_thread;'
        contains "$(<out.folded)" ';main;family;in_child;'
    done
}

@test "a thousand threads are all seen" {
    allowed 'with -p'
    (($(ulimit -Hn) > 1100 * ($(nproc --all) + 2))) || skip "the limit on open files is too low"
    start_ready target crowd 600
    (
        ulimit -Sn 1024
        flamefold record -p "$PID" -e wall --tid -d 300ms -o out.folded
    )
    same "$(grep ';idle_main;' out.folded | cut -d';' -f1 | sort -u | wc -l)" 1000
    contains "$(<out.folded)" ';main;crowd;'
}

@test "Node's JavaScript functions are named" {
    need node
    allowed "$PERF" as_nobody
    # shellcheck disable=SC2016 # for the inner shell
    as_nobody flamefold record -o out.folded -- \
        sh -c 'echo $$ >pid; exec node --perf-basic-prof "$0" 0.4' "$RECORD_BIN/busy.js"
    rm -f "/tmp/perf-$(<pid).map"
    between "$(share 'node::Start.*crunchNumbers' <out.folded)" 20 100
}

@test "Node's JavaScript functions are named when attached, without privileges" {
    allowed "$PERF" as_nobody
    check_node "${NOBODY[@]}"
}

@test "Node's JavaScript functions are named when attached, where perf events are denied" {
    allowed 'with -p' without_perf
    check_node "${NOBODY[@]}" deny
}

@test "binaries and JIT maps are found through a container's namespaces" {
    need_root
    need node unshare
    allowed "$PERF"
    unshare --mount --pid --fork true || skip "namespaces cannot be made here"
    exec 8<"$RECORD_BIN/target" 9<"$RECORD_BIN/busy.js"
    start_ready unshare --mount --pid --fork --kill-child sh -c \
        'mount -t tmpfs none /tmp && cd /tmp && cat <&8 >inside && cat <&9 >busy.js &&
         chmod +x inside && { ./inside split 600 & exec node --perf-basic-prof busy.js 60; }'
    flamefold record -p "$PID" -d 1 -o out.folded
    contains "$(grep ^inside out.folded)" ';main;split;fifty;'
    contains "$(<out.folded)" crunchNumbers
}

@test "a cgroup is recorded, with those that join it and nobody else" {
    need_root
    allowed '--cgroup'
    local mounted
    mounted=$(awk '$3 == "cgroup2" && !root || $3 == "cgroup" && $4 ~ /perf_event/ { root = $2 }
        END { print root }' /proc/mounts)
    [[ -n $mounted ]] || skip "no cgroup hierarchy is mounted"
    mkdir "$mounted/flamefold-test-$$" || skip "cgroups cannot be made here"
    CGROUP=$mounted/flamefold-test-$$
    start target deep 600
    start target split 600
    echo "$PID" >"$CGROUP/cgroup.procs"
    # shellcheck disable=SC2016 # for the inner shell
    flamefold record --cgroup "$CGROUP" -e cpu,offcpu -o out.folded -- \
        sh -c 'echo $$ >"$0/cgroup.procs"; exec target mixed 0.4' "$CGROUP"
    contains "$(<out.folded)" ';main;split;fifty;'
    lasted "$(milliseconds '^\[cpu\].*;main;mixed;fifty;' <out.folded)" 140 270
    contains "$(<out.folded)" ';main;mixed;rest;'
    lacks "$(<out.folded)" recurse
}

@test "page faults are counted where they happen" {
    allowed "$PERF" as_nobody
    as_nobody flamefold record -e page-faults -c 100 -o out.folded -- target faults
    between "$(weight ';main;touch_pages' <out.folded)" 4700 5200
    flamefold record -e page-faults -c 100 --weight samples -o out.folded -- target faults
    between "$(weight ';main;touch_pages' <out.folded)" 47 52
}

@test "context switches and tracepoints are counted one by one" {
    allowed 'kernel stacks'
    flamefold record -e context-switches -c 1 -o out.folded -- target sleeps 0.1
    between "$(weight ';long_sleep;' <out.folded)" 1 15
    allowed tracepoints
    flamefold record -e sched:sched_process_fork -o out.folded -- \
        bash -c 'for i in 1 2 3; do (:); done'
    same "$(weight <out.folded)" 3
}

@test "a hardware counter is sampled, or refused with the reason" {
    allowed "$PERF"
    run --separate-stderr flamefold record -e cycles -o out.folded -- target split 0.1
    if flamefold doctor | grep -q 'yes  hardware'; then
        contains "$(<out.folded)" ';fifty;'
    else
        same "$status" 1
        said 'no such counter'
    fi
}

@test "each sample keeps its time of day and its thread" {
    allowed "$PERF"
    local before
    before=$(date -u +%FT%TZ)
    flamefold record -o out.pb.gz -- target family 0.2
    same "$(flamefold fold --since "$before" out.pb.gz)" "$(flamefold fold out.pb.gz)"
    same "$(flamefold fold --group-by tid -I burn out.pb.gz | cut -d';' -f1 | sort -u | wc -l)" 2
}

@test "samples that the kernel dropped are counted" {
    allowed "$PERF"
    [[ $(uname -r) != [345].* ]] || skip "this kernel does not tell of the last losses"
    # shellcheck disable=SC2016 # for the inner shell
    run --separate-stderr flamefold record -o out.folded -- \
        sh -c 'kill -STOP $PPID; target split 0.6; kill -CONT $PPID'
    lacks "${stderr-}" '(0 lost'
    said 'the recorder was stopped or starved'
    lacks "${stderr-}" 'lower -F'
}
