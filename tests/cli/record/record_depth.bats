#!/usr/bin/env bats
# How much of a stack the perf engine copies, and what it does with one that is deeper.
load ../helpers
load ../record

perf_events_of() {
    find "/proc/$1/fd" -lname '*perf_event*' | wc -l
}

# has_events PID TEST COUNT
has_events() {
    test "$(perf_events_of "$1")" "$2" "$3"
}

@test "a stack deeper than the kernel can copy reaches main, unless --stack-size is given" {
    allowed 'with the perf engine'
    allowed 'with -p'
    start_ready target deeper 600
    flamefold record -p "$PID" -o out.folded -- until-run "$PID" 60 2>notes
    contains "$(<notes)" 'got outer callers from the live thread'
    between "$(share ';main;deeper;recurse' <out.folded)" 50 100
    same "$(grep recurse out.folded | grep -vE '^target;(\[truncated\]|_start;.*;main;deeper);recurse')" ''
    flamefold record -p "$PID" --stack-size 64k -o out.folded -- until-run "$PID" 10
    contains "$(<out.folded)" '[truncated];recurse'
    lacks "$(<out.folded)" ';main;deeper;recurse'
}

@test "outer callers that take turns are left out rather than mixed up" {
    allowed 'with the perf engine'
    allowed 'with -p'
    start target turns 600
    # Only the first few reads cannot tell, so those of the first chunks are left out.
    start flamefold record -q -p "$PID" -F 999 --loop 50ms -o chunks
    eventually has_chunks chunks 25
    rm chunks/*.gz
    let_it_run "${STARTED[0]}" 40
    kill -TERM "$PID"
    wait "$PID"
    flamefold fold -q chunks >out.folded
    between "$(share '(left|right)_work' <out.folded)" 50 100
    between "$(share ';left;.*right_work|;right;.*left_work' <out.folded)" 0 10
}

@test "shallow stacks get a shorter copy, deep ones get the long one back, and no time is lost" {
    allowed 'with the perf engine'
    start_ready flamefold record -o out.folded -- target sink
    local target events
    target=$(pgrep -P "$PID" -x target)
    events=$(perf_events_of "$PID")
    kill -USR1 "$target"
    eventually has_events "$PID" -gt "$events"
    let_it_run "$target" 20
    kill -USR1 "$target"
    eventually has_events "$PID" -eq "$events"
    let_it_run "$target" 30
    kill -TERM "$target"
    wait "$PID"
    near "$(milliseconds <out.folded)" "$(tail -1 said)" 15
    between "$(milliseconds ';sink_main;descend.*;spin_until_ended' <out.folded)" 240 60000
}
