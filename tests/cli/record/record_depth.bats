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

@test "a stack deeper than the kernel can copy is marked, and the ptrace engine can get all of it" {
    allowed 'with the perf engine'
    allowed 'with -p'
    start_ready target deeper 600
    flamefold record -p "$PID" -o out.folded -- until-run "$PID" 20
    contains "$(<out.folded)" '[truncated];recurse'
    lacks "$(<out.folded)" ';main;deeper;recurse'
    allowed ptrace
    flamefold record -p "$PID" --engine ptrace --stack-size 1M -o out.folded -- until-run "$PID" 20
    contains "$(<out.folded)" ';main;deeper;recurse'
    lacks "$(<out.folded)" '[truncated];recurse'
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
