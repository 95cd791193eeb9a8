#!/usr/bin/env bats
# What the gate lets through and what it stops: replacements, the total, doubt, and callers.
load ../helpers

# gate 'STACK BEFORE AFTER'...: the verdict at 5%, and each replacement as new/old/change.
gate() {
    printf '%s\n' "$@" 'main;steady 9001 9001' >both
    awk '$2 { print $1, $2 }' both >before
    awk '$3 { print $1, $3 }' both >after
    flamefold diff -q before after --fail-above 5% --to json 2>/dev/null |
        jq -r '[.gate.verdict, (.replacements[] | "\(.function)/\(.replaces)/\(.change)")] | join(" ")'
}

# runs PREFIX WEIGHT...: a file for each weight, which is spread over twenty processes.
runs() {
    local weight
    for weight in "${@:2}"; do
        seq -f "process%g;work $weight" 20 >"$1$weight"
    done
}

@test "a cheaper replacement and a rename pass, and are reported as replacements" {
    need jq
    same "$(gate 'main;sort;bubble 5000 0' 'main;sort;quick 0 900')" 'passed quick/bubble/-4100'
    contains "$(flamefold diff before after --to text)" 'quick, replacing bubble'
    same "$(gate 'main;old 3000 0' 'main;new 0 3010')" 'passed new/old/10'
    contains "$(flamefold diff before after --to md)" '### Replacements'
    same "$(gate 'main;old 2000 0' 'main;old;work 3000 0' 'main;new 0 2000' 'main;new;work 0 3000')" \
        'passed new/old/0'
}

@test "a replacement is judged whole, with callees and functions that are also used elsewhere" {
    need jq
    same "$(gate 'main;f;tree;compare 5000 0' 'main;f;hash;malloc 0 1500' 'main;malloc 99 99')" \
        'passed hash/tree/-3500'
    same "$(gate 'main;f;a 5000 0' 'main;f;b 0 1500' 'main;g;a 500 500' 'main;g;b 500 500')" \
        'passed b/a/-3500'
    same "$(gate 'main;f;bubble 5000 7' 'main;f;quick 0 1500')" 'passed quick/bubble/-3493'
}

@test "inlining a function, or moving code into one, passes" {
    need jq
    same "$(gate 'main;f 500 3500' 'main;f;helper 3000 0')" 'passed'
    same "$(gate 'main;f 3500 500' 'main;f;helper 0 3000')" 'passed'
}

@test "a costlier replacement trips the gate by its net cost" {
    need jq
    same "$(gate 'main;sort;quick 600 0' 'main;sort;bubble 0 5000')" 'failed bubble/quick/4400'
    run -3 --separate-stderr flamefold diff before after --fail-above 5%
    said 'bubble, replacing quick, grew by 45.83%'
}

@test "new work is not excused by what was removed elsewhere, nor by a rename above it" {
    need jq
    same "$(gate 'main;f 99 99' 'main;g 99 99' 'main;f;old 5000 0' 'main;g;fresh 0 1500')" 'failed'
    same "$(gate 'main;[app] 99 99' 'main;[app];old 5000 0' 'main;[app];fresh 0 1500')" 'failed'
    same "$(gate 'main;old;a 1000 0' 'main;old;b 5000 0' 'main;new;a 0 3000' 'main;new;b 0 2000')" \
        'failed new/old/-1000'
}

@test "a dispatcher's callers are not netted against each other" {
    need jq
    same "$(gate 'main;a;call 50 50' 'main;b;call 50 50' 'main;a;call;old 5000 0' 'main;b;call;fresh 0 1500')" failed
    same "$(flamefold diff before after --to json | jq -r '.regressions[0].change')" 1500
    same "$(gate 'main;v1;f 900 0' 'main;v2;f 0 900' 'main;v1;f;old 500 0' 'main;v2;f;fresh 0 500' | cut -d' ' -f1)" passed
}

@test "a gate that passes by netting says so" {
    need jq
    same "$(gate 'main;log 1000 0' 'main;fresh 0 900')" 'passed fresh/log/-100'
    contains "$(flamefold diff before after --fail-above 5% --to text)" 'fresh (9.00%) is taken to replace log (10.00%)'
    lacks "$(flamefold diff before after --fail-above 20% --to text)" 'taken to replace'
}

