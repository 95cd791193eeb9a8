# The Firefox Profiler's JSON. SPEEDSCOPE_TREE and FIREFOX_PROFILER_TREE name checkouts of those
# projects. FIREFOX_PROFILER_LOADER names a module, built from the second, that exports
# unserializeProfileOfArbitraryFormat() of src/profile-logic/process-profile.ts.
load ../helpers

PROFILES=$DATA/firefox

need_loader() {
    need node
    [[ -f ${FIREFOX_PROFILER_LOADER-} ]] || skip "FIREFOX_PROFILER_LOADER is not set"
}

# loaded PROFILE [--as-read]
loaded() {
    node "$ROOT/tests/programs/firefox_stacks.js" "$FIREFOX_PROFILER_LOADER" "$@" | flamefold fold --from folded
}

@test "the Gecko form: symbols, scripts, labels, addresses and child processes" {
    run -0 --separate-stderr flamefold fold "$PROFILES/gecko.json"
    same "$output" "(root) 2000000
Load http://localhost:8000 2000000
[no stack] 2000000
ns::Run;[libgone.so] 2000000
ns::Run;draw;(anonymous app.js:40) 4000000"
    said "found no names for addresses in /nowhere/libgone.so"
    same "$(flamefold fold --event cpu "$PROFILES/gecko.json" | weight)" 2000
    contains "$(flamefold fold --addrs --keep-arguments "$PROFILES/gecko.json")" "ns::Run(int);[libgone.so <234>]"
    contains "$(flamefold fold --lines "$PROFILES/gecko.json")" "draw:app.js:14"
    lacks "$(flamefold fold --addrs --keep-arguments --symfs . "$PROFILES/gecko.json" 2>&1)" "does nothing"
    same "$(flamefold fold --since 1s --tid "$PROFILES/gecko.json")" "Worker-20/21;Load http://localhost:8000 2000000"
}

@test "the processed form: weights, kinds, allocations and shared tables" {
    same "$(flamefold fold --weight samples --kernel --tid "$PROFILES/processed.json")" $'app-7/7;main;[app] 3\napp-7/7;main;schedule_[k] 4'
    same "$(flamefold fold "$PROFILES/processed.json" | weight)" 3500000
    same "$(flamefold fold --event alloc_space "$PROFILES/processed.json")" "main 4096"
    run -0 --separate-stderr flamefold fold "$PROFILES/shared.json"
    same "$output" $'outer 2000000\nouter;inner 300000'
    said "left out 1 sample of negative weight"
}

