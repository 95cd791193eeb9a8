#!/usr/bin/env bats
# How `record` treats its target and its user, and `doctor`.
# shellcheck disable=SC2016 # single quotes are for inner shells
# bats file_tags=full
load ../helpers
load ../record

is_stopped() {
    grep -q '^State:.*[tT] (' "/proc/$1/status"
}

@test "by default it draws flamegraph.svg and sums up in one line" {
    allowed cpu
    run --separate-stderr flamefold record target split 0.1
    same "$status:$output" 0:
    contains "$(<flamegraph.svg)" fifty
    [[ ${stderr-} =~ flamefold:\ [0-9]+\ samples\ in\ .*lost.*truncated.*unnamed.*wrote\ flamegraph.svg$ ]]
}

@test "a terminal shows a live count" {
    need script
    allowed cpu
    echo 'target split 0.1; until grep -q "[0-9] samples" screen; do sleep 0.02; done' >job
    TERM=xterm script -qfec 'flamefold record -- timeout 30 sh job' screen >/dev/null
    grep -qE $'\033\\[K[0-9]+ samples\r\033' screen
}

@test "the command keeps its input, its output and its exit status" {
    local engine
    for engine in perf ptrace; do
        allowed "with the $engine engine"
        run --separate-stderr flamefold record --engine "$engine" -- sh -c 'cat; exit 7' <<<hello
        same "$status:$output" 7:hello
        run flamefold record --engine "$engine" -- sh -c 'kill -TERM $$'
        same "$status" 143
    done
    run --separate-stderr flamefold record -- false
    same "$status" 1
    lacks "${stderr-}" error
}

@test "a command's death by SIGINT is passed on as that, and its status even if SIGCHLD is ignored" {
    need python3
    allowed cpu
    local status_of='import subprocess, sys; print(subprocess.call(sys.argv[1:]))'
    same "$(python3 -c "$status_of" env --default-signal=INT \
        flamefold record -o out.folded -- sh -c 'kill -INT $$')" -2
    [[ -e out.folded ]]
    run env --ignore-signal=CHLD flamefold record -- sh -c 'exit 7'
    same "$status" 7
}

@test "the command inherits signals, descriptors and limits as they were" {
    allowed cpu
    # The C library keeps signals 32 and 33 to itself, so only the lower ones are compared.
    local show='grep -E "^Sig(Blk|Ign)" /proc/self/status | cut -c1-7,18-; ls /proc/self/fd; ulimit -Sn'
    ulimit -Sn 900
    trap '' USR2
    same "$(flamefold record -q -- bash -c "$show" 2>/dev/null)" "$(bash -c "$show" 2>/dev/null)"
}

@test "a signal sent to the recorder reaches the command, and the picture is still drawn" {
    allowed cpu
    start_ready flamefold record -o out.folded -- target fragile
    kill -TERM "$PID"
    wait "$PID"
    contains "$(<said)" unharmed
    [[ -e out.folded ]]
}

@test "-d ends the recording but not the command" {
    allowed cpu
    run --separate-stderr flamefold record -d 100ms -o out.folded -- \
        sh -c 'until [ -e out.folded ]; do sleep 0.02; done; exit 5'
    same "$status" 5
    said 'waiting for the command'
}

@test "Ctrl-C ends an attached recording and leaves the target running" {
    allowed 'with -p'
    start target split 600
    local target=$PID
    start flamefold record -p "$target" -o out.folded
    eventually grep -q '^SigBlk:.*[2367abef]$' "/proc/$PID/status"
    kill -INT "$PID"
    wait "$PID"
    [[ -e out.folded ]]
    kill -0 "$target"
}

@test "the target's exit ends an attached recording" {
    allowed 'with -p'
    start sh -c 'until [ -e go ]; do sleep 0.02; done; target split 0.3'
    local target=$PID
    start flamefold record -p "$target" -o out.folded
    eventually sh -c "ls -l /proc/$PID/fd | grep -q pidfd"
    touch go
    wait "$PID"
    contains "$(<out.folded)" ';main;split;twenty;'
}

@test "a hundred attaches cut no wait short and lose no signal" {
    allowed 'with -p'
    allowed 'with the perf engine'
    start_ready target fragile
    local engines=(perf ptrace) i
    for ((i = 0; i < 100; i++)); do
        # Names are beside the point here, and the C library's take long to load.
        flamefold record -q --no-inline --engine "${engines[i % 2]}" -F 5000 -e wall -p "$PID" \
            -d 5ms -o out.folded
    done
    flamefold record --engine ptrace -F 20000 -p "$PID" -d 300ms -o out.folded
    contains "$(<out.folded)" ';main;fragile'
    kill -TERM "$PID"
    wait "$PID"
    contains "$(<said)" unharmed
}

