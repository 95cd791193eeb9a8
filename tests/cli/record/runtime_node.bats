#!/usr/bin/env bats
# Node's frames, read from its heap. FF_NODES lists more executables to try.
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

# churn_is_named_rightly LEAST: so many distinct chains of churn.js's frames, each with one number.
churn_is_named_rightly() {
    awk '{
        chain = ""
        for (rest = $0; match(rest, /(caller|callee|pattern|;wasm)[0-9]+/); rest = substr(rest, RSTART + RLENGTH))
            chain = chain " " substr(rest, RSTART, RLENGTH)
        if (split(chain, frames) > 1) print chain
    }' out.folded | sort -u >chains
    between "$(wc -l <chains)" "$1" 10000
    same "$(grep -vE '^ [a-z]+([0-9]+)( [;a-z]+\1)+$' chains)" ""
}

@test "a command shows JavaScript among native frames, one frame for all tiers, and is not changed" {
    need node
    record -- node "$PROGRAMS/app.js" 0.3
    same "$status" 0
    has 'node::.*;handleRequest app.js:11;(.*;)?fib app.js:2'
    has 'serialize app.js:6;.*Json'
    same "$(grep -oE '[^;]*fib [^; ]*' out.folded | sort -u)" "fib app.js:2"
    kept 0 0
    record -- node -p process.env.NODE_OPTIONS
    same "$output" undefined
}

@test "every kind of function has its name and the line where it starts" {
    need node
    for node in $(each_node); do
        record -- "$node" "$PROGRAMS/names.js"
        for name in 'Shape names.js:9;(Shape|<instance_members_initializer>) names.js:(9|10)' \
            'get area names.js:11' 'holder.inferred names.js:16' 'größe名 names.js:19' \
            'generate names.js:22' 'Builtins_ArrayForEach;\(anonymous\) names.js:32' \
            'crowded dep/x.js:13' '\(anonymous\) module.mjs:1;inModule module.mjs:1'; do
            has ";$name;burn names.js:4"
        done
        has 'node::.*;get area names.js:11'
        has 'node::.*RegExp:\^\(a\|aa\)\+b'
    done
}

@test "inlined functions have frames and their true shares, unless --no-inline is given" {
    need node
    for node in $(each_node); do
        record -F 4999 -- "$node" "$PROGRAMS/inlined.js" 1.2
        grep 'outer inlined.js:13' out.folded >outer
        between "$(share 'outer inlined.js:13;middle inlined.js:10;heavy inlined.js:2' <outer)" 68 82
        between "$(share 'outer inlined.js:13;middle inlined.js:10;light inlined.js:6' <outer)" 18 32
    done
    record --no-inline -- node "$PROGRAMS/inlined.js" 0.6
    between "$(grep 'outer inlined.js:13' out.folded | share 'middle.*heavy')" 0 40
}

@test "a baseline function whose frame is not built yet keeps its caller" {
    need node
    allowed perf
    for node in $(each_node); do
        local flags=(--no-opt)
        if "$node" --v8-options | grep -q -e '--maglev '; then flags+=(--no-maglev); fi
        record -F 4999 -- "$node" "${flags[@]}" "$PROGRAMS/calls.js" 0.5
        grep -E '(middle|inner) calls.js:[0-9]+;Builtins_BaselineOutOfLinePrologue' out.folded >entries
        between "$(share 'outer calls.js:8;middle calls.js:5;' <entries)" 80 100
    done
}

@test "where closures move and code is replaced, frames are named rightly or not at all" {
    need node
    for node in $(each_node); do
        record -F 4999 -- "$node" --expose-gc --max-semi-space-size=1 --compact-on-every-full-gc "$PROGRAMS/churn.js" 0.8
        churn_is_named_rightly 5
    done
}

@test "most frames are named even while code keeps moving" {
    need node
    allowed perf
    [[ -z ${FF_SANITIZE:-} ]] || skip "a sanitized recorder reads samples too slowly"
    # shellcheck disable=SC2317 # it is called by name
    named() {
        record -- node --expose-gc --max-semi-space-size=1 --compact-on-every-full-gc "$PROGRAMS/churn.js" 1.5 &&
            between "$(share 'unknown node' <out.folded)" 0 18
    }
    in_three_tries named
}

@test "deoptimised code does not pass its name to a successor at the same address" {
    need node
    for node in $(each_node); do
        record -F 4999 -- "$node" --expose-gc --allow-natives-syntax --always-sparkplug "$PROGRAMS/successors.js" 1.5
        churn_is_named_rightly 3
    done
}

