#!/usr/bin/env bats
# The diff command: two-column text, what counts as noise, and the gate.
load ../helpers

setup() {
    common_setup
    printf '%s\n' 'main;parse;lex 1000' 'main;idle 3000' 'main;old 400' >before
    printf '%s\n' 'main;parse;lex 2000' 'main;idle 3000' 'main;fresh 100' >after
}

# verdict ARGUMENT...: how the samples were counted, their period, and the regressions found.
verdict() {
    flamefold diff --to json "$@" |
        jq -r '[.noise.counts, .noise.period, (.regressions[] | .function)] | map(tostring) | join(" ")'
}

# runs SIDE WEIGHT...: one file for each weight of "work", added to the array `sides`.
runs() {
    local side=$1 weight
    for weight in "${@:2}"; do
        printf 'main;work %s\nmain;steady 5001\nmain;other 3001\n' "$weight" >"$side.$weight"
        sides+=("--$side" "$side.$weight")
    done
}

# perf_script FUNCTION PERIOD SECOND...: one sample at each time.
perf_script() {
    local time
    for time in "${@:3}"; do
        printf 'app 7 %s: %s cycles:\n\t4005d0 %s+0x1 (/bin/app)\n\n' "$time" "$2" "$1"
    done
}

@test "each stack is printed once, sorted, with both counts" {
    same "$(flamefold diff before - <after)" "main;fresh 0 100
main;idle 3000 3000
main;old 400 0
main;parse;lex 1000 2000"
}

@test "-n scales the before counts and rounds them down" {
    same "$(flamefold diff -n before after)" "main;fresh 0 100
main;idle 3477 3000
main;old 463 0
main;parse;lex 1159 2000"
}

@test "-n keeps fractions, and says when rounding empties a stack" {
    printf 'a 0.5\nb 1.5\n' >fractions
    printf 'a 1\n' >one
    same "$(flamefold diff -n fractions one)" $'a 0.25 1\nb 0.75 0'
    run -0 --separate-stderr flamefold diff -n before one
    said "rounded the before count of 3 stacks down to 0"
}

@test "-s joins stacks that differ only in addresses" {
    printf 'f;0x1a 1\nf;0x2b 2\n' >a
    printf 'f;0xff 5\n' >b
    same "$(flamefold diff -s a b)" 'f;0x... 3 5'
}

@test "runs are added up, and scaled where one side has more of them" {
    same "$(flamefold diff --before before --before before --after after -I idle)" 'main;idle 3000 3000'
    same "$(flamefold diff --before before --after after --after after -I lex)" 'main;parse;lex 2000 4000'
}

@test "--before and --after take all the files that a shell pattern gives" {
    cp before a1 && cp before a2 && cp after b1 && cp after b2 && cp after b3
    same "$(flamefold diff --before a? --after=b1 b2 - -I lex <b3)" 'main;parse;lex 3000 6000'
}

@test "two-column text gives the same report as its two files" {
    need jq
    same "$(flamefold diff before after | flamefold top --to json | jq .regressions)" \
        "$(flamefold diff before after --to json | jq .regressions)"
}

@test "the sides may be in different formats, but not in different units" {
    perf_script work 1000 1.0 2.0 >cycles.txt
    printf 'app;work 500\n' | gzip >folded.gz
    same "$(flamefold diff cycles.txt folded.gz)" 'app;work 2000 500'
    sed 's/cycles/cpu-clock/' cycles.txt >clock.txt
    run -1 --separate-stderr flamefold diff --before folded.gz --before cycles.txt --after clock.txt
    said "cycles.txt counts cycles but clock.txt counts nanoseconds"
    run -0 --separate-stderr flamefold diff cycles.txt <(echo 'app;work 2')
    said "are of another size"
}

@test "--since counts from the start of each run" {
    { perf_script early 1 10.0 && perf_script late 1 12.0; } >a
    { perf_script early 1 500.0 && perf_script late 1 502.0 503.0; } >b
    same "$(flamefold diff a b --since 1s)" 'app;late 1 2'
}

@test "wrong arguments are refused before anything is read" {
    run -2 --separate-stderr flamefold diff before
    said "name two profiles"
    run -2 --separate-stderr flamefold diff --before before -n extra --after after
    said "extra is on neither side"
    run -2 --separate-stderr flamefold diff - -
    said "only one run can come from standard input"
    run -2 --separate-stderr flamefold diff missing after --counts many
    said "--counts takes"
    run -2 --separate-stderr flamefold diff missing after --confidence 0.95
    said "--confidence is a percentage"
}

@test "a diff is not taken for a profile" {
    flamefold diff before after -o both.folded
    run -1 --separate-stderr flamefold diff both.folded after
    said "both.folded is a diff already"
}

