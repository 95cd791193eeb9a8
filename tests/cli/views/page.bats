#!/usr/bin/env bats
# A picture fits a page: cuts, bands, brief threads, and what is highlighted or waiting.

load ../helpers
load ../svg

setup() {
    common_setup
    need xmllint
}

texts() {
    xmllint --xpath "//*[name()='text']/text()" out.svg
}

height() {
    value '/*/@height'
}

# frames PREFIX COUNT
frames() {
    seq -s';' -f "$1%g" "$2"
}

reads_back_as() {
    same "$(flamefold fold out.svg 2>/dev/null)" "$(flamefold fold "$1")"
}

# sample THREAD TID TIME LEAF [EVENT]
sample() {
    printf '%s %d %s: 10000000 %s:\n\t1 %s+0x1 (/bin/app)\n\t2 main+0x1 (/bin/app)\n\n' \
        "$1" "$2" "$3" "${5:-cpu-clock}" "$4"
}

@test "a thin tower is cut and marked, and the SVG keeps it" {
    printf '%s\n' 'main;work 999' "main;$(frames deep 500) 1" >in
    for option in --inverted --flamechart --sort=name; do
        draw in "$option"
        between "$(height)" 100 300
        same "$(of deep400 @display) $(of work @display)" 'none '
        contains "$(value "//*[@class='cuts']/@d")" M
        contains "$(texts)" 'up to 501 frames deep'
    done
    reads_back_as in
}

