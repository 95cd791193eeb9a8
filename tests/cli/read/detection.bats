#!/usr/bin/env bats
# What is claimed, what is refused and how it is named, and what newer and older producers write.
load ../helpers

# refused PART < INPUT
refused() {
    cat >in
    run -1 --separate-stderr flamefold fold in
    same "$output" ""
    said "$1"
}

# samples COUNT FRAME...: perf text, with frames given leaf first as "NAME (MODULE)".
samples() {
    awk -v count="$1" -v frames="$(printf '\t          4011a0 %s\\n' "${@:2}")" \
        'BEGIN { for (i = 0; i < count; i++) printf "app 7 1.%06d: 1 cycles:\n%s\n", i, frames }'
}

@test "other tools' JSON, reports and protobufs are refused" {
    refused "JSON of no known format" <"$DATA/unknown/indented-json.json"
    refused "a GHC profiling report" <"$DATA/unknown/ghc-prof.prof"
    refused "binary data of no known format" <"$DATA/unknown/other-protobuf.pb"
}

@test "a known format that has no reader is named" {
    while IFS='|' read -r name text; do
        refused "$name" < <(printf '%b' "$text")
    done <<'CASES'
pprof printed|PeriodType: cpu nanoseconds\nPeriod: 10\nSamples:\n   1   10: 1 2\n
stackprof --json|\04\010{\016:\014version\n
Prometheus|# HELP up Is it\n# TYPE up gauge\nup 1\n
CASES
}

@test "logs, tables, settings and source code are not profiles" {
    while read -r text; do
        refused "no known format" < <(printf '%b' "$text")
    done <<'CASES'
10.0.0.1 - - [10/Oct/2023:13:55:36 +0000] "GET / HTTP/1.1" 200 2326\n
INFO request was served in 12\nINFO request was served in 15\n
name;team;age\nann;sales;30\nbob;it;41\n
name\tage\nann\t30\nbob\t41\ncy\t3\n
server:\n  port: 80\n  workers: 4\nretries: 3\n
ports:\n  - a\n  - b\n  80\n
total 8\n-rw-r--r-- 1 ann ann 4096 Jan  3  2020 1\n
      5 200\n      2 404\n
4\t2023\n8\t2024\n
tmpfs              65536        0\nshm                65536        0\n
"log"\n)\nfunc main() {\n\tlog.Fatal(err)\n}\n
switch (type) {\ncase PERF_RECORD_SAMPLE:\n    break;\n}\n
CASES
    refused "no known format" <"$ROOT/src/perf/samples.c"
}

@test "the least that is a profile is still read, and --from overrides a refusal" {
    same "$(echo 'main 5' | flamefold fold)" "main 5"
    same "$(echo 'run it (app.py:3) 5' | flamefold fold)" "run it (app.py:3) 5"
    same "$(printf '  leaf\n  main\n  5\n' | flamefold fold)" "main;leaf 5"
    same "$(echo 'May 1 12:00:00;main 5' | flamefold fold)" "May 1 12:00:00;main 5"
    same "$(echo 'port: 80' | flamefold fold --from folded)" "port: 80"
}

@test "a default event that is all zero is refused with the events that have data" {
    local input=$DATA/pprof/default-type-all-zero.pb.gz
    refused "--event alloc_space" <"$input"
    between "$(flamefold fold --event alloc_space "$input" | weight)" 1 1e12
    run -0 --separate-stderr flamefold convert "$input" -o all.pb.gz
    said "is zero"
    flamefold fold --allow-empty "$input"
    run -0 --separate-stderr flamefold info "$input"
    said "--event alloc_space"
    run -1 --separate-stderr flamefold diff "$input" "$input" --fail-above 5% -o diff.pb.gz
    said "--event alloc_space"
    flamefold diff "$input" "$input" --event alloc_space
}

@test "pprof output calls bare numbers samples only if they pass for counts" {
    printf 'a 7\nb 2\n' | flamefold convert -o few.pb.gz
    contains "$(zcat few.pb.gz | tr -d '\0')" 'value=samples'
    printf 'a 2393393391\nb 1001001\n' | flamefold convert -o many.pb.gz
    contains "$(zcat many.pb.gz | tr -d '\0')" 'value=weight'
    lacks "$(zcat many.pb.gz | tr -d '\0')" samples
}

