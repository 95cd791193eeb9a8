#!/usr/bin/env bats
# record --async. FF_NODES lists more executables to try.
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

@test "callbacks of timers, files, sockets and promises stand under the route that caused them" {
    need node
    for node in $(each_node); do
        record --async -F 999 -- "$node" "$PROGRAMS/routes.js" 4
        same "$status" 0
        grep 'work routes.js' out.folded >work
        between "$(share routeA <work)" 70 80
        between "$(share routeB <work)" 20 30
        same "$(grep -c 'routeA.*routeB\|routeB.*routeA' work)" 0
        has 'routeA [^;]*;both [^;]*;afterAwait routes.js:12;\[async\];afterAwait routes.js:12;work '
        has 'throughCallbacks [^;]*;setTimeout [^;]*;\[async\];onTimer [^;]*;stat [^;]*;\[async\];onStat .*;\[async\];onData [^;]*;\[async\];onThen [^;]*;work '
        same "$(grep routeA work | cut -d';' -f1 | sort -u | wc -l) threads" "2 threads"
        kept 0 0
    done
}

@test "the ptrace engine joins callers too" {
    need node
    allowed ptrace
    record --async --engine ptrace -F 999 -- node "$PROGRAMS/routes.js" 0.8
    has 'routeA .*\[async\].*;work '
    has 'routeB .*\[async\].*;work '
}

@test "a repeat is folded, a long chain is cut in its middle, and the program is undisturbed" {
    need node
    NODE_OPTIONS=--title=kept record --async -- node "$PROGRAMS/chains.js"
    same "$status $output" "3 mine 0"
    has '^kept'
    local turn='again chains.js:7;setImmediate [^;]*;\[async\]'
    has "^[^;]*;\(anonymous\) chains.js:1;$turn;$turn;again chains.js:7;burn "
    has 'chains.js:1;stat [^;]*;\[async\];early [^;]*;burn '
    has ';step1 [^[]*\[async\];\[callers left out\];step24 .*;step30 [^[]*\[async\];burn '
}

@test "a Node that starts after the recorder has gone runs without hooks" {
    need node
    record --async -- sh -c 'env >environment'
    run env "$(grep ^NODE_OPTIONS environment)" "$(grep ^FLAMEFOLD_ASYNC environment)" node -p 'Promise.resolve(1)'
    same "$output" "Promise { 1 }"
}

@test "--async says when it can do nothing" {
    need node
    record --async -p $$ -d 0.1
    same "$status" 2
    said "needs a command"
    record --async -e alloc -- true
    same "$status" 2
    record --async -- true
    said "the command ran none"
    record --async -- node --no-addons -p 42
    same "$output" 42
    said "--async has no effect on this Node"
}
