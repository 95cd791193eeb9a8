#!/usr/bin/env bats
# Source and instructions with their costs.
load ../helpers

SERVICE=$ROOT/tests/programs/addresses/service.c

# pprof [BINARY BUILD-ID] < STACKS; the script says how stacks are written.
pprof() {
    python3 "$ROOT/tests/programs/annotate/write_pprof.py" "$@"
}

# numbered FILE: a hundred lines that each say which they are, written long ago.
numbered() {
    mkdir -p "$(dirname "$1")"
    seq -f "text of ${1##*/} %g." 100 >"$1"
    touch -d 2001-01-01 "$1"
}

# costs ARGUMENT...: "LINE SELF TOTAL" for each line of the first function.
costs() {
    flamefold annotate "$@" --to json | jq -r '.functions[0].files[].lines[] | "\(.line) \(.self) \(.total)"'
}

perf_record() {
    need perf
    cc -O2 -g -Wl,--build-id -o app "$SERVICE"
    perf record -q -N --no-bpf-event -e cpu-clock:u -F 1999 ./app || skip "perf may not record here"
}

setup() {
    common_setup
    export HOME=$BATS_TEST_TMPDIR
    numbered app.c
    numbered app.h
    pprof >app.pb <<'END'
main:app.c:5;work:app.c:20 10
main:app.c:5;work:app.c:21+step:app.h:7 50
main:app.c:5;work:app.c:21+step:app.h:8;leaf:app.c:90 5
main:app.c:5;work:app.c:60;work:app.c:60;work:app.c:20 20
main:app.c:6 15
END
}

@test "lines have their costs, inlined callees stand under their call, and cold stretches are elided" {
    run -0 flamefold annotate '^work$' app.pb -C 1
    same "$output" "Total: 100 samples (samples)

self  total  total%
  30     85  85.00%  work
                     app.c
                     19  text of app.c 19.
  30     30  30.00%  20  text of app.c 20.
         55  55.00%  21  text of app.c 21.
                        ┌ step (inlined)  app.h
  50     50  50.00%   7 │ text of app.h 7.
          5   5.00%   8 │ text of app.h 8.
                     22  text of app.c 22.
                      ⋮
                     59  text of app.c 59.
         20  20.00%  60  text of app.c 60.
                     61  text of app.c 61."
    contains "$(flamefold annotate '^work$' app.pb --full)" "text of app.c 40."
}

@test "a long function loses its tiny costs, but not where their lines are shown" {
    { seq -f 'f:app.c:%g 1' 90; echo 'f:app.c:50 999'; } | pprof >long.pb
    run -0 flamefold annotate f long.pb -C 1
    same "$(grep -o '[0-9.]*%  *[0-9]*  text' <<<"$output" | xargs)" "0.09% 49 text 91.83% 50 text 0.09% 51 text"
    contains "$output" "lines under 0.5% of the function are left out"
    contains "$(flamefold annotate f long.pb --full)" "text of app.c 90."
}

@test "the function that runs most itself comes first, or with --cum the largest total" {
    names() { flamefold annotate . app.pb --to json "$@" | jq -r '[.functions[].name] | join(" ")'; }
    same "$(names)" "work step main leaf"
    same "$(names --cum --limit 2)" "main work"
    contains "$(flamefold annotate . app.pb --limit 1)" "3 more functions"
}

@test "a missing, newer or shorter source is said, and the costs still show" {
    touch -d 2002-01-01 app.pb
    lacks "$(flamefold annotate main app.pb)" '!'
    touch app.c
    contains "$(flamefold annotate main app.pb)" "! the source is newer than the profile"
    echo 'int x;' >app.c
    contains "$(flamefold annotate main app.pb)" "! the source has only 1 line,"
    rm app.c
    run -0 flamefold annotate main app.pb
    contains "$output" "! source not found; --source-dir"
    contains "$output" "85  85.00%  5  → work"
}

@test "--source-dir finds a tree that has moved, from above or below, and guesses at nothing" {
    pprof >moved.pb <<<'f:/build/x/lib/util.c:3 1'
    numbered checkout/one/lib/util.c
    numbered checkout/one/test/util.c
    found() { flamefold annotate f moved.pb --source-dir "$1" --to json | jq -r '.functions[0].files[0].found_at'; }
    same "$(found checkout/one)" checkout/one/lib/util.c
    same "$(found checkout/one/lib)" checkout/one/lib/util.c
    same "$(found checkout)" checkout/one/lib/util.c
    numbered checkout/two/lib/util.c
    same "$(found checkout)" null
    run -2 flamefold annotate f moved.pb --source-dir nowhere
}

