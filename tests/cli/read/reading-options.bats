#!/usr/bin/env bats
# A reading option acts on its input, or says that it does not.
load ../helpers

threads() {
    printf 'app 7/%s 1.00000%s: 2 cycles:\n\t4011a0 %s+0x1 (/app)\n  a.c:8\n\t4011b0 main+0x2 (/app)\n\n' \
        7 1 'read(int)' 8 2 write
}

@test "--pid and --tid give the same roots on labelled formats as on perf text, and only once" {
    threads >in.txt
    for output in out.pb.gz out.jfr; do
        flamefold convert in.txt -o "$output"
        for option in --pid --tid; do
            same "$(flamefold fold "$option" "$output" 2>&1)" "$(flamefold fold "$option" in.txt)"
        done
    done
    flamefold convert --tid in.txt -o ids.pb.gz
    same "$(flamefold fold --tid ids.pb.gz)" $'app-7/7;main;read 2\napp-7/8;main;write 2'
    same "$(flamefold fold --pid ids.pb.gz)" $'app-7;main;read 2\napp-7;main;write 2'
}

@test "--tid adds a root to stacks that have none" {
    local input=$DATA/jfr/jdk-minimal.jfr
    same "$(flamefold fold --tid "$input" | weight '^[^;]*-[?]/[0-9]+;')" "$(flamefold fold "$input" | weight)"
}

@test "--lines adds a place once" {
    threads | flamefold convert --lines -o lines.pb.gz
    same "$(flamefold fold --lines lines.pb.gz)" $'app;main;read:a.c:8 2\napp;main;write:a.c:8 2'
}

@test "perf text keeps offsets and arguments on request" {
    same "$(threads | flamefold fold --offsets --keep-arguments -I read)" 'app;main+0x2;read(int)+0x1 2'
}

@test "every reading option says that it does nothing for folded text" {
    local options option
    echo 'a;b 1' >in
    options=$(flamefold fold --help | awk '/^(Input|Tracer|Symbols)/ { on = 1 } /^$/ { on = 0 }
        on && match($0, /--[a-z-]+( [^ ]+)?/) { print substr($0, RSTART, RLENGTH) }' |
        grep -vE '^--(from|event|strict|allow-empty|threads)' | sed 's/ samples|period/=period/; s/ .*/=x/')
    between "$(wc -l <<<"$options")" 17 40
    for option in $options --lines --kernel --jit --all; do
        run -0 --separate-stderr flamefold fold "$option" in
        same "$output" "a;b 1"
        said "${option%=*} does nothing"
    done
}

@test "an option is idle only if it acts on no input, and that is said once" {
    local go=$DATA/pprof/go-before.cpu.pb.gz
    run -0 --separate-stderr flamefold fold --pid "$go" "$go" "$go"
    same "${stderr-}" "flamefold: warning: --pid does nothing for pprof input: no sample has a process id"
    run -0 --separate-stderr flamefold diff --offsets "$go" "$go" --to folded
    same "$(grep -c -e '--offsets does nothing' <<<"${stderr-}")" 1
    threads >in.txt
    echo 'a;b 1' >in.folded
    run -0 --separate-stderr flamefold fold --tid in.txt in.folded
    lacks "${stderr-}" "does nothing"
    run -0 --separate-stderr flamefold fold --srcline "$DATA/perf/crlf.txt"
    said "--srcline does nothing"
}