@test "a killed recorder never leaves the target stopped" {
    allowed 'with -p'
    start target split 600
    local target=$PID
    for _ in 1 2 3 4 5; do
        start flamefold record --engine ptrace -F 100000 --no-inline -p "$target" -o out.folded
        eventually grep -q '^TracerPid:.[1-9]' "/proc/$target/status"
        kill -KILL "$PID"
        wait "$PID" 2>/dev/null || true
        eventually grep -q '^TracerPid:.0$' "/proc/$target/status"
        run ! is_stopped "$target"
    done
}

@test "a target whose first thread exits, and which calls exec from another, runs to its end" {
    local engine
    for engine in perf ptrace; do
        allowed "with the $engine engine"
        flamefold record --engine "$engine" -F 10000 -e wall -o out.folded -- target churn 0.2
        contains "$(<out.folded)" ';churn_main'
        contains "$(<out.folded)" ';main;split;'
    done
}

@test "a stopped target stays stopped" {
    allowed 'with -p'
    start_ready target fragile
    kill -STOP "$PID"
    eventually is_stopped "$PID"
    flamefold record --engine ptrace -e wall -p "$PID" -d 50ms -o out.folded
    is_stopped "$PID"
    contains "$(<out.folded)" ';main;fragile'
}

@test "a bad output path or event is refused before the command runs" {
    run --separate-stderr flamefold record -o missing/out.svg -- touch ran
    same "$status" 1
    said missing/out.svg
    run --separate-stderr flamefold record -e page-fault -- touch ran
    same "$status" 2
    said 'did you mean page-faults?'
    [[ ! -e ran && ! -e flamegraph.svg ]]
    cp /bin/true program
    run -2 flamefold record --to folded -o program -- ./program
    cmp program /bin/true
}

@test "wrong usage says what to do" {
    local line
    while IFS='|' read -r expected line message; do
        # shellcheck disable=SC2086 # the words of a command line
        run --separate-stderr flamefold record $line
        same "$line: $status" "$line: $expected"
        said "$message"
    done <<'END'
2||nothing to record
2|1234|use -p 1234
2|-p 2147483647 --cgroup x|only one of
2|-e cpu,,wall true|empty name
2|-F 1000000 true|at most
2|--engine dtrace true|perf, ptrace
2|--engine ptrace -e page-faults true|but not page-faults
2|--keep 1h true|need --loop
1|-p 2147483647|no process 2147483647
1|no-such-program|not on PATH
END
}

@test "a script whose interpreter is missing is reported" {
    allowed cpu
    printf '#!/no/such/shell\n' >script
    chmod +x script
    run --separate-stderr flamefold record ./script
    same "$status" 1
    said 'interpreter'
}

@test "an idle target is said to be idle" {
    allowed 'with -p'
    start_ready sh -c 'echo ready; exec sleep 600'
    eventually grep -q '(sleep) S' "/proc/$PID/stat"
    run --separate-stderr flamefold record -p "$PID" -d 50ms
    same "$status" 0
    said '-e wall'
}

@test "the fallback is announced in one line, also where a denied call is fatal" {
    allowed 'with the ptrace engine' without_perf
    run --separate-stderr deny --kill flamefold record -o out.folded -- target split 0.1
    same "$status" 0
    contains "${stderr-}" 'using the ptrace engine, because a seccomp filter denies'
    same "$(grep -cv 'stopped or starved' <<<"${stderr-}")" 2
    run --separate-stderr deny flamefold record --engine perf -- touch ran
    same "$status" 1
    said '--cap-add PERFMON'
    [[ ! -e ran ]]
}

@test "what needs privileges is refused with the way to get them" {
    need_root
    allowed 'with the perf engine' as_nobody
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "kernel.perf_event_paranoid is not 2"
    start sleep 600
    run --separate-stderr as_nobody flamefold record -p "$PID" -d 10ms
    same "$status" 1
    said 'belongs to user 0'
    run --separate-stderr as_nobody flamefold record -e context-switches true
    said 'sysctl kernel.perf_event_paranoid=1'
    run --separate-stderr as_nobody flamefold record --cgroup no-such-cgroup -d 10ms
    said 'sysctl kernel.perf_event_paranoid=0'
}

@test "doctor names the filter and the change that lifts it" {
    # LeakSanitizer needs ptrace.
    ASAN_OPTIONS=detect_leaks=0 run deny --ptrace flamefold doctor
    same "$status" 1
    contains "$output" 'no   cpu and page-faults'
    contains "$output" 'why: a seccomp filter denies ptrace'
    contains "$output" 'fix: allow that call (Docker: --cap-add SYS_PTRACE'
}

@test "-c is said to have no effect on an event of time" {
    run -0 --separate-stderr flamefold record -c 1000 -o out.folded -- true
    said "-c has no effect"
}

@test "doctor -p tells of that process" {
    need_root
    start sleep 600
    eventually grep -q '(sleep)' "/proc/$PID/stat"
    run as_nobody flamefold doctor -p "$PID"
    same "$status" 1
    contains "$output" "process $PID (sleep)"
    contains "$output" 'fix: record as that user or as root'
}
