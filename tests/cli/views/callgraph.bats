#!/usr/bin/env bats
load ../helpers

# edges ARGUMENT... < FOLDED: "caller callee weight style" as Graphviz reads them.
edges() {
    flamefold render --to dot "$@" |
        gvpr 'E { printf("%s\\n%s\\n%s %s\n", tail.label, head.label, label, hasAttr($, "style") ? style : "") }' |
        sed -E 's/\\n(self|total) [^\\]*//g; s/\\n */ /g; s/ +$//' | sort
}

@test "calls are added up over stacks, and recursion is counted once" {
    need gvpr
    printf '%s\n' 'main;a;c 10' 'main;b;a;c 20' 'main;a;b;a;b 40' 'main;c;c;c 30' >in
    same "$(edges in)" "a b 40
a c 30
b a 60
main a 50
main b 20
main c 30"
    contains "$(flamefold render in --to dot)" 'a\ntotal 70 (70.00%)'
    contains "$(flamefold render in --to dot)" 'c\nself 60 (60.00%)'
}

@test "pruning keeps the functions that spend or divide, and dashes calls through the rest" {
    need gvpr
    printf '%s\n' 'start;r1;r2;main;r3;hot 600' 'start;r1;r2;main;warm 399' 'start;r1;r2;main;tiny 1' >in
    same "$(edges in --nodes 3)" $'main hot 600 dashed\nmain warm 399'
    contains "$(flamefold render in --to dot)" 'Showing 7 of 8 functions'
}

@test "calls pass through unnamed frames, which keep only their own cost" {
    need gvpr
    printf '%s\n' 'main;[app];plan;[app];scan 60' 'main;[app];plan;[app] 30' 'main;[app] 10' >in
    same "$(edges in)" $'main [app] 10\nmain plan 90 dashed\nplan [app] 30\nplan scan 60 dashed'
}

@test "a tangle of thousands of calls stays small" {
    awk 'BEGIN { srand(1); for (i = 0; i < 5000; i++) printf "f%d;f%d;f%d 1\n", rand() * 150, rand() * 150, rand() * 150 }' |
        flamefold render -o out.dot
    same "$(grep -c '^  n[0-9]* \[' out.dot)" 60
    between "$(grep -c -- ' -> ' out.dot)" 50 96
}

@test "a diff shows changes, and none that is noise on its edges" {
    need gvpr
    printf '%s\n' 'main;grew 500 1500' 'main;gone 700 0' 'main;wobble 1000 1013' >in
    same "$(edges in)" $'main gone -700\nmain grew +1,000\nmain wobble'
    contains "$(flamefold render in --to dot)" 'gone\nself -700 (removed)'
}

@test "Graphviz draws it as SVG, PNG and PDF, with names as text" {
    need dot xmllint pdftotext
    local name='a"\N<b>&amp\G'
    printf 'main;%s 5\nmain;%s\xff\x01 5\n' "$name" "$(printf '%040000d' 0)" >in
    run -0 --separate-stderr flamefold render in --view callgraph --title "T$name" -o out.svg -o out.png -o out.pdf
    same "$(xmllint --nonet --xpath "count(//*[name()='text' and (.='$name' or .='T$name')])" out.svg)" 2
    same "$(head -c 4 out.png | tail -c 3)" PNG
    contains "$(pdftotext out.pdf -)" 'self 5 (50.00%)'
}

@test "a missing or failing dot is explained, and leaves no file" {
    echo 'a;b 1' >in
    mkdir bin
    run -1 --separate-stderr env PATH="$PWD/bin" "$FF_BUILD/flamefold" render in --view callgraph -o out.svg
    said 'install the package graphviz'
    printf '#!/bin/sh\necho no layout >&2\nexit 1\n' >bin/dot
    chmod +x bin/dot
    run -1 --separate-stderr env PATH="$PWD/bin" "$FF_BUILD/flamefold" render in --view callgraph -o out.svg
    said 'failed: no layout'
    [ ! -e out.svg ]
}