@test "only regular files that look like source are read" {
    for name in notes.txt key .hidden.c; do echo 'the secret' >$name; done
    ln -s key link.c
    printf 'the secret\n\0' >binary.c
    mkfifo pipe.c
    mkdir folder.c
    for name in notes.txt key .hidden.c link.c binary.c pipe.c folder.c app.c/../key; do
        pprof >foreign.pb <<<"f:$PWD/$name:1 1"
        for format in text json html; do
            run -0 timeout 20 flamefold annotate f foreign.pb --to $format --source-dir .
            lacks "$output" "the secret"
            [[ $output == *"does not look like a source file"* || $name == */* ]]
        done
    done
    printf '#!/usr/bin/env python3\nwork()\n' >tool
    contains "$(pprof <<<'f:tool:2 1' | flamefold annotate f)" 'work()'
}

@test "--no-source and the other commands' outputs hold no file's text" {
    for format in text json html; do
        contains "$(flamefold annotate . app.pb --to $format)" "text of app.c 20."
        lacks "$(flamefold annotate . app.pb --to $format --no-source)" "text of"
    done
    lacks "$(flamefold render app.pb --to html)$(flamefold render app.pb --to svg)" "text of app"
}

@test "source and names stay text, whatever they hold and however the file was saved" {
    printf '\xef\xbb\xbf\tif (a<b) "\e[2J" <script>\xff\r\n' >odd.c
    pprof >odd.pb <<<$'<img>\e[H:odd.c:1 1'
    run -0 flamefold annotate . odd.pb
    contains "$output" '1      if (a<b) "␛[2J" <script>�'
    lacks "$output" $'\e'
    lacks "$output" '␍'
    flamefold annotate . odd.pb -o odd.html -o odd.json
    lacks "$(cat odd.html)" '<script'
    lacks "$(cat odd.html)" '<img'
    same "$(jq -r '.functions[0].name' odd.json)" $'<img>\e[H'
}

@test "a diff shows both sides, and each side's own file where they differ" {
    numbered new/app.c
    pprof >new.pb <<<$'main:app.c:6 40\nwork:new/app.c:33 7'
    contains "$(flamefold annotate main --diff app.pb new.pb)" "      15        40         15         40  6  text of app.c 6."
    same "$(flamefold annotate main --before app.pb --after new.pb app.pb --to json |
        jq -c '.functions[0].files[0].lines[1] | [.line, .self_before, .self]')" "[6,15,27.5]"
    same "$(flamefold annotate work --diff app.pb new.pb --to json |
        jq -c '[.functions[0].files[] | [.file, (.lines[0] | .self_before, .self)]]')" '[["app.c",30,0],["new/app.c",0,7]]'
    flamefold diff app.pb new.pb -o diff.pb.gz
    contains "$(flamefold annotate main diff.pb.gz)" "      15        40"
}

@test "V8's self cost goes to the lines that its ticks name" {
    profile=$DATA/cpuprofile/node.cpuprofile
    expected=$(jq -r '[.nodes[] | select(.callFrame.functionName == "match") | .positionTicks[]?] |
        group_by(.line)[] | .[0].line' "$profile")
    same "$(costs '^match$' "$profile" | awk '$2 { print $1 }')" "$expected"
    cat >ticks.cpuprofile <<'END'
{"nodes":[{"id":1,"callFrame":{"functionName":"f","url":"file:///a.js","lineNumber":9},
"positionTicks":[{"line":12,"ticks":3},{"line":15,"ticks":1}]}],
"startTime":0,"endTime":4,"samples":[1,1,1,1],"timeDeltas":[0,1,1,1]}
END
    same "$(costs f ticks.cpuprofile --weight samples)" $'12 3 3\n15 1 1'
    same "$(flamefold fold ticks.cpuprofile --lines --weight samples)" "f:a.js:10 4"
}

@test "a Java method's file is found from its class" {
    numbered shop/src/main/java/Shop.java
    numbered jdk/java.base/java/util/ArrayList.java
    run -0 flamefold annotate 'Shop.allocate' "$DATA/jfr/jdk-minimal.jfr" --source-dir shop --source-dir jdk
    contains "$output" "7  text of Shop.java 7."
    contains "$output" "ArrayList.add (inlined)  ArrayList.java"
    contains "$(flamefold annotate ArrayList.add "$DATA/jfr/jdk-minimal.jfr" --source-dir jdk)" jdk/java.base/java/util/ArrayList.java
}

@test "mistakes get a way out" {
    run -1 --separate-stderr flamefold annotate wrok app.pb
    said "no function with samples matches 'wrok'"
    run -2 --separate-stderr flamefold annotate work app.pb -o out.svg
    said "text, json or html"
    run -2 --separate-stderr flamefold annotate work --diff app.pb
    said "--diff BEFORE AFTER"
    run -0 --separate-stderr flamefold annotate a <<<'a;b 1'
    said "no frame has a line number"
}

# bats test_tags=full
@test "the cost of every line agrees with go tool pprof -list" {
    need go
    profile=$DATA/pprof/go-after.cpu.pb.gz
    # pprof lists no line of a file that it cannot open.
    for file in $(flamefold annotate . "$profile" --to json | jq -r '.functions[].files[].file' | sort -u); do
        mkdir -p "tree/$(dirname "$file")"
        seq 9999 >"tree/$file"
    done
    theirs=$(go tool pprof -sample_index=samples -source_path "$PWD/tree" -list . "$profile" | awk '
        /^ROUTINE/ { name = $3 } $3 ~ /^[0-9]+:/ && $2 != "." { print name, $3 + 0, $1 + 0, $2 }' | sort)
    between "$(wc -l <<<"$theirs")" 100 10000
    same "$(flamefold annotate . "$profile" --weight samples --to json | jq -r '.functions[] |
        .name as $name | .files[].lines[] | "\($name) \(.line) \(.self) \(.total)"' | sort)" "$theirs"
}

# bats test_tags=full
@test "the cost of every instruction and line agrees with perf annotate" {
    need objdump
    perf_record
    perf annotate -i perf.data --stdio -n -l --no-source hot >theirs
    flamefold annotate '^hot$' perf.data --asm --weight samples -o ours.json
    instructions=$(awk '$2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print "0x" substr($3, 1, length($3) - 1), $1 }' theirs)
    between "$(weight <<<"$instructions")" 100 1000
    same "$(jq -r '.functions[0].code[0].instructions[] | "\(.address) \(.self)"' ours.json)" "$instructions"
    by_line() { awk '$2 { sum[$1] += $2 } END { for (line in sum) print line, sum[line] }' | sort; }
    same "$(jq -r '.. | .lines? // empty | .[] | "\(.line) \(.self)"' ours.json | by_line)" \
        "$(paste -d' ' <(cut -d' ' -f1 <<<"$instructions" | addr2line -e app | sed 's/.*://; s/ .*//') \
            <(cut -d' ' -f2 <<<"$instructions") | by_line)"
    read -r percent place < <(grep -m1 -E '^ +[0-9.]+ service.c:' theirs)
    between "$(jq --argjson line "${place#*:}" '[.. | .lines? // empty | .[]] |
        100 * (map(select(.line == $line).self) | add) / (map(.self) | add)' ours.json |
        awk -v theirs="$percent" '{ print $1 - theirs }')" -1.5 1.5
}

@test "--asm names calls, marks jumps, and says when the binary is gone" {
    cc -O1 -g -Wl,--build-id -o app "$SERVICE"
    flamefold record -q -F 499 -o run.pb.gz -- ./app || skip "nothing may be recorded here"
    run -0 flamefold annotate '^main$' run.pb.gz --asm
    [[ $output =~ [67][0-9]\.[0-9]+%\ +[0-9a-f]+\ +(callq|bl)\ +#?0x[0-9a-f]+\ \<hot\> ]]
    run -0 flamefold annotate '^churn$' run.pb.gz --asm
    contains "$output" "instructions of hot in $PWD/app"
    contains "$output" "in churn  sink += "
    target=$(grep -m1 -oP '0x\K[0-9a-f]+(?= ↑)' <<<"$output")
    contains "$output" "$target  ▸ "
    rm app
    run -0 flamefold annotate '^churn$' run.pb.gz --asm
    contains "$output" "! binary not found; --symfs"
    contains "$output" "the hot line"
}

@test "the disassembler is chosen by the binary's machine" {
    # add x0, x0, #1; cbnz x1, spin; ret. The bytes are linked here, and the header is then changed.
    cat >spin.s <<'END'
.globl spin
.type spin, %function
spin: .long 0x91000400, 0xb5ffffe1, 0xd65f03c0
.size spin, 12
END
    cc -shared -nostdlib -Wl,--build-id=0x0123456789abcdef -o spin.so spin.s
    start=$((0x$(nm spin.so | awk '$3 == "spin" { print $1 }')))
    printf '\xb7' | dd of=spin.so bs=1 seek=18 conv=notrunc status=none
    printf 'spin::0@%x 3\nspin::0@%x 1\n' $start $((start + 4)) | pprof "$PWD/spin.so" 0123456789abcdef >arm.pb
    same "$(flamefold annotate spin arm.pb --asm --to json |
        jq -r '.functions[0].code[0].instructions[] | "\(.mnemonic) \(.self) \(.target)"')" \
        "$(printf 'add 3 null\ncbnz 1 0x%x\nret 0 null' $start)"
}

@test "without its module, --asm names the package and the rest works" {
    cp "$FF_BUILD/flamefold" alone
    run -1 --separate-stderr ./alone annotate work app.pb --asm
    said libcapstone
    run -0 ./alone annotate work app.pb
}
