#!/usr/bin/env bats
# Writing files, and the command line itself.
load helpers

setup() {
    common_setup
    printf 'main;read 2\n' >in
}

@test "the extension picks format and compression, for each of several outputs" {
    need zstd jq
    flamefold fold in -o a.folded -o b.folded.gz -o c.folded.zst -o d.json -o e.txt
    cmp a.folded in
    gzip -dc b.folded.gz | cmp - in
    zstd -dc c.folded.zst | cmp - in
    same "$(jq .total d.json)" 2
    cmp e.txt in
    flamefold render in --to folded -o f.svg
    cmp f.svg in
}

@test "an output that cannot be written is refused before the input is read" {
    run -2 --separate-stderr flamefold render missing -o graph.jpg
    said "cannot tell the format of graph.jpg"
    run -1 --separate-stderr flamefold fold missing -o nowhere/out.folded
    said "cannot write nowhere/out.folded"
    run -2 --separate-stderr flamefold convert in
    said "-o FILE or --to FORMAT"
}

@test "a write that fails leaves the old file whole and nothing beside it" {
    seq 50000 | sed 's/.*/main;f& 1/' >large
    mkdir out && cp in out/old.folded
    run -1 --separate-stderr bash -c 'ulimit -f 8; flamefold fold large -o out/old.folded'
    said "File too large"
    cmp out/old.folded in
    same "$(ls -A out)" old.folded
    run -1 --separate-stderr flamefold fold in -o /dev/full
    said "No space left"
}

@test "replacing a file keeps its mode and the link to it, and it may be the input" {
    chmod 640 in
    ln -s in link.folded
    flamefold filter in --hide read -o link.folded
    same "$(cat in)" "main 2"
    same "$(stat -c %a in)" 640
    [[ -L link.folded ]]
}

@test "FIFOs and /dev/stdout are written, not replaced" {
    mkfifo fifo
    cat fifo >got &
    flamefold fold in -o fifo
    wait $!
    flamefold fold in -o /dev/stdout >>got
    same "$(cat got)" $'main;read 2\nmain;read 2'
}

@test "with standard error closed, warnings do not land in the output" {
    flamefold top in --callers nothing -o out.csv 2>&-
    same "$(cat out.csv)" "caller,self,self_percent,total,total_percent"
}

@test "a closed pipe ends the command quietly" {
    seq 300000 | sed 's/.*/main;f& 1/' >large
    run -0 bash -o pipefail -c 'flamefold fold large | head -n 1'
    same "$output" "main;f1 1"
}

@test "typos get a suggestion and exit status 2" {
    run -2 --separate-stderr flamefold rendr
    said "did you mean render?"
    run -2 --separate-stderr flamefold fold --inclde x in
    said "did you mean --include?"
    run -2 --separate-stderr flamefold fold --to pporf in
    said "did you mean pprof?"
    run -2 --separate-stderr flamefold fold --max-depth many in
    said "--max-depth takes a whole number"
    run -2 --separate-stderr flamefold fold in --focus
    said "--focus needs a value"
}

@test "every command has help with examples" {
    [[ $(flamefold --version) =~ ^flamefold\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    commands=$(flamefold --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }')
    contains "$commands" render
    for command in $commands; do
        contains "$(flamefold "$command" --help | sed -n '/^Examples:/,/^$/p')" "flamefold $command"
    done
}

@test "progress and colour appear only on a terminal, and NO_COLOR is honoured" {
    need script
    # Input keeps coming until progress has been shown.
    cat >feed <<'END'
seq 2000 | sed 's/.*/a;b& 1/'
for _ in {1..600}; do
    ! grep -qs KiB screen || break
    echo 'a 1'
    sleep 0.05
done
echo junk
END
    TERM=xterm NO_COLOR='' script -qfec 'bash feed | flamefold fold -o out.folded' screen >/dev/null
    shown=$(<screen)
    # Off a terminal nothing can be waited for, so the input lasts past the delay of the progress line.
    lacks "$({ bash feed; sleep 1; echo 'a 1'; } | flamefold fold -o out.folded 2>&1)" $'\033'
    contains "$shown" KiB
    contains "$shown" $'\033[1;33mwarning:'
    contains "$(TERM=xterm NO_COLOR=1 script -qec 'flamefold fold missing' /dev/null)" "flamefold: error: "
}
