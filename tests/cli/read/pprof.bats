#!/usr/bin/env bats
# bats file_tags=full
load ../helpers

BEFORE=$DATA/pprof/go-before.cpu.pb.gz
AFTER=$DATA/pprof/go-after.cpu.pb.gz
HEAP=$DATA/pprof/go.heap.pb.gz

# their_top ARGUMENTS: "function self total" for each function that `go tool pprof -top` lists.
their_top() {
    go tool pprof -top -nodefraction=0 "$@" | sed '1,/flat%/d; s/ (\(partial-\)\?inline)$//' |
        awk '{ printf "%s %.0f %.0f\n", $6, $1, $4 }' | grep -v ' 0 0$' | sort
}

our_top() {
    flamefold top --to csv --limit 1000 "$@" | tr -d '"' |
        awk -F, 'NR > 1 && $4 { print $1, $2, $4 }' | sort
}

@test "Go's CPU and heap profiles give the figures that pprof gives" {
    need go
    same "$(our_top "$BEFORE")" "$(their_top -unit=ns "$BEFORE")"
    same "$(our_top "$HEAP")" "$(their_top -unit=B "$HEAP")"
    same "$(our_top -e alloc_objects "$HEAP")" "$(their_top -sample_index=alloc_objects "$HEAP")"
}

@test "pprof is read gzipped or not, from a pipe too" {
    same "$(flamefold fold "$BEFORE" | weight)" 2040000000
    same "$(gzip -dc "$BEFORE" | flamefold fold --weight samples | weight)" 204
}

@test "an unknown sample type lists those of the file" {
    run -1 --separate-stderr flamefold fold -e cpu "$HEAP"
    said "alloc_objects, alloc_space, inuse_objects, inuse_space"
}

@test "pprof's labels, lines and inlined functions are read" {
    run -0 flamefold fold --group-by route --lines "$BEFORE"
    contains "$output" "main.go:"
    contains "$output" ";sort.Ints"
    lacks "$(flamefold fold --no-inline "$BEFORE")" ";sort.Ints"
    need go
    local route
    route=$(go tool pprof -tags "$BEFORE" | awk '/%\)/ { print $NF; exit }')
    same "$(our_top --label "route=$route" "$BEFORE")" \
        "$(their_top -unit=ns -tagfocus="route=^$route\$" "$BEFORE")"
}

@test "pprof shows our copy of a profile as it shows the original" {
    need go
    flamefold convert "$BEFORE" -o before.pb.gz
    flamefold convert "$AFTER" -o after.pb.gz
    same "$(go tool pprof -top -lines before.pb.gz 2>&1)" "$(go tool pprof -top -lines "$BEFORE")"
    same "$(go tool pprof -tags before.pb.gz)" "$(go tool pprof -tags "$BEFORE")"
    same "$(their_top -unit=ns -diff_base before.pb.gz after.pb.gz)" \
        "$(their_top -unit=ns -diff_base "$BEFORE" "$AFTER")"
    same "$(their_top -unit=ns -diff_base "$BEFORE" after.pb.gz)" \
        "$(their_top -unit=ns -diff_base "$BEFORE" "$AFTER")"
}

@test "pprof -traces lists each timed sample with its stack, thread and time" {
    need go
    flamefold convert -e cpu "$DATA/jfr/jdk-minimal.jfr" -o java.pb.gz
    go tool pprof -traces java.pb.gz >traces
    same "$(grep -c '^ *timestamp: ' traces)" 130
    contains "$(<traces)" "thread:  main"
    same "$(sed '1,/^---/d; /^ *[a-z]*: /d; s/ (inline)$//' traces | awk '
        /^---/ { print stack, count; next }
        NF == 2 { count = $1; stack = $2; next }
        { stack = $1 ";" stack }' | flamefold fold)" "$(flamefold fold java.pb.gz)"
}

@test "--no-timestamps adds samples up" {
    flamefold convert -e cpu "$DATA/jfr/jdk-minimal.jfr" --no-timestamps -o java.pb.gz
    same "$(flamefold fold java.pb.gz | weight)" 130
    run -1 flamefold fold --since 1s java.pb.gz
}

@test "a diff opens in pprof as a diff, and pprof's own reads as one" {
    need go
    flamefold diff "$BEFORE" "$AFTER" -o ours.pb.gz
    same "$(their_top -unit=ns ours.pb.gz)" "$(their_top -unit=ns -diff_base "$BEFORE" "$AFTER")"
    contains "$(go tool pprof -top ours.pb.gz)" "of 2.04s total"
    go tool pprof -proto -output theirs.pb.gz -diff_base "$BEFORE" "$AFTER"
    same "$(flamefold fold theirs.pb.gz)" "$(flamefold diff "$BEFORE" "$AFTER")"
    same "$(flamefold fold ours.pb.gz)" "$(flamefold diff "$BEFORE" "$AFTER")"
}

@test "what pprof makes of two of our files reads as their sum or their diff" {
    need go
    flamefold convert -o a.pb.gz <<<$'main;f 5\nmain;g 2'
    flamefold convert -o b.pb.gz <<<$'main;f 3\nmain;g 9'
    go tool pprof -proto -output sum.pb.gz a.pb.gz b.pb.gz
    same "$(flamefold fold sum.pb.gz)" $'main;f 8\nmain;g 11'
    go tool pprof -proto -output less.pb.gz -base a.pb.gz b.pb.gz
    same "$(flamefold fold less.pb.gz)" $'main;f 2 0\nmain;g 0 7'
}

@test "a recording that pprof has written again loses nothing" {
    need go
    go tool pprof -proto -output again.pb.gz "$DATA/pprof/recording-v1.pb.gz"
    flamefold convert again.pb.gz -o a.pb.gz
    flamefold convert "$DATA/pprof/recording-v1.pb.gz" -o b.pb.gz
    cmp a.pb.gz b.pb.gz
}

@test "fractions are kept, and pprof sees whole numbers with the same total" {
    printf 'a 0.4\nb 0.4\nc 0.4\nd 1.8\n' >in.folded
    flamefold convert in.folded -o out.pb.gz
    same "$(flamefold fold out.pb.gz)" "$(<in.folded)"
    need go
    contains "$(go tool pprof -top out.pb.gz)" "of 3 total"
}

@test "a pprof file that is cut off, doubled or oversized is refused" {
    gzip -dc "$BEFORE" | head -c 3001 >cut.pb
    run -1 --separate-stderr flamefold fold cut.pb
    said "cut off"
    head -c 3000 "$BEFORE" >cut.pb.gz
    run -1 --separate-stderr flamefold fold cut.pb.gz
    said "cut off"
    cat "$BEFORE" "$AFTER" >both.pb.gz
    run -1 --separate-stderr flamefold fold both.pb.gz
    said "several profiles"
    { gzip -dc "$BEFORE" && printf '\x12\xff\xff\xff\xff\x7f'; } >huge.pb
    run -1 --separate-stderr flamefold fold huge.pb
    said "limit of 64 MiB"
}
