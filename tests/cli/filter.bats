#!/usr/bin/env bats
# The filters.
# shellcheck disable=SC2016 # $1 is a group of the pattern
load helpers

setup() {
    common_setup
    cat >in <<'END'
main;parse;parse;read 40
main;parse;lex 30
main;draw;Unsafe.park 20
worker-1;poll 6
worker-22;poll;f(x) 4
END
}

# gives FLAG... <EXPECTED
gives() {
    same "$(flamefold filter in "$@")" "$(cat)"
}

@test "-I keeps stacks that match any pattern, and -X wins" {
    gives -I lex -I '^worker' -X 'f\(' <<<$'main;parse;lex 30\nworker-1;poll 6'
}

@test "--fixed-strings takes patterns literally" {
    gives --fixed-strings -I 'f(x)' --replace '(x)=$1' <<<'worker-22;poll;f$1 4'
}

@test "a wildcard pattern is answered with the regular expression to use" {
    run -2 --separate-stderr flamefold filter in -X '*Unsafe.park*'
    said "use 'Unsafe\\.park'"
}

@test "--focus re-roots at the outermost match" {
    gives --focus parse <<<$'parse;lex 30\nparse;parse;read 40'
}

@test "--hide keeps the weight, even of a stack that is wholly hidden" {
    gives -X main --hide 'poll|worker' <<<$'[hidden] 6\nf(x) 4'
}

@test "--replace merges the names it makes equal, with groups and lookaheads" {
    gives -X main --replace '(\w+)-\d+=$1' --replace 'f(?=\()=g' <<<$'worker;poll 6\nworker;poll;g(x) 4'
}

@test "--strip-hex merges addresses" {
    same "$(printf 'a;0x7f01 1\na;0xBEEF 2\n' | flamefold filter -s)" "a;0x... 3"
}

@test "--fold-recursion, --reverse and --max-depth apply in that order" {
    gives -I read --max-depth 3 --reverse --fold-recursion <<<'read;parse;main 40'
}

@test "--then filters what the others left, in the order given" {
    local input=$'a;b;c 1\na;c 2\nb;c 4'
    same "$(flamefold filter -I a --then include=b <<<"$input")" 'a;b;c 1'
    same "$(flamefold filter --then hide=a --then exclude=a --then focus=b <<<"$input")" 'b;c 5'
    same "$(flamefold filter --then reverse --then focus=b <<<"$input")" $'b 4\nb;a 1'
    run -2 --separate-stderr flamefold filter --then colour=red <<<"$input"
    said '--then takes FILTER=VALUE'
    run -2 --separate-stderr flamefold filter --then include <<<"$input"
    said 'needs a value'
}

@test "--min-percent folds small frames into their callers and loses no weight" {
    gives --min-percent 30% <<<$'[other] 10\nmain 20\nmain;parse;lex 30\nmain;parse;parse;read 40'
}

@test "an anchored pattern finds a name that has a kind suffix" {
    same "$(printf 'a;read_[k] 1\na;readv 2\n' | flamefold filter -I '^read$')" "a;read_[k] 1"
}

@test "each pattern that matches nothing warns" {
    run -0 --separate-stderr flamefold filter in -I lex -I nope --hide gone --replace absent=x
    said "--include 'nope' matches no frame"
    said "--hide 'gone' matches no frame"
    said "--replace 'absent=x' matches no frame"
    run -0 --separate-stderr flamefold filter in -X .
    said "left no samples"
}

@test "a bad or runaway pattern is an error" {
    run -2 --separate-stderr flamefold filter missing --focus 'a('
    said "--focus: bad regular expression 'a('"
    run -2 --separate-stderr flamefold filter -I '^(a+)+$' <<<"$(printf 'a%.0s' {1..60})b 1"
    said "backtracks too much"
}

timed() {
    printf '%s\n\t%16x %s (/app)\n\n' 'web 1/1 100.000000: 1 cpu-clock:' 1 first \
        'db 2/2 101.500000: 2 cpu-clock:' 2 second 'web 1/3 160.000000: 4 cpu-clock:' 3 third >in
}

@test "--since and --until take offsets from either end, and split without overlap" {
    timed
    gives --until 1.5s <<<'web;first 1'
    gives --since 1500ms <<<$'db;second 2\nweb;third 4'
    gives --since -59s --until 1m <<<'db;second 2'
}

@test "a time filter that the input cannot answer is an error" {
    run -1 --separate-stderr flamefold fold in --since 1s
    said "needs a time on every sample"
    timed
    run -1 --separate-stderr flamefold fold in --since 14:02
    said "no wall clock"
    run -2 flamefold fold in --since yesterday
    run -2 flamefold fold in --since 2s --until 1s
}

@test "--label selects, with alternatives for one key, and --group-by makes roots" {
    timed
    gives --label tid=2 --label tid=3 --label thread=web <<<'web;third 4'
    gives --group-by pid --group-by tid --max-depth 2 <<<$'1;1 1\n1;3 4\n2;2 2'
    gives --set-label host=h1 --group-by host --max-depth 1 <<<'h1 7'
    run -0 --separate-stderr flamefold fold in --group-by colour
    said "no sample has the label 'colour'"
}

@test "info describes the input" {
    timed
    run -0 flamefold info in
    for line in "format    perf" "cpu-clock: 7 ns in 3 samples" "samples   3" "duration  60 s" "threads   3" "thread: db, web"; do
        contains "$output" "$line"
    done
}

@test "top counts a recursive function once" {
    need jq
    same "$(flamefold top in --to json | jq -c '.functions[] | select(.name == "parse") | [.self, .total, .total_percent]')" "[0,70,70]"
    same "$(flamefold top in --cum --limit 1 --to csv)" $'function,self,self_percent,total,total_percent\n"main",0,0.00,90,90.00'
    same "$(flamefold top in | sed -n 4p)" "      40   40.00%        40   40.00%  read"
}

@test "top --callers lists who calls the matching functions" {
    same "$(flamefold top in --callers '^poll$' --to csv | cut -d, -f1,2,4)" $'caller,self,total\n"worker-1",6,6\n"worker-22",0,4'
}

@test "names stay text in every table" {
    need jq
    printf '=cmd|"x"`<b>\033[2J 1\n' >in
    contains "$(flamefold top in --to csv)" $'"\'=cmd|""x""`<b>␛[2J"'
    contains "$(flamefold top in --to md)" $'| `` =cmd\\|"x"`<b>␛[2J `` |'
    lacks "$(flamefold top in)" $'\033'
    same "$(flamefold top in --to json | jq -r '.functions[0].name')" $'=cmd|"x"`<b>\033[2J'
}