@test "a few samples are noise, also when each weighs a period" {
    need jq
    printf 'main;a 2\nmain;b 41\n' >a
    printf 'main;a 5\nmain;b 40\n' >b
    same "$(verdict a b)" 'assumed 1'
    awk '{ print $1, $2 * 10101010 }' a >a.periods
    awk '{ print $1, $2 * 10101010 }' b >b.periods
    same "$(verdict a.periods b.periods)" 'assumed 10101010'
    same "$(verdict a.periods b.periods --counts samples)" 'stated 1 a'
}

@test "filters do not change what the numbers are taken to be" {
    need jq
    printf 'main;a 101\nmain;b 912345677\n' >a
    printf 'main;a 901\nmain;b 912345677\n' >b
    same "$(verdict a b --focus '^a$')" 'unknown null a'
}

@test "nothing is claimed of uneven periods, bytes or fractions" {
    local numbers
    for numbers in '31415927 27182818 61803399' '4096 8192 65536' '100.5 200 900'; do
        read -r first second third <<<"$numbers"
        printf 'a %s\nb %s\n' "$first" "$second" >a
        printf 'a %s\nb %s\n' "$third" "$second" >b
        run -0 flamefold diff a b --to text
        contains "$output" "The number of samples is not known"
        lacks "$output" "Regressions"
        lacks "$output" "% confidence"
    done
}

@test "recorded counts are used, not the periods" {
    need jq
    perf_script work 1234567 1.0 2.0 >a
    perf_script work 1234568 1.0 2.0 3.0 4.0 5.0 6.0 >b
    same "$(verdict a b)" 'recorded null'
}

@test "a longer recording is a regression only until it is normalised" {
    need jq
    awk '{ print $1, $2 * 3 }' before >longer
    same "$(verdict before longer)" 'assumed 1 main'
    same "$(verdict before longer -n)" 'assumed 1'
}

@test "a change within the spread between runs is noise" {
    need jq
    sides=()
    runs before 1000 4000 2500
    runs after 5000 2000 4400
    same "$(verdict "${sides[@]}")" 'assumed 1'
    same "$(verdict before.2500 after.4400)" 'assumed 1 work'
}

@test "steady runs show a change even without counts" {
    need jq
    sides=()
    runs before 2500 2510 2490
    runs after 3800 3790 3815
    same "$(verdict "${sides[@]}" --counts weights)" 'unknown null work'
    run -3 flamefold diff "${sides[@]}" --fail-above 5%
}

@test "the gate exits 3, names the function, and still writes the outputs" {
    run -3 --separate-stderr flamefold diff before after --fail-above 20% -o report.md
    said "regression: lex grew by 22.73% of the before total"
    contains "$(<report.md)" "**Gate failed:** \`lex\`"
    run -0 flamefold diff before after --fail-above 23% --to text
    contains "$output" "Gate passed"
}

@test "the gate ignores noise and improvements" {
    printf 'main;a 2\nmain;b 11\n' >a
    printf 'main;a 8\nmain;b 11\n' >b
    run -0 flamefold diff a b --fail-above 5%
    run -0 flamefold diff after before --fail-above 10%
}

@test "the gate adds up the callees of one function" {
    printf '%s\n' 'main;load;a 1000' 'main;load;b 100' 'main;load;c 900' 'main;rest 8000' >a
    printf '%s\n' 'main;load;a 1400' 'main;load;b 500' 'main;load;c 900' 'main;rest 8000' >b
    run -3 --separate-stderr flamefold diff a b --fail-above 5%
    said "regression: load grew by 8.00%"
}

@test "without counts the gate goes by size and says so" {
    run -3 --separate-stderr flamefold diff before after --counts weights --fail-above 5%
    said "the gate goes by size alone"
}

@test "a closed pipe does not hide a regression" {
    seq -f 'main;filler_with_a_long_name_%g 1' 20000 | tee -a before >>after
    run -3 bash -c 'set -o pipefail; flamefold diff before after --fail-above 1% | head -n 1'
}

@test "every output is the same on any number of threads" {
    local side format
    for side in 1 2; do
        awk -v side=$side 'BEGIN { srand(side); for (i = 0; i < 40000; i++)
            printf "main;module_%d;function_%d;helper_%d %.3f\n", rand() * 9, rand() * 40, rand() * 30, rand() * side }' >$side
    done
    for format in folded json svg dot; do
        same "$(flamefold diff -j 1 -n --counts 0.01 1 2 --to $format | cksum)" \
            "$(flamefold diff -j 4 -n --counts 0.01 1 2 --to $format | cksum)"
    done
}

@test "pprof output carries the scaling of -n and the names of the sides" {
    flamefold diff -n --before before --before before --after after -o diff.pb.gz
    same "$(flamefold fold diff.pb.gz -I lex)" 'main;parse;lex 1159 2000'
    contains "$(flamefold top diff.pb.gz)" 'After:   after,'
}
