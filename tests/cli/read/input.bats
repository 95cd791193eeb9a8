#!/usr/bin/env bats
# Reading: folded text as it is saved, compression, bad input and limits.
load ../helpers

@test "each kind of awkward folded text folds as expected" {
    for input in "$DATA"/folded/*.txt; do
        flamefold fold "$input" | cmp - "${input%.txt}.folded"
    done
}

@test "compression and encodings are undone, also on a pipe and in layers" {
    need zstd
    printf 'main;caf\xc3\xa9 \xf0\x9f\x94\xa5 2\nmain;read 1\n' >plain
    for encode in gzip zstd 'gzip | zstd' 'iconv -f utf8 -t utf16' 'iconv -f utf8 -t utf16be' \
        'iconv -f utf8 -t utf16le | gzip' "tr '\n' '\r'" "sed 's/$/\r/'"; do
        bash -c "$encode" <plain | flamefold fold --strict >decoded
        cmp decoded plain
    done
    same "$({ gzip <plain && gzip <plain; } | flamefold fold | weight)" 6
}

@test "compressed input that is cut off or damaged is an error" {
    need zstd
    seq 100000 | sed 's/.*/main;f& 1/' >plain
    for tool in gzip zstd; do
        $tool <plain >whole
        head -c 20000 whole >short
        run -1 --separate-stderr flamefold fold short
        said "short: the compressed data is cut off"
        same "$output" ""
        { cat short && echo damage && tail -c +20008 whole; } >bad
        run -1 flamefold fold bad
    done
}

@test "unreadable lines are counted in one warning, or fatal with --strict" {
    printf 'a;b 1\n\nno count\na;c 2\na;d -1\n' >in
    run -0 --separate-stderr flamefold fold in
    same "$output" $'a;b 1\na;c 2'
    said 'in: skipped 2 unreadable lines; the first is line 3 (no count at the end): "no count"'
    run -1 --separate-stderr flamefold fold --strict in
    said "in: line 3"
}

@test "input without a sample is an error that says what it looked like" {
    run -1 --separate-stderr flamefold fold </dev/null
    said "the input is empty"
    run -1 --separate-stderr flamefold fold <<<"Dear reader"
    said 'starting "Dear reader"'
    run -1 --separate-stderr flamefold fold "$FF_BUILD/flamefold"
    said "looks like a program"
    run -0 flamefold fold --allow-empty </dev/null
    same "$output" ""
}

@test "a total past 2^63 is an error, not a wrong number" {
    same "$(printf 'a 9223372036854775806\na 1\n' | flamefold fold)" "a 9223372036854775807"
    for text in 'a 9223372036854775807\nb 1\n' 'a 1e30\n'; do
        run -1 --separate-stderr flamefold fold < <(printf '%b' "$text")
        said "limit of 2^63"
    done
}

@test "a stack 200,000 frames deep goes through every filter" {
    { seq 200000 | tr '\n' ';' && echo "leaf 3"; } >deep
    flamefold fold deep | cmp - deep
    flamefold filter --reverse deep | flamefold filter --reverse --fold-recursion -I leaf --min-percent 1 | cmp - deep
    contains "$(flamefold top deep --limit 1)" leaf
}

@test "an endless line is refused" {
    run -1 --separate-stderr flamefold fold < <(echo 'a;b 1' && tr '\0' x </dev/zero)
    said "line 2 is longer than the limit of 64 MiB"
    run -1 --separate-stderr flamefold fold </dev/zero
    said "limit of 64 MiB"
}

@test "a message shows a name's control bytes without running them" {
    run -0 --separate-stderr flamefold fold < <(printf 'a;b 1\na;c 1\n\033[2Jgone\n')
    said "␛[2Jgone"
}

@test "only input whose every line has two counts is a diff" {
    same "$(printf 'a;c 1 2\na;b 3 4\n' | flamefold fold)" $'a;b 3 4\na;c 1 2'
    same "$(printf 'a;b 1 2\na;b 1 4\n' | flamefold fold --from folded)" "a;b 1 6"
    same "$(printf 'a;b 1 2\na;b 1 4\na 1\n' | flamefold fold)" $'a 1\na;b 1 6'
}
