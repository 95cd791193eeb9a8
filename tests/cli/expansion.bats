#!/usr/bin/env bats
# Small inputs that stand for huge outputs, and names that could harm what shows them.
load helpers

# chain N: a .cpuprofile whose one stack is N deep, with a sample at each depth.
chain() {
    awk -v n="$1" 'BEGIN {
        printf "{\"nodes\":["
        for (i = 1; i <= n; i++)
            printf "%s{\"id\":%d,\"callFrame\":{\"functionName\":\"f%d\",\"url\":\"\"},\"children\":[%s]}",
                (i > 1 ? "," : ""), i, i, (i < n ? i + 1 : "")
        printf "],\"startTime\":0,\"endTime\":%d,\"samples\":[1", n + 1
        for (i = 2; i <= n; i++) printf ",%d", i
        printf "],\"timeDeltas\":[1"
        for (i = 2; i <= n; i++) printf ",1"
        print "]}" }'
}

@test "a deep stack with a large count is refused as perf script, and fine as JFR" {
    printf '%s 1999999\nother 1\n' "$(seq -s ';' -f f%g 5000)" >deep.folded
    run --separate-stderr timeout 20 flamefold convert deep.folded -o out.perf
    same "$status" 1
    said 'perf-script output would take'
    [[ ! -e out.perf ]]
    flamefold convert deep.folded -o out.jfr
}

@test "a long chain is refused by whatever spells out each stack, and drawn by the rest" {
    chain 20000 >chain.cpuprofile
    for format in pprof jfr speedscope perf-script folded; do
        run --separate-stderr timeout 20 flamefold convert chain.cpuprofile --to $format -o out
        same "$status" 1
        said "$format output would spell out 200 million frames"
    done
    run --separate-stderr timeout 20 flamefold render --reverse chain.cpuprofile -o out.svg
    said '--reverse would spell out'
    chain 4000 >shorter.cpuprofile
    run --separate-stderr timeout 20 flamefold render --reverse shorter.cpuprofile -o out.svg
    said '--reverse would make over'
    timeout 60 flamefold convert chain.cpuprofile -o out.svg -o out.html -o out.csv -o out.dot
    flamefold convert chain.cpuprofile --max-depth 50 -o out.pb.gz
}

@test "a run of combining marks does not hang PNG or PDF" {
    [[ -e $FF_BUILD/modules/cairo.so ]] || skip "the cairo module is not built"
    awk 'BEGIN { printf "main;a"; for (i = 0; i < 100000; i++) printf "\314\201"; print " 1" }' >marks
    timeout 30 flamefold render marks -o out.png -o out.pdf
}

@test "no text output sends a name's escape bytes to a terminal, and a pipe gets them exactly" {
    need script
    printf 'main;a\033]0xyz\007\302\233b 1\n' >in.folded
    for format in folded perf-script speedscope text json csv markdown dot svg; do
        script -qec "flamefold convert -q in.folded --to $format" /dev/null </dev/null >shown
        contains "$(<shown)" ']0xyz'
        run ! env LC_ALL=C grep -q $'\033]\\|\007\\|\302\233' shown
    done
    flamefold convert in.folded --to folded | cmp - in.folded
    run script -qec "flamefold convert in.folded --to pprof -o /dev/stdout" /dev/null </dev/null
    contains "$output" 'this output is binary'
}

@test "pprof holds only valid UTF-8, and gives other names back whole" {
    need python3
    printf 'caf\351;\357\277\275e9;\357\277\275;\377\303 2\n' >in.folded
    flamefold convert in.folded -o out.pb.gz
    python3 "$ROOT/tests/programs/pyroscope_mock.py" out.pb.gz
    flamefold convert -q out.pb.gz --to folded | cmp - in.folded
}

@test "output for Pyroscope fits its limits and keeps the total and the large frames" {
    need python3
    { seq -f 'main;small;f%g 1' 20000 && echo 'main;large 5000'; } >in.folded
    flamefold convert in.folded -o plain.pb.gz
    run ! python3 "$ROOT/tests/programs/pyroscope_mock.py" plain.pb.gz
    contains "$output" 'too many samples'
    flamefold convert in.folded --to pyroscope -o out.pb.gz
    python3 "$ROOT/tests/programs/pyroscope_mock.py" out.pb.gz
    same "$(flamefold convert out.pb.gz --to folded)" $'main;large 5000\nmain;small 20000'
}
