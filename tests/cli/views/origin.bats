#!/usr/bin/env bats
# The command, host and time of a recording, in `info` and in the titles of pictures.

load ../helpers

# script HOST PERF_ARGUMENTS: the output of `perf script --header`.
script() {
    printf '# ========\n# hostname : %s\n# cmdline : /usr/bin/perf record %s \n# ========\n#\n' "$1" "$2"
    printf 'app 7 %s: 10000000 cpu-clock:\n\t1 main+0x1 (/bin/app)\n\n' 5.0 7.5
}

fact() {
    flamefold info "${@:2}" | sed -n "s/^$1  *//p"
}

header() {
    flamefold render "$@" --to svg | sed -n '/class="header"/,/<\/g>$/s/<text[^>]*>\(.*\)<\/text>/\1/p'
}

@test "the command is the one that perf ran, or perf's own if it watched others" {
    same "$(script a '-F 99 -g -- ./app -p 80' | fact command)" './app -p 80'
    same "$(script a '-gF 99 --call-graph dwarf -o out ./app -a' | fact command)" './app -a'
    same "$(script a '-ag sleep 5' | fact command)" '/usr/bin/perf record -ag sleep 5'
    same "$(script a '--pid=12 -- sleep 5' | fact command)" '/usr/bin/perf record --pid=12 -- sleep 5'
}

@test "the title is the command, over the host and duration, unless --title is given" {
    script web01 '-- /opt/bin/app --fast' >in
    same "$(header in | head -2)" $'app --fast\nhost web01 · 2.5 s elapsed'
    same "$(header in --title Slow | head -2)" $'Slow\napp --fast · host web01 · 2.5 s elapsed'
}

@test "where perf watched others, the title is the main process and perf's command stands below" {
    script web01 '-p 7 -- sleep 5' >in
    same "$(header in | head -2)" $'app\nperf record -p 7 -- sleep 5 · host web01 · 2.5 s elapsed'
}

@test "a header with CRLF, a BOM and text above it reads the same" {
    { printf '\xef\xbb\xbfcaptured for the ticket\n\n'; script web01 '-- app -x'; } | sed 's/$/\r/' >in
    same "$(fact command in) on $(fact host in)" 'app -x on web01'
}

@test "a long command keeps its program and files" {
    script a "-- /usr/lib/gcc/cc1 -quiet $(seq -s' ' -f '-I /include/%g' 400) src/parser.c -o /tmp/x.s" >in
    same "$(header in | head -1)" 'cc1 parser.c …'
}

@test "passwords and tokens are hidden" {
    script a '-- app --password hunter2 --api-token=abc postgres://me:pw@db/x --tokens 3' >in
    same "$(fact command in)" 'app --password *** --api-token=*** postgres://me:***@db/x --tokens 3'
}

@test "pprof and JFR keep the command and host" {
    script web01 '-- app 100% é' | flamefold convert -o out.pb.gz -o out.jfr
    for file in out.pb.gz out.jfr; do
        same "$(fact command "$file") on $(fact host "$file")" 'app 100% é on web01'
    done
}

# bats test_tags=full
@test "a JDK's own recording gives its main class, and its host through HOSTNAME" {
    need java
    echo 'class App { public static void main(String[] words) {} }' >App.java
    HOSTNAME=web01 java -XX:StartFlightRecording=filename=app.jfr App.java --fast
    [[ $(fact command app.jfr --allow-empty) == 'java '*'App.java --fast' ]]
    same "$(fact host app.jfr --allow-empty)" web01
}

@test "a merge keeps only what its inputs share" {
    script web01 '-- app' >a
    script web02 '-- app' >b
    same "$(fact command a b a),$(fact host a b a)" 'app,'
}

@test "a recording keeps its command, host and date, and the command lines of its children" {
    spin='for ((i = 0; i < 200000; i++)); do :; done'
    flamefold record -o out.pb.gz -- bash -c "bash -c '$spin' child; true" 2>log ||
        skip "cannot record here: $(<log)"
    contains "$(fact command out.pb.gz)" 'child; true'
    same "$(fact host out.pb.gz)" "$(uname -n)"
    [[ $(header out.pb.gz) =~ [0-9]{4}-..-..\ ..:..:..\ UTC ]]
    contains "$(flamefold fold out.pb.gz --group-by command)" 'done child;'
}

@test "most processes that live for a few milliseconds get their command lines" {
    spin='for ((i = 0; i < 2500; i++)); do :; done'
    flamefold record --engine perf -o out.pb.gz -- \
        bash -c "for n in {1..120}; do bash -c '$spin' child\$n; done" 2>log ||
        skip "cannot record here: $(<log)"
    between "$(flamefold top out.pb.gz --by command | grep -c 'child[0-9]')" 60 120
}