@test "tables that contradict each other, and a file that is cut off, are refused" {
    while IFS='|' read -r edit message; do
        run -1 --separate-stderr flamefold fold < <(sed "$edit" "$PROFILES/processed.json")
        said "$message"
    done <<'CASES'
s/"prefix": \[null/"prefix": [1/|among its own callers
s/"stack": \[1, 2/"stack": [1, 9/|a stack is named that is not there
s/"frame": \[0/"frame": [3/|a frame that is not there
s/"func": \[0/"func": [3/|a function that is not there
s/"name": \[0/"name": [50/|a string that is not there
$d|cut off
CASES
}

@test "an address is named from the build that ran, however that is linked and identified" {
    need cc nm readelf
    echo 'int work(int n) { return n * 3; } int main(int n, char **v) { return work(n); }' >app.c
    for link in -pie -no-pie; do
        cc -g -fPIE $link -Wl,--build-id -o app app.c
        id=$(readelf -n app | awk '/Build ID/ { print $3 }')
        guid=${id:6:2}${id:4:2}${id:2:2}${id:0:2}${id:10:2}${id:8:2}${id:14:2}${id:12:2}${id:16:16}
        address=$((0x$(nm app | awk '$3 == "work" { print $1 }') - $(readelf -lW app | awk '$1 == "LOAD" { print $3; exit }')))
        sed "s|/nowhere/app|$PWD/app|; s/16, 32/16, $address/" "$PROFILES/processed.json" >other.json
        contains "$(flamefold fold other.json)" "main;[app] "
        contains "$(sed "s/\"codeId\": null/\"codeId\": \"$id\"/" other.json | flamefold fold)" "main;work "
        contains "$(sed "s/00112233[0-9A-F]*/${guid^^}0/" other.json | flamefold fold)" "main;work "
    done
}

# bats test_tags=full
@test "samply's conversion of a recording has the recording's stacks" {
    need samply perf cc
    echo 'volatile long v; void work(void) { for (long i = 0; i < 100000000; i++) v += i; } int main(void) { work(); }' >app.c
    cc -g -fno-omit-frame-pointer -o app app.c
    perf record -q -e cpu-clock:u -g -o perf.data ./app || skip "perf cannot record"
    samply import --save-only -o samply.json.gz perf.data
    count=$(flamefold fold --weight samples perf.data | weight 'main;work ')
    between "$count" 10 1000000
    same "$(flamefold fold --weight samples samply.json.gz | weight 'main;work ')" "$count"
}

# bats test_tags=full
@test "other projects' sample files have the stacks that the profiler's loader finds" {
    need_loader
    [[ -d ${SPEEDSCOPE_TREE-} && -d ${FIREFOX_PROFILER_TREE-} ]] || skip "SPEEDSCOPE_TREE and FIREFOX_PROFILER_TREE are not set"
    for file in "$SPEEDSCOPE_TREE"/sample/profiles/Firefox/*/*.json \
        "$FIREFOX_PROFILER_TREE"/src/test/fixtures/upgrades/{processed-,argument-}*.json; do
        # The loader takes "AutoEntryScript" off the labels of old files.
        flamefold fold --weight samples --keep-arguments "$file" |
            sed -E 's/(^|;)\(anonymous [^;]*\)/\1(anonymous)/g; s/AutoEntryScript //g' |
            flamefold fold --from folded | diff <(loaded "$file" --as-read) -
    done
    # The loader refuses these, whose libraries have no offset.
    for file in "$FIREFOX_PROFILER_TREE"/src/test/fixtures/upgrades/gecko-*.json; do
        same "$(flamefold fold --weight samples "$file" | weight)" 21
    done
}

@test "what we write reads back with its stacks, threads, lines, times and event" {
    for input in "$DATA"/chrome-trace/*.json "$PROFILES"/*.json; do
        flamefold convert "$input" -o out.firefox.json
        for options in "" "--tid --lines --all" "--since 20us"; do
            # shellcheck disable=SC2086
            same "$(flamefold fold --allow-empty $options out.firefox.json)" "$(flamefold fold --allow-empty $options "$input")"
        done
    done
    printf 'a;"b" 0.25\na;0x10 7\n(root);c(int) 1\n' >in.folded
    same "$(flamefold convert in.folded --to firefox | flamefold fold)" "$(flamefold fold in.folded)"
}

@test "weights are written as samples, milliseconds or bytes, and pauses as empty samples" {
    need jq
    samples() { flamefold convert "$@" --to firefox | jq -c '[.meta.interval, (.threads[0].samples | .weightType, .weight)]'; }
    same "$(samples "$PROFILES/processed.json")" '[0.5,"samples",[1,4,2]]'
    same "$(samples "$PROFILES/processed.json" --event alloc_space)" '[1,"bytes",[4096]]'
    same "$(samples <(echo '[{"ph":"X","name":"a","ts":0,"dur":5},{"ph":"X","name":"a","ts":8,"dur":1}]'))" '[1,"tracing-ms",[0.005,0,0.001]]'
}

# bats test_tags=full
@test "the profiler's loader finds our stacks in what we write" {
    need_loader
    for input in "$DATA"/chrome-trace/*.json "$DATA"/cpuprofile/*.cpuprofile "$DATA"/heapprofile/*.heapprofile; do
        flamefold convert "$input" -o out.firefox.json
        weight=period
        ! grep -q '"counted":true' out.firefox.json || weight=samples
        same "$(loaded out.firefox.json)" "$(flamefold fold --weight $weight "$input")"
    done
}
