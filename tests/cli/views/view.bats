#!/usr/bin/env bats
# The flame graph on a terminal: as text from render, and in the viewer, which runs in tmux.
load ../helpers

setup() {
    common_setup
    export LC_ALL=C.UTF-8
    unset NO_COLOR
    printf '%s\n' 'main;parse;scan 500' 'main;parse 100' 'main;print;scan 250' 'main;print;flush 149' 'main;rare;tiny 1' >app.folded
}

# A sanitized viewer that is told to hang up can spin for ever in its check for leaks.
kill_panes() {
    local pane
    for pane in $(terminal list-panes -a -F '#{pane_pid}'); do
        kill -KILL -- "-$pane" || true
    done
}

teardown() {
    [[ ! -S tmux.socket ]] || kill_panes
    [[ ! -S tmux.socket ]] || terminal kill-server || true
    [[ -z ${target-} ]] || kill "$target" || true
}

terminal() {
    tmux -u -S tmux.socket -f /dev/null "$@"
}

# start COMMAND: runs it at 80x24, and then says how it ended and whether the terminal is as it was.
start() {
    need tmux
    cat >session.sh <<END
trap : INT
modes=\$(stty -g)
$1
status=\$?
[[ \$(stty -g) == "\$modes" ]] && echo "ended with \$status, restored"
read -r
END
    terminal new-session -d -x 80 -y 24 'TERM=tmux-256color bash session.sh'
}

keys() {
    terminal send-keys "$@"
}

# shows REGEX [OPTION...]: waits until a line of the screen matches.
shows() {
    local try
    for ((try = 0; try < 600; try++)); do
        screen=$(terminal capture-pane -p "${@:2}")
        ! grep -qE -- "$1" <<<"$screen" || return 0
        sleep 0.05
    done
    printf 'expected to see: %s\n%s\n' "$1" "$screen"
    return 1
}

# mouse BUTTON COLUMN ROW, counted from 1: a press and a release, in the encoding that was asked for.
mouse() {
    if [[ $(terminal display -p '#{mouse_sgr_flag}') == 1 ]]; then
        keys -l "$(printf '\e[<%d;%d;%dM\e[<%d;%d;%dm' "$@" "$@")"
    else
        read -ra bytes < <(printf '1b 5b 4d %x %x %x ' $((32 + $1)) $((32 + $2)) $((32 + $3)) 35 $((32 + $2)) $((32 + $3)); echo)
        keys -H "${bytes[@]}"
    fi
}

@test "--to terminal draws boxes in proportion, with the root at the bottom" {
    run -0 flamefold render app.folded --to terminal --width 50
    same "$(sed -n 3,6p <<<"$output")" "[scan───────────────────]     [scan───────][flush]
[parse───────────────────────][print─────────────]
[main────────────────────────────────────────────]
[all─────────────────────────────────────────────]"
    contains "$(flamefold render app.folded --to terminal --inverted | sed -n 3p)" '[all─'
    contains "$(flamefold render app.folded --to terminal --highlight scan)" 'scan matches 75.00%'
}

@test "a deep text graph is folded to fit, and keeps the level at which it splits" {
    callers=$(seq -f 'f%g' -s ';' 300)
    printf '%s;left 1\n%s;right 1\n' "$callers" "$callers" >deep.folded
    run -0 flamefold render deep.folded --to terminal
    between "${#lines[@]}" 5 66
    contains "$output" '⋮ 299 levels'
    contains "$output" '][right─'
    between "$(flamefold render deep.folded --to terminal --full-height | wc -l)" 302 310
}

@test "render gives a terminal text, with names made harmless, and a pipe SVG" {
    need script
    printf 'a\e[2Jb;日本語 1\n' >odd.folded
    output=$(TERM=xterm-256color script -qec 'flamefold render odd.folded' /dev/null </dev/null)
    contains "$output" ';48;5;'
    contains "$output" 'a␛[2Jb'
    lacks "$output" '<svg'
    lacks "$(NO_COLOR=1 script -qec 'flamefold render odd.folded' /dev/null </dev/null)" $'\e'
    contains "$(script -qec 'flamefold render odd.folded --to svg' /dev/null </dev/null)" '<svg'
    contains "$(script -qec 'flamefold render odd.folded --flamechart' /dev/null </dev/null)" 'use -o FILE'
    contains "$(flamefold render odd.folded)" '<svg'
}

@test "view without a terminal says what to use instead" {
    run -2 --separate-stderr flamefold view app.folded
    said 'render --to terminal'
}

# bats test_tags=full
@test "keys move, zoom and search in a graph from a pipe, which follows resizing" {
    start 'cat app.folded | flamefold view'
    shows '^▏parse {42}▏print$'
    shows '48;5;[0-9]+m' -e
    keys Down Down Right
    shows '^total 399 samples, 39.90% · self 0'
    keys Enter
    shows '^▏scan {45}▏flush$'
    keys Escape
    shows '^▏parse {42}▸print$'
    keys / s c a n Enter
    shows '/scan matches 75.00%'
    keys / t i n y Enter n
    shows '^▸tiny$'
    keys r
    terminal resize-window -x 120 -y 40
    shows '^▏parse {66}▏print$'
    terminal resize-window -x 7 -y 3
    keys 2 3 4 '?' '?' r
    terminal resize-window -x 80 -y 24
    shows '^▏parse {42}▏print$'
    keys q
    shows 'ended with 0, restored'
}

