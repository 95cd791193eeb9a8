#!/usr/bin/env bats
# The tables of top other than the plain one: docs/top.md.
load ../helpers

rows() {
    flamefold top "$@" --to csv | sed 1d | cut -d, -f1,2,4,6 | tr -d '"' | paste -sd ' '
}

@test "--tree branches only where the calls do" {
    printf 'main;%s\n' 'parse;lex 30' 'parse;lex;read 40' 'print;a 20' 'print;b 10' >in
    same "$(flamefold top in --tree | sed '1,3d; s/.*%  //')" \
        "$(printf '%s\n' main '├ parse' '│ lex' '│ read' '└ print' '  ├ a' '  └ b')"
    same "$(rows in --tree --limit 4)" 'main,0,100,0 parse,0,70,1 lex,30,70,2 read,40,40,3'
}

@test "--callees mirrors --callers, and counts a recursive call once" {
    printf 'main;%s\n' 'f;f;f;g 5' 'f;h 3' 'g 9' >in
    same "$(rows in --callees '^f$')" 'g,5,5 f,0,5 h,3,3'
    same "$(rows in --callers '^g$')" 'main,9,9 f,5,5'
    contains "$(flamefold top in --callees '^f$' --to json)" '"callees_of": "^f$"'
    run -0 --separate-stderr flamefold top in --callees '^g$'
    said 'matches no frame that calls another'
    run -2 --separate-stderr flamefold top in --callees f --tree
    said 'different tables'
}

@test "--by lists modules, files and labels" {
    printf '%s\n' 'app 7/7 1.0: 3 cycles:' '  10 copy (/lib/libc.so.6)' '  20 main (/bin/app)' '' \
        'job 7/8 1.1: 2 cycles:' '  30 step (inlined)' '  30 main (/bin/app)' '' >perf
    same "$(rows perf --by module)" 'libc.so.6,3,3 app,2,5'
    same "$(rows perf --by thread)" 'app,3,3 job,2,2'
    printf '%s\n' 'run (a.py:1);parse (lib/b.py:7) 4' 'run (a.py:1);memcpy 1' >in
    same "$(rows in --by file)" 'lib/b.py,4,4 [unknown],1,1 a.py,0,5'
    run -0 --separate-stderr flamefold top in --by host
    said 'no sample has a host'
}

@test "a terminal and Markdown get short names, and CSV and pipes whole ones" {
    need script
    name="std::map<$(printf 'std::string, %.0s' {1..80})int>::operator[]"
    echo "main;$name 1" >in
    contains "$(script -qec 'stty cols 70; flamefold top in' /dev/null)" '100%  std::map::operator[]'
    contains "$(flamefold top in --to markdown)" 'std::map::operator[]'
    contains "$(flamefold top in --to csv)" "$name"
    contains "$(flamefold top in)" "$name"
    contains "$(flamefold render in --to dot)" 'label="std::map::operator[]'
}

@test "a name that is pasted from a table finds that function, and no other" {
    need jq
    printf '%s\n' 'main;[ld-linux.so+0x1f0];a 1' 'main;[app+0x1f0];b 2' 'main;main.(*T).run;c 4' 'main;area(int);d 8' >in
    for pair in '[ld-linux.so+0x1f0] a' '[app+0x1f0] b' 'main.(*T).run c' 'area(int) d'; do
        same "$(flamefold top in --callees "${pair% *}" --to json | jq -r '.functions[].name')" "${pair#* }"
        same "$(flamefold annotate "${pair% *}" in --to json | jq -r '.functions[].name')" "${pair% *}"
    done
    same "$(flamefold fold in --focus '^[app+0x1f0]$|^d$')" "$(printf '%s\n' '[app+0x1f0];b 2' 'd 8')"
    same "$(flamefold fold in --include '\Q[app+0x1f0]\E')" 'main;[app+0x1f0];b 2'
    same "$(flamefold fold in --include '\[app\+0x1f0]')" 'main;[app+0x1f0];b 2'
    same "$(flamefold fold in --include '[app+0x2f0]' 2>/dev/null)" ''
}
