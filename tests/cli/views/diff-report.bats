#!/usr/bin/env bats
# Which functions a diff's report blames, and the report's formats.
load ../helpers

# blamed 'STACK BEFORE AFTER'...: each finding as function/cost/change.
blamed() {
    printf '%s\n' "$@" 'main;steady 9001 9001' | flamefold top --to json |
        jq -r '[.regressions[], .improvements[] | "\(.function)/\(.cost)/\(.change)"] | join(" ")'
}

@test "a slower leaf is blamed, and none of its callers" {
    need jq
    same "$(blamed 'main;a;b;leaf 500 1500' 'main;a;other 700 700')" 'leaf/total/1000'
}

@test "a function whose callees all grew alike is blamed for them" {
    need jq
    same "$(blamed 'main;loop;a 300 900' 'main;loop;b 200 600')" 'loop/total/1000'
}

@test "callees that grew at different rates are blamed apart" {
    need jq
    same "$(blamed 'main;p;q;a 2000 4000' 'main;p;q;b 2000 3000' 'main;p 5 9')" \
        'a/total/2000 b/total/1000'
}

@test "a function's own code is told from its callees" {
    need jq
    same "$(blamed 'main;f 300 900' 'main;f;g 4000 4000')" 'f/self/600'
}

@test "a helper that is a little slower for every caller is found" {
    need jq
    mapfile -t stacks < <(seq -f 'main;caller%g;malloc 6 12' 60)
    same "$(blamed "${stacks[@]}" "${stacks[@]/;malloc 6 12/ 50 50}")" 'malloc/total/360'
}

@test "a function that is put between two others, taken out or renamed is no change" {
    need jq
    same "$(blamed 'main;work;x 1000 0' 'main;outer;inner;work;x 0 1003')" ''
    same "$(blamed 'main;wrap;work 1000 0' 'main;work 0 1003')" ''
    same "$(blamed 'main;old;work 1000 0' 'main;new;work 0 1003')" ''
    echo 'main;work 1001' >before
    echo 'main;wrap;work 1003' >after
    run -0 flamefold diff before after --fail-above 5%
}

@test "what a wrapper adds is blamed, and so is new code that calls old code" {
    need jq
    same "$(blamed 'main;work 2000 0' 'main;wrap;work 0 2000' 'main;wrap 0 300' \
        'main;wrap;log 0 400')" 'log/total/400 wrap/self/300'
    same "$(blamed 'main;work 2000 2000' 'main;audit;work 0 900')" 'audit/total/900'
}

@test "a gate that has too few samples to see its limit says so" {
    printf '%s\n' 'main;a 50' 'main;b 51' >before
    { cat before; echo 'main;c 9'; } >after
    run -0 --separate-stderr flamefold diff before after --fail-above 5%
    said 'too few samples for a limit of 5%'
    run -0 --separate-stderr flamefold diff before after --fail-above 20%
    lacks "${stderr?}" 'too few'
}

@test "new and removed code is named by its entry point" {
    need jq
    same "$(blamed 'main;feature;helper 0 800' 'main;steady;legacy;inner 500 0')" \
        'feature/total/800 legacy/total/-500'
}

@test "a regression is not hidden by an improvement beside it" {
    need jq
    same "$(blamed 'main;p;a 500 1500' 'main;p;b 1500 500')" 'a/total/1000 b/total/-1000'
}

@test "recursion is counted once" {
    need jq
    same "$(blamed 'main;f;g;f 200 600' 'main;f;f;f 200 600' 'main;g 900 900')" 'f/total/800'
}

@test "what one finding explains is left out of the next" {
    need jq
    same "$(blamed 'main;p;fresh 0 2000' 'main;p;a 500 800' 'main;p;b 500 800')" \
        'fresh/total/2000 p/rest/600'
}

@test "a stack of 100,000 frames is no trouble" {
    need jq
    same "$(blamed "$(seq -s ';' -f 'f%g' 100000) 100 900")" 'f100000/total/800'
}

@test "the recorded pair shows the changes made to its program, and no others" {
    need jq
    run -0 flamefold diff "$ROOT"/samples/logstats/{before,after}.folded --to json
    same "$(jq -r '[.regressions[].function] | join(" ")' <<<"$output")" \
        'find_entry validate_utf8'
    same "$(jq -r '[.improvements[].function] | join(" ")' <<<"$output")" \
        'sort_by_byte sort_latencies'
    same "$(jq -r '[.replacements[].replaces] | join(" ")' <<<"$output")" 'merge_runs checksum_line'
}

@test "Markdown has the figures and links its picture from where it lies" {
    mkdir reports 'my pictures'
    printf 'main;a 600\nmain;b 19401\n' >before
    printf 'main;a 1000\nmain;b 19401\n' >after
    flamefold diff before after -o 'my pictures/diff (1).svg' -o reports/diff.md
    contains "$(<reports/diff.md)" '](../my%20pictures/diff%20%281%29.svg)'
    contains "$(<reports/diff.md)" "| \`a\` | 600 | 1,000 | +400 | +66.67% | +2.00% | >99.9% | total |"
    lacks "$(flamefold diff before after --to markdown)" '!['
}

@test "names stay text in every form" {
    need jq
    local name=$'=@x|<img src=y>"\e[31m'
    printf 'main;%s 100 900\nmain;b 5001 5001\n' "$name" >both
    same "$(flamefold top both --to json | jq -r '.regressions[0].function')" "$name"
    contains "$(flamefold top both --to markdown)" "| \`=@x\\|<img src=y>\"␛[31m\` |"
    contains "$(flamefold top both --to csv)" $'\n"\'=@x|<img src=y>""␛[31m",total,100,900,800,800,'
    lacks "$(flamefold top both --to text)" $'\e'
}

@test "--limit keeps the largest, and says that there are more" {
    printf '%s\n' 'a 0 300' 'b 0 500' 'c 0 100' 'd 1001 1001' >both
    run -0 flamefold top both --limit 1
    contains "$output" $'  b\n  Smaller ones are left out'
}