@test "drop_frames is matched against names without their arguments" {
    same "$(flamefold fold "$DATA/pprof/drop-frames-with-arguments.pb")" "main 64"
}

@test "the older cpuprofile is read by its timestamps, or else by its hit counts" {
    local input=$DATA/cpuprofile/nested-head.json
    same "$(flamefold fold "$input")" $'serve 1000000\nserve;render 2000000'
    same "$(sed 's/, "samples".*/}/; s/"id": [0-9], //g' "$input" | flamefold fold)" \
        $'serve 1000000\nserve;render 2000000'
}

@test "Rust lifetimes keep their quote, escaped or not" {
    # shellcheck disable=SC2016
    same "$(printf '  %s\n' 'app`a::Iter$LT$$u27$a$GT$::next::h0123456789abcdef+0x1' \
        "app\`b::run<&'static str>+0x2" 3 | flamefold fold)" \
        "app\`b::run<&'static str>;app\`a::Iter<'a>::next 3"
}

@test "hybrid cores are one event with a label, and naming one picks it" {
    local input=$DATA/perf/hybrid-cores.txt
    same "$(flamefold fold --event cycles "$input" | weight)" 2400020
    same "$(flamefold fold --group-by core "$input" | weight '^cpu_core;')" 2400000
    same "$(flamefold fold --event cpu_atom/cycles/P "$input")" "mill;_start 20"
}

@test "summed off-CPU samples count at the end of the recording, on any number of threads" {
    { samples 30000 'main (/app)' && cat "$DATA/perf/off-cpu-dummy-time.txt"; } | sed 's/500000\./2./' >in
    for threads in 1 4; do
        same "$(flamefold fold -j "$threads" --event offcpu-time --since 1s --until 2s in)" \
            "spin;main;nap 3000000000"
    done
}

@test "perf text gets advice on broken chains, and whole ones get none" {
    local junk='[unknown] ([unknown])' deep=()
    { samples 6 'leaf (/app)' "$junk" && samples 4 'leaf (/app)' 'main (/app)' "$junk"; } >in
    run -0 --separate-stderr flamefold fold in
    said "6 of 10 stacks (60%) are broken for lack of frame pointers, all in /app; build with"
    for _ in {1..126}; do deep+=('down (/app)'); done
    run -0 --separate-stderr flamefold fold <(samples 5 'leaf (/app)' "${deep[@]}")
    said "perf_event_max_stack"
    run -0 --separate-stderr flamefold fold <(samples 5 'leaf (/app)' "$junk" "${deep[@]:1}")
    said "for lack of frame pointers, all in /app"
    run -0 --separate-stderr flamefold fold <(samples 5 'leaf (/app)' "$junk" |
        sed 's/ *4011a0 \[/ffffffffffffffff [/')
    said "deeper than the copy of the stack"
    run -0 --separate-stderr flamefold fold <(samples 9 'work (/app)' '[unknown] (/lib/libc.so.6)')
    same "${stderr-}" ""
}

@test "Datadog's CPU samples are read" {
    same "$(flamefold fold "$DATA/jfr/datadog-samples.jfr.gz")" $'Bake.main;Bake.knead 3\nBake.main;Bake.prove 1'
}

@test "Datadog's weights are applied, and other events with stacks are named" {
    need java
    cat >Mix.java <<'JAVA'
import jdk.jfr.*;
public class Mix {
    @Name("datadog.MethodSample") static class Wall extends Event { long weight = 4; }
    @Name("datadog.ObjectSample") static class Made extends Event {
        Class<?> objectClass = String.class; long size = 24; float weight = 2.5f;
    }
    @Name("shop.Order") static class Order extends Event {}
    public static void main(String[] args) throws Exception {
        try (var recording = new Recording()) {
            recording.start();
            new Wall().commit();
            new Made().commit();
            new Order().commit();
            new Order().commit();
            recording.dump(java.nio.file.Path.of("mix.jfr"));
        }
    }
}
JAVA
    java -XX:TieredStopAtLevel=1 Mix.java
    run -0 --separate-stderr flamefold fold --event wall mix.jfr
    same "$(weight 'Mix.main ' <<<"$output")" 4
    said "warning: mix.jfr: left out events that have stacks but are of no type that is read: shop.Order (2)"
    same "$(flamefold fold --event alloc mix.jfr | weight 'Mix.main;java.lang.String ')" 60
}
