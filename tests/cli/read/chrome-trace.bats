# Chrome's trace events. SPEEDSCOPE_TREE and FIREFOX_PROFILER_TREE name checkouts of those projects,
# whose sample files are then read too.
load ../helpers

TRACES=$DATA/chrome-trace

# events "PHASE NAME TS [DUR]"...: a trace of one thread, without its closing bracket.
events() {
    printf '%s\n' "$@" | awk 'BEGIN { print "[" } {
        printf "{\"pid\":1,\"tid\":1,\"ph\":\"%s\",\"name\":\"%s\",\"ts\":%s%s},\n", $1, $2, $3, (NF > 3 ? ",\"dur\":" $4 : "") }'
}

folds_to() {
    run -0 --separate-stderr flamefold fold < <(events "${@:2}")
    same "$(paste -sd '|' <<<"$output")" "$1"
}

# as_folded_plainly time|cpu TRACE
as_folded_plainly() {
    python3 "$ROOT/tests/programs/trace_stacks.py" "$1" "$2" | flamefold fold --from folded >expected
    local weight=period
    [[ $1 == time ]] || weight=samples
    flamefold fold --event "$1" --weight $weight "$2" | sed -E 's/(^|;)\(anonymous [^;]*\)/\1(anonymous)/g' |
        flamefold fold --from folded | diff expected -
}

@test "complete, begin and end events nest by time, whatever their order" {
    same "$(flamefold fold --event time "$TRACES/events.json")" "build 49500
build;emit 20000
build;parse: café 30500
kernel 40000"
    same "$(flamefold fold --event time --label thread=main --label process=builder "$TRACES/events.json" | weight)" 100000
    same "$(flamefold fold --event time --label 'thread=stream 7' "$TRACES/events.json")" "kernel 40000"
    contains "$(flamefold fold --tid "$TRACES/events.json")" "main-1/2;build;emit 20000"
}

@test "asynchronous events nest by id, as an event of their own" {
    same "$(flamefold fold --event async "$TRACES/events.json")" $'fetch 65000\nfetch;dns 5000'
}

@test "profile chunks are put in order, belong to the sampled thread, and are the default" {
    same "$(flamefold fold --label tid=2 "$TRACES/chunks.json")" $'main 600000\nmain;leaf 200000'
    same "$(flamefold fold --weight samples "$TRACES/chunks.json")" $'main 3\nmain;leaf 1'
    same "$(flamefold fold --event time "$TRACES/chunks.json")" "RunTask 900000"
    same "$(flamefold fold "$TRACES/samples.json")" $'main 10000\nmain;leaf 50000'
}

@test "of equal events, the caller is the one that the producer's order implies" {
    folds_to "a 6000|a;b;c 4000" "X a 0 10" "X b 1 4" "X c 1 4"
    folds_to "a 6000|a;b;c 4000" "X c 1 4" "X b 1 4" "X a 0 10"
    folds_to "a;b 1000" "B a 1" "B b 1" "E a 2" "E b 2"
    folds_to "a 3000" "B a 0" "E z 2" "B z 2" "E a 3"
    same "${stderr-unset}" ""
}

@test "events that do not pair or nest keep their time, and are counted" {
    folds_to "a 5000|a;b 5000|b 5000" "X a 0 10" "X b 5 10"
    said "1 event outlasting a caller"
    folds_to "a 2000|a;b 3000" "B a 0" "X b 2 3"
    said "1 event with no end"
    folds_to "a 4000" "B a 0" "E lost 2" "E a 4"
    said "1 event with an end but no beginning"
    folds_to "a 4000" "B a 0" "E done 4"
    folds_to "a 50000|a;b 50000|c 100000" "X a 0 100" "X b 50 51" "X c 99 101"
    folds_to "a 7000" "X a -5 7"
    same "${stderr-unset}" ""
}

@test "a trace that breaks off is read up to there, and a damaged one is refused" {
    head -c 420 "$TRACES/events.json" >cut.json
    run -0 --separate-stderr flamefold fold cut.json
    same "$(weight <<<"$output")" 100000
    said "the trace is cut off"
    run -1 flamefold fold --strict cut.json
    awk 'BEGIN { print "["; for (i = 0; i < 9000; i++) print "{\"ph\":\"X\",\"ts\":" i ",\"dur\":1},"; print "{\"ph\" 1}]" }' >bad.json
    run -1 --separate-stderr flamefold fold bad.json
    said "line 9002,"
    run -1 --separate-stderr flamefold fold < <(events "X a 1e17 1")
    said "limit"
}

@test "a long event spreads over the heatmap, and --since cuts it" {
    events "X a 0 2000000" "X b 500000 1000000" >long.json
    same "$(flamefold fold --since 1s --until 1.75s long.json)" $'a 250000000\na;b 500000000'
    contains "$(flamefold render --view heatmap long.json)" "1.25s to 1.255s: 5 ms"
}

@test "threads of two processes have a lane each, even with one id" {
    { events "X a 0 10"; events "X b 0 10" | sed '1d; s/"pid":1/"pid":2/'; } >two.json
    contains "$(flamefold render --flamechart two.json)" "2 threads over"
}

@test "values larger than the window, a banner, a BOM and CRLF change nothing" {
    long=$(printf '%0300000d' 0)
    printf '\xef\xbb\xbf# saved\r\n{"traceEvents":[\r\n{"ph":"X","name":"a","args":{"x":"%s"},"ts":1,"dur":2}],"log":"%s\\""}\r\n' "$long" "$long" >big.json
    same "$(flamefold fold --strict big.json)" "a 2000"
}

@test "many batches of shuffled events fold as they do in memory" {
    need python3
    awk -v megabytes=12 -v total=total -f "$ROOT/tests/bench/programs/trace.awk" >trace.json
    as_folded_plainly time trace.json
    same "$(weight <expected)" "$(<total)"
    { echo '['; grep '"ts"' trace.json | shuf --random-source=trace.json; } | flamefold fold | weight | diff - total
}

# bats test_tags=full
@test "clang's trace adds up to its own total, without the summaries" {
    need clang++ python3 jq
    printf '#include <map>\nint main() { return std::map<int, int>()[1]; }\n' >a.cc
    clang++ -ftime-trace -c a.cc
    flamefold fold --event time a.json >a.folded
    lacks "$(<a.folded)" "Total "
    contains "$(<a.folded)" "InstantiateFunction: std::map<int, int>::operator[]"
    same "$(weight '^ExecuteCompiler' <a.folded)" "$(jq '.traceEvents[] | select(.name == "ExecuteCompiler").dur' a.json)000"
}

@test "Node's trace" {
    need node python3
    node --trace-event-categories node.fs.sync -e 'for (let i = 0; i < 50; i++) fs.statSync("/")'
    as_folded_plainly time node_trace.1.log
    contains "$(<expected)" "fs.sync.stat "
}

# bats test_tags=full
@test "the CPU profiles in other projects' sample traces" {
    [[ -d ${SPEEDSCOPE_TREE-} && -d ${FIREFOX_PROFILER_TREE-} ]] || skip "SPEEDSCOPE_TREE and FIREFOX_PROFILER_TREE are not set"
    for trace in "$SPEEDSCOPE_TREE"/sample/profiles/Chrome/*/*.json \
        "$FIREFOX_PROFILER_TREE"/src/test/fixtures/upgrades/{test.chrome*,chrome-trace-*}; do
        as_folded_plainly cpu "$trace"
    done
    for trace in "$SPEEDSCOPE_TREE"/sample/profiles/trace-event/*.json; do
        flamefold fold "$trace" >/dev/null
    done
}
