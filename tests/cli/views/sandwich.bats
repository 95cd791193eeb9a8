#!/usr/bin/env bats
# The picture of one function's callers and callees.
load ../helpers

setup() {
    common_setup
    cat >in.folded <<'END'
main;parse;alloc;mmap 10
main;parse;alloc 5
main;draw;alloc;grow;alloc;mmap 20
main;draw;paint 60
alloc 5
END
}

# boxes PANEL: "DEPTH WIDTH NAME" for each box of a panel; the callees are 1, and the callers 2.
boxes() {
    awk -v wanted="$1" '/<g class="panel"/ { panel++ } panel == wanted' |
        sed -n 's/.*<g data-d="\([0-9]*\)" data-x="[^"]*" data-w="\([^"]*\)"[^>]*><title>\([^(]*\) (.*/\1 \2 \3/p'
}

@test "each sample counts once among the callers and once among the callees" {
    flamefold render in.folded --view sandwich --focus '^alloc$' -o out.svg
    same "$(boxes 1 <out.svg)" $'0 40 alloc\n1 20 grow\n2 20 alloc\n3 20 mmap\n1 10 mmap'
    same "$(boxes 2 <out.svg)" $'0 40 alloc\n1 20 draw\n2 20 main\n1 15 parse\n2 15 main'
    contains "$(cat out.svg)" '40.00% of 100'
    flamefold render in.folded --view sandwich --focus '^alloc$' --reverse -o reversed.svg
    same "$(boxes 2 <reversed.svg)" "$(boxes 2 <out.svg)"
}

@test "several matching functions share the middle, and other filters apply first" {
    same "$(flamefold render in.folded --view sandwich --focus 'parse|draw' -X paint | boxes 2)" \
        $'0 35 2 matching functions\n1 20 draw\n2 20 main\n1 15 parse\n2 15 main'
}

@test "a sandwich is refused without a function, or where it cannot be drawn" {
    run -2 flamefold render in.folded --view sandwich
    contains "$output" 'name it with --focus'
    run -2 flamefold render in.folded --view sandwich --focus alloc -o out.html
    contains "$output" 'cannot show --view sandwich'
    run ! flamefold render in.folded --view sandwich --focus absent -o out.svg
    contains "$output" 'matches no function'
    [[ ! -e out.svg ]]
}