@test "a diff of different events warns, and one of alike events does not" {
    local event
    for event in cycles:u cycles:ppp instructions; do
        printf 'app 10 5.000001: 7 %s:\n\t7f01 work+0x1 (/bin/app)\n\n' "$event" >"$event"
    done
    lacks "$(flamefold diff cycles:u cycles:ppp 2>&1)" 'different events'
    run -0 --separate-stderr flamefold diff --weight samples --before cycles:u --after cycles:ppp instructions
    said 'instructions has instructions'
}

@test "table options that do nothing to a diff say so" {
    echo 'main;a 100 900' >both
    local option
    for option in --tree --cum --by=module --callers=a --callees=main; do
        run -0 --separate-stderr flamefold top both "$option"
        said "${option%=*} does nothing"
    done
}

@test "the total is judged though no function shows the growth" {
    need jq
    runs a 53 37 56 55 32
    runs b 59 74 76 78 62
    run -3 --separate-stderr flamefold diff --before a* --after b* --max-depth 1 --fail-above 5% --to json
    said 'regression: the total grew by 49.79%'
    same "$(jq -c '[.gate.verdict, .gate.offenders[].function]' <<<"$output")" '["failed","[total]"]'
}

@test "runs that vary too much to show the limit are inconclusive, and steady ones pass" {
    need jq
    runs a 400 600 500
    runs b 610 390 505
    run -0 --separate-stderr flamefold diff --before a* --after b* --fail-above 5% --to json -o -
    said 'the gate is inconclusive: the runs vary too much for a limit of 5%'
    same "$(jq -r .gate.verdict <<<"$output")" inconclusive
    contains "$(flamefold diff --before a* --after b* --fail-above 5% --to md)" '**Gate inconclusive:**'
    runs c 499 501 503
    runs d 498 502 504
    contains "$(flamefold diff --before c* --after d* --fail-above 5% --to text)" 'Gate passed'
}

@test "an [unsampled] line neither hides the period nor is blamed" {
    need jq
    printf '%s\n' 'g;a 50050050' 'g;b 701701701' 'g;[unsampled] 1065738' >before
    printf '%s\n' 'g;a 75075075' 'g;b 690690690' 'g;[unsampled] 67697443' >after
    run -0 --separate-stderr flamefold diff before after -n --fail-above 2% --to json
    same "$(jq -c '[.noise.period, .regressions]' <<<"$output")" '[1001001,[]]'
}

@test "a row names the caller in the user's code under which the cost grew" {
    need jq
    printf '%s\n' 'main;load;std::vector::push_back;malloc 100 900' 'main;save;malloc 2000 2000' \
        'main;load;std::vector::push_back 3001 3001' >both
    same "$(flamefold top both --to json | jq -r '.regressions[0].caller.function')" load
    printf '%s\n' 'main;flush;write;entry_SYSCALL_64;vfs_write;copy_page 100 900' 'main;b 5001 5001' >both
    contains "$(flamefold top both)" 'called from flush'
}

@test "a caller comes with its file and line" {
    local side
    for side in 50 500; do
        printf '{"shared":{"frames":[{"name":"count","file":"/src/b.cpp","line":15},
            {"name":"find","file":"/usr/include/c++/12/map","line":7},{"name":"compare"},{"name":"rest"}]},
            "profiles":[{"type":"sampled","name":"x","unit":"none","startValue":0,"endValue":1,
            "samples":[[0,1,2],[3]],"weights":[%s,1001]}]}' $side >$side.json
    done
    contains "$(flamefold diff 50.json 500.json --from speedscope --to md)" "\`count\` at \`b.cpp:15\`"
}

@test "--view report puts the verdict, the table and the graph on one page" {
    printf '%s\n' 'main;parse;lex 1000' 'main;idle 3001' >before
    printf '%s\n' 'main;parse;lex 2000' 'main;idle 3001' >after
    run -3 --separate-stderr flamefold diff before after --view report --fail-above 5%
    contains "$output" '>Gate failed:<'
    contains "$output" '>+24.99%<'
    contains "$output" '<title>idle'
    contains "$(flamefold diff after before --view report)" '>Cheaper:<'
    lacks "$(flamefold diff <(cat before - <<<'main;rare 9') after --view report)" 'Removed:'
    contains "$(flamefold diff <(cat before - <<<'main;gone 900') after --view report)" 'Removed:'
    run -2 --separate-stderr flamefold render before --view report
    said 'cannot show'
    need pdfinfo pdftotext
    flamefold diff before after --view report -o report.pdf
    contains "$(pdfinfo report.pdf | tr -s ' ')" 'Pages: 1'
    contains "$(pdftotext report.pdf -)" 'Regressions'
}