# bats test_tags=full
@test "the mouse selects, zooms and changes pane, and NO_COLOR is honoured" {
    start 'NO_COLOR=1 flamefold view app.folded'
    shows '^\[parse─+\]\[print─+\]$'
    mouse 0 60 4
    shows '\]▸print─+\]$'
    shows '^total 399 samples'
    shows . -e
    run ! grep -E $'\e\\[[0-9;]*(3[0-8]|4[0-8])[;m]' <<<"$screen"
    mouse 0 60 4
    shows '^▸print─+\]$'
    mouse 2 1 4
    shows '^\[parse'
    mouse 0 14 1
    shows '^1 of 7 functions'
}

# bats test_tags=full
@test "the table, callers and callees have the figures of top" {
    start 'flamefold view app.folded'
    shows parse
    keys t
    shows '^ +750 +75.00% +750 +75.00% +scan$'
    keys Enter
    shows '^Called by'
    shows '^ +250 +25.00% +250 +25.00% +print$'
    keys j j Enter
    shows '^ +149 +14.90% +149 +14.90% +flush$'
    keys BSpace BSpace o
    shows '^main$'
    same "$(sed -n 3p <<<"$screen" | xargs)" "1,000 100% main"
}

# bats test_tags=full
@test "source is shown on request, and events are stepped through" {
    seq -f 'line %g' 20 >app.c
    python3 "$ROOT/tests/programs/annotate/write_pprof.py" >app.pb <<<$'main:app.c:3;work:app.c:12 9\nmain:app.c:4 1'
    start "flamefold view app.pb; flamefold view $DATA/jfr/jdk-minimal.jfr"
    shows main
    keys j s
    shows '^ +9 +90.00% +3  line 3$'
    keys k Enter
    shows '^ +9 +9 +90.00% +12  line 12$'
    keys q
    shows '130 samples of cpu \(4/4'
    keys e
    shows '\(1/4'
    lacks "$screen" '130 samples'
}

# bats test_tags=full
@test "a diff marks what grew and shrank, and lists the changes" {
    sed 's/flush 149/flush 949/; /parse;scan/d' app.folded >new.folded
    start 'NO_COLOR=1 flamefold view --diff app.folded new.folded'
    shows '\[\+flush─+\].*\[-scan'
    keys 2
    shows '^ +149 +949 +\+800 +\+53[0-9.]+% +flush$'
}

# bats test_tags=full
@test "the terminal is given back after Ctrl-C, a signal or a crash" {
    for ending in INT:0 TERM:143 QUIT:131 ABRT:134; do
        start "ulimit -c 0; bash -c 'echo \$\$ >pid; exec flamefold view app.folded'"
        shows parse
        same "$(terminal display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}')" 110
        kill -"${ending%:*}" "$(cat pid)"
        shows "ended with ${ending#*:}, restored"
        same "$(terminal display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}')" 001
        terminal kill-server
        rm -f tmux.socket
    done
}

# bats test_tags=full
@test "-p follows a running process, down to its lines, and outlasts it" {
    cc -O1 -g -o app "$ROOT/tests/programs/addresses/service.c"
    flamefold record -q -o probe.folded -- ./app 10 || skip "nothing may be recorded here"
    ./app 30000 3>&- &
    target=$!
    start "flamefold view -p $target"
    shows '▏churn'
    keys s
    shows '%  +18 .*sink \+='
    keys z
    shows 'frozen · '
    keys z
    kill "$target"
    shows "process $target has exited"
    keys q
    shows 'ended with 0, restored'
}

@test "diff gives a terminal text in place of SVG" {
    need script
    sed 's/scan 500/scan 900/' app.folded >new.folded
    on_terminal() {
        NO_COLOR=1 script -qec "flamefold diff app.folded new.folded $*" /dev/null </dev/null
    }
    contains "$(on_terminal --view flame)" '[+scan─'
    same "$(on_terminal --view report | grep -c '<svg')" 0
    contains "$(on_terminal --view report)" scan
    contains "$(on_terminal --view callgraph)" 'use -o FILE'
    contains "$(on_terminal --view flame --to svg)" '<svg'
    contains "$(flamefold diff app.folded new.folded --view flame)" '<svg'
}

@test "a slow reading of lines shows that time passes, keys still work, and Ctrl-C ends it" {
    start 'flamefold view app.folded'
    shows parse
    rm app.folded
    mkfifo app.folded
    keys s
    shows 'reading lines… ([1-9][0-9]*\.[0-9]|0\.[1-9]) s'
    keys /
    keys p a r s
    shows '/pars'
    keys C-c
    shows 'ended with 130, restored'
}

@test "asking for instructions that there are not says why" {
    start 'flamefold view app.folded'
    shows parse
    keys s a
    shows '^no instructions: this function|libcapstone'
}
