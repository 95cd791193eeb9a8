#!/usr/bin/env bats
# The outliers and trend commands. Their error rates are measured by a unit test.
load ../helpers

# profile FILE LOAD LEX [STACK COUNT]...: a service whose lexer costs LEX of about 10,000.
profile() {
    mkdir -p "$(dirname "$1")"
    printf '%s %s\n' 'main;parse;lex' "$3" 'main;parse' 1001 'main;query;scan' 5003 \
        'main;query;sort' 1601 'main;render' 1999 "${@:4}" |
        awk -v load="$2" '{ print $1, int($2 * load) }' >"$1"
}

fleet() {
    local i
    for i in {1..12}; do
        profile "hosts/web$i.folded" $((i % 4 + 1)) $((394 + i))
    done
}

builds() {
    local i
    for i in {1..12}; do
        profile "builds/b$i" 1 $((i < 5 ? 400 + i : 1200 + i)) 'main;log' $((i < 10 ? 2000 : 300))
    done
}

found() {
    flamefold "$@" --to json | jq -r '[(.outliers // .steps)[] | "\(.source)/\(.function)"] | join(" ")'
}

@test "like hosts under unequal load have no outlier, and every form says so" {
    need jq
    fleet
    same "$(found outliers hosts)" ''
    contains "$(flamefold outliers hosts)" 'No outliers: none of the 12'
    contains "$(flamefold outliers hosts --to svg)" 'No outliers:'
}

@test "odd hosts are listed worst first, with the function and its caller" {
    need jq
    fleet
    profile hosts/web3.folded 1 1200
    profile hosts/web7.folded 2 400 'main;audit;hash' 3000
    same "$(found outliers hosts)" 'web7.folded/audit web3.folded/lex'
    run -0 flamefold outliers hosts -o - -o o.csv -o o.md -o o.svg
    contains "$output" 'called from parse'
    contains "$(<o.csv)" '"web3.folded","lex",total,11.106997,'
    contains "$(<o.md)" "| \`web7.folded\` | \`audit\` | 23.1% | 0.0% | 0.0 to 0.0% | only here |"
    contains "$(<o.svg)" 'web3.folded: 11.11% in lex'
    same "$(found outliers hosts/web[345].folded)" 'web3.folded/lex'
    same "$(found outliers hosts --exclude audit --limit 1)" 'web3.folded/lex'
}

@test "a host that lacks some work is blamed for that, not for all the rest" {
    need jq
    fleet
    sed -i /render/d hosts/web2.folded
    same "$(found outliers hosts)" 'web2.folded/render'
}

@test "--by compares the values of a label, whose names at the root make no outliers" {
    need jq
    fleet
    profile hosts/web3.folded 1 1200
    flamefold merge hosts --prefix-source -o fleet.pb.gz
    same "$(found outliers fleet.pb.gz --by source)" 'web3.folded/lex'
    run -1 --separate-stderr flamefold outliers fleet.pb.gz --by rack
    said "no sample has the label 'rack'"
}

@test "hosts sampled at different rates are compared alike" {
    need jq
    fleet
    profile hosts/web3.folded 1001001 1200
    profile hosts/web4.folded 10101010 400
    same "$(found outliers hosts)" 'web3.folded/lex'
}

@test "numbers that come in lumps are not taken for so many samples" {
    need jq
    awk 'BEGIN { srand(1); for (host = 0; host < 40; host++) for (i = 0; i < 60; i++)
        print "main;f" int(400 * rand() ^ 2), 1 + int(20 * rand()) >"h" host }'
    same "$(found outliers h*)" ''
    echo 'main;spin 600' >>h7
    same "$(found outliers h*)" 'h7/spin'
}

@test "too few inputs, a diff and a format that cannot show the answer are refused" {
    fleet
    run -1 --separate-stderr flamefold outliers hosts/web[12].folded
    said 'at least 3 sources'
    run -1 --separate-stderr flamefold trend hosts/web1.folded
    said 'at least 2 sources'
    run -2 --separate-stderr flamefold outliers hosts -o all.folded
    said 'folded output cannot show outliers'
    flamefold diff hosts/web[12].folded -o both.folded
    run -1 --separate-stderr flamefold trend both.folded both.folded
    said 'the input is a diff'
}

@test "a trend names each step's first build and function, the largest first" {
    need jq
    builds
    same "$(found trend builds/b{1..12})" 'b10/log b5/lex'
    same "$(found trend builds)" 'b10/log b5/lex'
    same "$(found trend builds/b{12..1})" 'b9/log b4/lex'
    same "$(found trend builds/b{1..4})" ''
    same "$(found trend builds/b4 builds/b5)" 'b5/lex'
    contains "$(flamefold trend builds)" 'log fell between b9 and b10'
    contains "$(flamefold trend builds --to svg)" 'b12: 1,212'
}

@test "a step that is undone is two steps, and each directory is one day" {
    need jq
    local i
    for i in {1..9}; do
        profile "day$i/am" 1 $((i > 3 && i < 7 ? 1500 : 400))
        profile "day$i/pm" 1 $((i > 3 && i < 7 ? 1500 - i : 400 + i))
    done
    same "$(found trend day?/ | tr ' ' '\n' | sort | xargs)" 'day4/lex day7/lex'
}

@test "under a changing load a trend compares shares, and blames only what stepped" {
    need jq
    local i loads=(2 5 1 4 2 6 1 3 5 2)
    for i in {0..9}; do
        profile "d$i" "${loads[i]}" $((i < 6 ? 400 : 4000))
    done
    same "$(found trend d?)" 'd6/lex'
    contains "$(flamefold trend d?)" 'Shares are compared, since the totals vary'
}

@test "names of sources and functions stay text" {
    fleet
    profile 'hosts/<b>@x|y' 1 400 $'main;<img>\e[31m' 3000
    contains "$(flamefold outliers hosts --to md)" "| \`<b>@x\\|y\` | \`<img>␛[31m\` |"
    lacks "$(flamefold outliers hosts --to svg)" '<img>'
    lacks "$(flamefold outliers hosts)" $'\e'
}
