#!/usr/bin/env bats
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

serve() {
    need node
    start_ready node "$@" 2>errors
}

inspect() {
    record --engine inspector -p "$PID" "$@"
}

# How many ports the target listens on. One is its own server's.
ports() {
    find "/proc/$PID/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n' |
        awk 'NR == FNR { held[$1]; next } $4 == "0A" && $10 in held { n++ } END { print n + 0 }' \
            - "/proc/$PID/net/tcp"
}

@test "the inspector finds the hot function, and closes the port each time" {
    serve --inspect-port=0 "$PROGRAMS/service.js"
    for _ in 1 2 3; do
        inspect -d 0.4
        same "$status" 0
        said "opened its debug port"
        has ';crunch '
        lacks "$(cat out.folded)" "(idle)"
        same "$(ports)" 1
    done
    same "$(cat said)" ready
}

@test "a port that was open stays open, and wall time includes idling" {
    serve --inspect=0 "$PROGRAMS/service.js"
    inspect -d 0.5 -e wall
    said "was open and stays so"
    has ';\(idle\) '
    has ';crunch '
    same "$(ports)" 2
}

@test "a Node that never returns to its event loop is recorded in chunks, and its port closed" {
    serve --inspect-port=0 "$PROGRAMS/service.js" stuck
    flamefold record --engine inspector -p "$PID" -d 2.2 --loop 1 -o chunks/
    between "$(find chunks -name '*.pb.gz' | wc -l)" 2 4
    between "$(flamefold merge chunks | share crunch)" 50 100
    same "$(ports)" 1
}

@test "a Node that exits is not kept waiting, and its samples are saved" {
    serve --inspect-port=0 "$PROGRAMS/service.js"
    local node=$PID code=0
    start flamefold record --engine inspector -p "$node" -e wall -o out.folded
    eventually grep -q attached errors
    let_it_run "$node" 40
    touch quit
    wait "$PID"
    wait "$node" || code=$?
    same "$code" 7
    has '^node;'
}

@test "an interrupted recording closes the port" {
    serve --inspect-port=0 "$PROGRAMS/service.js"
    local node=$PID
    start flamefold record --engine inspector -p "$node" -o out.folded
    eventually grep -q attached errors
    kill -TERM "$PID"
    wait "$PID"
    same "$(PID=$node ports)" 1
}

@test "a Node in another network namespace is reached there" {
    need node ip
    unshare --net true || skip "it needs a network namespace"
    start_ready unshare --net sh -c "ip link set lo up; exec node --inspect-port=0 '$PROGRAMS/service.js'"
    inspect -d 0.4
    has ';crunch '
    same "$(ports)" 1
}

@test "a Node that would open its port beyond loopback is refused" {
    need node ip
    unshare --net true || skip "it needs a network namespace"
    start_ready unshare --net sh -c "ip link set lo up; exec node --inspect-port=0.0.0.0:0 '$PROGRAMS/service.js'"
    inspect -d 0.1
    said "other than loopback"
    same "$(ports)" 1
}

@test "no signal goes to what is not Node, or is stopped" {
    start_ready sh -c 'echo ready; exec sleep 60'
    inspect -d 0.1
    same "$status" 1
    said "not Node"
    kill -0 "$PID"

    serve --inspect-port=0 "$PROGRAMS/service.js"
    kill -STOP "$PID"
    eventually grep -q stopped "/proc/$PID/status"
    inspect -d 0.1
    said "is stopped"
    inspect -e page-faults
    said "use -e cpu or -e wall"
}

@test "the death of the target is reported, not passed off as idleness" {
    serve --inspect-port=0 "$PROGRAMS/service.js"
    local node=$PID code=0
    start flamefold record --engine inspector -p "$node" -o out.folded 2>told
    eventually grep -q attached errors
    kill -KILL "$node"
    wait "$PID" || code=$?
    same "$code" 1
    contains "$(cat told)" inspector
}