@test "frequent deoptimisation is not taken for moves, and leaves new functions their names" {
    need node
    allowed perf
    # shellcheck disable=SC2317 # it is called by name
    named() {
        record_for 50 &&
            grep 'round deoptimised.js' out.folded >rounds &&
            between "$(share ';once[0-9]+ ' <rounds)" 10 90 &&
            between "$(share 'unknown node' <rounds)" 0 5
    }
    for node in $(each_node); do
        start_ready "$node" --allow-natives-syntax "$PROGRAMS/deoptimised.js"
        in_three_tries named
        kill "$PID"
    done
}

@test "samples that are read after the exit do not get the names of earlier code" {
    need node
    allowed perf
    start node --expose-gc --max-semi-space-size=1 --compact-on-every-full-gc "$PROGRAMS/churn.js" 20
    local node=$PID
    let_it_run "$node" 10
    start flamefold record -q -p "$node" -F 1999 -o out.folded
    let_it_run "$node" 150
    kill -STOP "$PID"
    let_it_run "$node" 15
    kill -KILL "$node"
    kill -CONT "$PID"
    wait "$PID"
    churn_is_named_rightly 1
}

@test "npm start reaches workers, forks and children" {
    need node npm
    mkdir child moved
    cp "$PROGRAMS/family.js" .
    echo '{"scripts": {"start": "node family.js"}}' >package.json
    npm_config_update_notifier=false npm_config_cache=$PWD/cache record -- npm start
    same "$status" 0
    has 'inWorker family.js'
    has 'inFork family.js'
    has 'inChild family.js'
    kept 0 0
}

@test "a running Node needs no flags, with either engine, and its debug port stays shut" {
    need node
    allowed ptrace
    for node in $(each_node); do
        start_ready "$node" "$PROGRAMS/service.js" stuck 2>errors
        for engine in auto ptrace; do
            record_for 40 --engine "$engine"
            between "$(grep -v unsampled out.folded | share 'service.js:13;crunch service.js:5')" 70 100
        done
        kill "$PID"
        same "$(cat errors)" ""
    done
}

@test "a Node is named in a cgroup" {
    need node
    need_root
    allowed cgroup
    local top
    top=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
    mkdir "$top/flamefold-node-$$" || skip "cannot make a cgroup"
    CGROUP=$top/flamefold-node-$$
    start_ready sh -c "echo \$\$ >'$CGROUP/cgroup.procs'; exec node '$PROGRAMS/service.js' stuck"
    # shellcheck disable=SC2317 # it is called by name
    named() {
        record --cgroup "$CGROUP" -d 0.4
        has 'crunch service.js:5'
    }
    eventually named
}

@test "a blocked Node shows the function that waits" {
    need node
    allowed 'wall and offcpu'
    # shellcheck disable=SC2317 # it is called by name
    named() {
        record -e wall -p "$PID" -d 0.3
        has 'wait \[eval\]:1;.*Atomics'
    }
    for node in $(each_node); do
        start_ready "$node" -e '(function wait() { console.log("ready")
            Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) })()'
        eventually named
        kill "$PID"
    done
}

@test "a Node that has copied its builtins, because its file is gone, is named" {
    need node
    cp "$(command -v node)" gone
    ./gone -v || skip "this Node does not run from another directory"
    # shellcheck disable=SC2016
    start_ready bash -c 'exec 9<gone; rm gone; exec /proc/self/fd/9 --no-opt --no-sparkplug "$0" 60' "$PROGRAMS/inlined.js"
    record_for 100
    between "$(share 'middle inlined.js:10;heavy inlined.js:2;Builtins_' <out.folded)" 40 90
}

@test "--jitless code is named" {
    need node
    record -- node --jitless "$PROGRAMS/inlined.js" 0.3
    has 'outer inlined.js:13;middle inlined.js:10;heavy inlined.js:2'
}

@test "WebAssembly functions have the names of the name section or of their exports, in a running Node" {
    need node
    for node in $(each_node); do
        start_ready "$node" "$PROGRAMS/wasm.js"
        record_for 40
        kill "$PID"
        local caller='host wasm.js:21;(.*;)?run'
        has "$caller;wasm-function\[2\] "
        has "$caller;zählen "
        has "$caller;(.*;)?back wasm.js:16"
        between "$(grep 'host wasm.js' out.folded | share 'unknown node|\[WebAssembly\]')" 0 10
    done
}

@test "the start of a command is named" {
    need node
    allowed perf
    echo 'for (const name of require("module").builtinModules) if (!name.includes("_")) require(name)' >start.js
    # shellcheck disable=SC2317 # it is called by name
    named() {
        record -F 1999 -- node --no-warnings start.js &&
            between "$(share 'unknown node' <out.folded)" 0 8
    }
    in_three_tries named
}
