#!/usr/bin/env bats
# A Node whose heap cannot be read is named from its perf map.
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

# Puts such a Node first on PATH.
use_strange_node() {
    need node
    [[ -x $RECORD_BIN/strange/node ]] || {
        make_strange_node
        mv strange "$RECORD_BIN"
    }
    PATH=$RECORD_BIN/strange:$PATH
}

@test "a Node command shows JavaScript among native frames, one frame for all tiers" {
    use_strange_node
    record -- node "$PROGRAMS/app.js" 0.3
    same "$status" 0
    said "Node: turned on its perf map"
    lacks "${stderr-}" "have no names"
    has 'node::.*;handleRequest app.js:11;(.*;)?fib app.js:2'
    has 'serialize app.js:6;.*Json'
    same "$(grep -oE '[^;]*fib [^; ]*' out.folded | sort -u)" "fib app.js:2"
    kept 0 0
}

@test "npm start reaches workers, forks and children, and leaves nothing in any directory" {
    need npm
    use_strange_node
    mkdir child moved
    cp "$PROGRAMS/family.js" .
    echo '{"scripts": {"start": "node family.js"}}' >package.json
    npm_config_update_notifier=false npm_config_cache=$PWD/cache record -- npm start
    same "$status" 0
    same "$(grep -c Node: <<<"${stderr-}")" 1
    has 'inWorker family.js'
    has 'inFork family.js'
    has 'inChild family.js'
    kept 0 0
}

@test "a script with a #! line is recognised, and keeps the user's NODE_OPTIONS and its own flags" {
    use_strange_node
    mkdir -p 'my app/node_modules/dep'
    echo 'module.exports = { get size() { let s = 0; for (let i = 0; i < 2e7; i++) s += Math.sqrt(i); return s } }' \
        >'my app/node_modules/dep/index.js'
    printf '#!/usr/bin/env node\nrequire("dep").size; console.log(Error.stackTraceLimit)\n' >'my app/tool'
    chmod +x 'my app/tool'
    NODE_OPTIONS=--stack-trace-limit=33 record -- 'my app/tool' --log-level=3
    same "$output" 33
    said "Node: turned on"
    has ';\(anonymous\) tool:1;(.*;)?get size dep/index.js:1'
    kept 0 0
}

@test "a Node that a shell script starts has names, also under the ptrace engine" {
    use_strange_node
    allowed ptrace
    record --engine ptrace -- sh -c "node '$PROGRAMS/family.js' inChild; true"
    has 'inChild family.js'
    kept 0 0
}

@test "files that the user's own flags ask Node for are kept" {
    use_strange_node
    record -- node --perf-basic-prof "$PROGRAMS/family.js" inChild
    said "which is kept"
    kept 1 1
    NODE_OPTIONS=--perf-basic-prof-only-functions record -- node "$PROGRAMS/family.js" inChild
    has 'inChild family.js'
    kept 1 0
    record -- sh -c "node --prof '$PROGRAMS/family.js' inChild; true"
    kept 0 1
}

@test "V8's own sampler is not given the flag with which it can hang" {
    use_strange_node
    record -- node -p process.env.NODE_OPTIONS
    contains "$output" --interpreted-frames
    record -- node --cpu-prof -p process.env.NODE_OPTIONS
    same "$output" --perf_basic-prof
    record -- sh -c 'node --prof -p process.env.NODE_OPTIONS'
    same "$output" --perf_basic-prof-only-functions
}

@test "node --jitless still runs" {
    use_strange_node
    record -- node --jitless -p 6*7
    same "$status $output" "0 42"
}

@test "attaching to a Node without a map suggests the inspector, and does not open it" {
    use_strange_node
    start_ready node --inspect-port=0 "$PROGRAMS/service.js" 2>errors
    record -p "$PID" -d 0.2
    said "have no names, because it lacks the symbol v8dbg_TaggedSize"
    said "--engine inspector"
    same "$(cat errors)" ""
}

@test "attaching to a Node with a map uses it and keeps it" {
    use_strange_node
    start_ready node --perf-basic-prof-only-functions "$PROGRAMS/service.js" stuck
    record -p "$PID" -d 0.5
    has 'crunch service.js:5'
    kept 1 0
}