@test "--full-height and the drop-in script draw everything" {
    printf '%s\n' 'main;work 999' "main;$(frames deep 500) 1" >in
    draw in --full-height
    between "$(height)" 9036 9200
    flamefold compat flamegraph.pl in >out.svg
    between "$(height)" 8032 8200
    same "$(value "count(//*[@display])")" 0
}

@test "start-up frames and recursion become bands, and the hot leaves stay in sight" {
    recursion=$(yes 'eval;apply' | head -100 | paste -sd';')
    printf '%s\n' "app;$(frames boot 40);run;$recursion;hot 60" "app;$(frames boot 40);run;other 40" >in
    draw in
    between "$(height)" 100 700
    contains "$(texts)" '40 start-up frames: boot1 → boot40'
    contains "$(texts)" ' recursive frames: eval → apply'
    same "$(of hot @display)$(of other @display)$(of run @display) $(of hot @data-w)" ' 60'
    reads_back_as in
}

@test "labelled frames are not gathered while they fit" {
    echo "$(frames step 50) 1" >in
    draw in
    same "$(value "count(//*[@display])")" 0
}

@test "trees of any shape fit, as graphs, charts and diffs, and lose no weight" {
    for seed in 1 2 3 4; do
        awk -v seed="$seed" 'BEGIN {
            srand(seed)
            for (line = 0; line < 30; line++) {
                for (depth = int(depth * (1 - rand() / seed / 2)); depth < 400 * rand() + 100; depth++)
                    frame[depth] = "f" int(rand() * 10 ^ seed)
                for (i = 0; i < depth; i++) printf "%s%s", i ? ";" : "", frame[i]
                print "", 1 + int(rand() * 50)
            }
        }' >"in$seed"
        draw "in$seed" --flamechart
        between "$(height)" 100 1400
        draw "in$seed" --highlight f1 --subtitle 'a line more'
        between "$(height)" 100 1400
        reads_back_as "in$seed"
    done
    flamefold diff in1 in4 -o out.svg
    between "$(height)" 100 1400
    flamefold diff in1 in4 --layout side-by-side -o out.svg
    between "$(height)" 100 1400
}

@test "brief processes get a row each, named by their command lines" {
    for pid in {1..30}; do
        sample cc "$pid" "$((pid + 10)).000" lex | flamefold convert -o "$pid.pb.gz" \
            --set-label "pid=$pid" --set-label "command=/usr/bin/cc -c unit$pid.c"
    done
    draw ./*.pb.gz --flamechart
    between "$(height)" 540 750
    same "$(value "count(//*[@class='panel'][@data-rows=1])")" 30
    contains "$(texts)" 'cc -c unit17.c · 10 ms'
}

@test "a chart of more threads than rows fits, and keeps them all in the SVG" {
    for step in 0.01 0; do
        awk -v step="$step" 'BEGIN { for (tid = 1; tid <= 600; tid++)
            printf "cc %d %.3f: 10000000 cpu-clock:\n\t1 lex+0x1 (/bin/cc)\n\n", tid, 5 + tid * step }' >in
        draw in --flamechart
        between "$(height)" 100 1400
        same "$(value "count(//*[@class='panel'])")" 600
    done
    contains "$(texts)" 'are not drawn'
}

@test "waits that came in a burst fill the time before it" {
    { sample early 2 5.000 lex offcpu-time; for _ in 1 2 3 4; do sample app 1 5.040 poll offcpu-time; done; } >in
    draw in --flamechart
    same "$(of poll @data-x) $(of poll @data-w)" '10000000 40000000'
}

@test "a process that calls exec stays in one lane" {
    { sample sh 7 5.000 fork; sample cc 7 5.010 lex; } | draw --flamechart
    same "$(value "count(//*[@class='panel'])")" 1
    contains "$(texts)" 'cc · tid 7'
}

@test "--highlight counts nested and undrawn matches once, and marks only matches" {
    need pdftotext
    printf '%s\n' 'main;malloc;malloc_slow 20000' 'main;work 79999' 'main;rare;malloc 1' >in
    draw in --highlight malloc
    contains "$(texts)" 'Matching “malloc”: 20.00%, 20,001 samples'
    same "$(fill malloc)" "$(fill malloc_slow)"
    [[ $(fill malloc) != "$(fill work)" ]]
    flamefold render in --highlight malloc -o out.pdf
    contains "$(pdftotext out.pdf -)" '20.00%'
    echo 'main;malloc 50' >after
    flamefold diff in after --highlight malloc -o out.svg
    contains "$(texts)" '20.00% before, 100% after'
}

@test "--highlight shows a match behind a cut, and says when nothing matches" {
    printf '%s\n' 'main;work 999' "main;$(frames deep 50) 1" >in
    draw in --highlight deep50
    contains "$(value "//*[@class='cuts matched']/@d")" M
    run -0 --separate-stderr flamefold render in --highlight absent -o out.svg
    said 'matches no frame'
    run -2 flamefold render in --highlight '(' -o out.svg
}

@test "frames without a name are grey" {
    printf 'main;%s 10\n' '[unknown]' '[libz.so.1]' 0x7f3a9c 'operator[]' | draw
    is_grey() { [[ ${1:1:2} == "${1:5:2}" ]]; }
    for name in '[unknown]' '[libz.so.1]' 0x7f3a9c; do
        is_grey "$(fill "$name")"
    done
    run ! is_grey "$(fill 'operator[]')"
}

@test "time off the CPU is blue, and in a wall profile the rest is warm" {
    is_blue() { (("0x${1:5:2}" > "0x${1:1:2}")); }
    sample app 1 5.0 lex offcpu-time | draw
    is_blue "$(fill lex)"
    { sample app 1 5.0 lex wall; sample app 1 5.1 epoll_wait wall; } | draw
    is_blue "$(fill epoll_wait)"
    run ! is_blue "$(fill lex)"
    contains "$(texts)" 'off CPU 50%'
    sample app 1 5.0 epoll_wait | draw
    run ! is_blue "$(fill epoll_wait)"
}

@test "--drop-idle drops a thread that only waits, not one that spins or also works" {
    for time in 5.0 5.1 5.2 5.3; do
        sample idle 1 "$time" epoll_wait wall
        sample spinner 2 "$time" spin wall
        sample worker 3 "$time" epoll_wait wall
    done >in
    sample worker 3 5.4 lex wall >>in
    same "$(flamefold fold in --drop-idle | cut -d';' -f1 | uniq | xargs)" 'spinner worker'
    run -0 --separate-stderr flamefold fold --drop-idle <<<'main;poll 5'
    same "$output" 'main;poll 5'
    said '--drop-idle does nothing'
}
