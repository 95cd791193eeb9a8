#!/usr/bin/env bats
# Each reader that uses threads gives what one thread gives. make sanitize-threads runs this file
# under ThreadSanitizer, where a race ends the program with an error.
load ../helpers

# alike ARGUMENT...
alike() {
    flamefold "$@" -j 1 >one
    flamefold "$@" -j 4 >four
    [[ -s one ]]
    cmp one four
}

@test "text is read in blocks, from a file, a pipe and gzip" {
    awk 'BEGIN { for (i = 0; i < 40000; i++)
        printf "app %d %d.5: 1 cpu-clock:\n\t1 leaf%d (/app)\n\t2 caller%d (/app)\n\n", i % 7, i, i % 900, i % 31 }' >perf.txt
    alike fold perf.txt
    same "$(weight <four)" 40000
    flamefold fold -j 4 <(cat perf.txt) >piped
    cmp one piped
    gzip -1 perf.txt
    alike fold perf.txt.gz
    seq 150000 | awk '{ print "main;f" $1 % 5000 ";g" $1 % 7, 1 }' >stacks.folded
    alike fold stacks.folded
    same "$(weight <four)" 150000
}

# random_stacks SEED: 2 MB of stacks that share callers, with names that begin alike.
random_stacks() {
    awk -v seed="$1" 'BEGIN {
        srand(seed)
        kinds = split("load load.cold loa load! read_from_the_disk write_to_the_network z", names)
        for (line = 0; line < 12000; line++) {
            for (depth = int(rand() * (depth + 1)); depth < 1 || rand() < 0.9; depth++)
                path[depth + 1] = (depth ? path[depth] ";" : "") names[1 + int(rand() ^ 2 * kinds)]
            print path[depth], 1 + int(rand() * 9)
        } }'
}

# summed < FOLDED: what fold must print.
summed() {
    awk '{ sum[$1] += $2 } END { for (stack in sum) print stack, sum[stack] }' | LC_ALL=C sort -k1,1
}

@test "threads that add to one tree and write it in pieces give what awk and sort give" {
    random_stacks 1 >a.folded
    random_stacks 2 >b.folded
    # One line is longer than any piece of the output.
    { printf 'read_from_the_disk;%.0s' {1..50000} && echo 'z 3'; } >>b.folded
    cat a.folded b.folded a.folded >all.folded
    summed <all.folded >expected
    for threads in 1 2 32; do
        flamefold fold -j "$threads" all.folded | cmp - expected
    done
    flamefold merge -j 4 a.folded b.folded a.folded | cmp - expected
}

@test "a tree that is large enough to be viewed on several threads gives the same pictures" {
    # 450,000 nodes. Views join the two tiers of a function, and with them their callees.
    awk 'BEGIN { srand(3); for (line = 0; line < 15000; line++) {
        stack = "node"
        for (depth = 0; depth < 36; depth++)
            stack = stack ";JS:" (rand() < 0.5 ? "*" : "~") "f" int(rand() ^ 4 * 6) " a.js:1"
        print stack, 1 + int(rand() ^ 8 * 500) } }' >tiers.folded
    alike fold tiers.folded
    alike render tiers.folded
    alike render --to html tiers.folded
    alike top tiers.folded
}

@test "large output reaches a pipe whole, and ends quietly when the pipe is closed" {
    awk 'BEGIN { for (i = 0; i < 500; i++) callers = callers "a_function_with_a_long_name;"
        for (i = 1000; i < 2500; i++) print callers i, i }' >deep.folded
    flamefold fold -j 4 deep.folded | cmp - deep.folded
    { flamefold fold -j 4 deep.folded 2>errors || true; } | head -c 15000000 | wc -c >count
    same "$(<count)" 15000000
    [[ ! -s errors ]]
}

@test "a bad line far into perf text is reported by its number" {
    awk 'BEGIN { for (i = 0; i < 30000; i++) {
        printf "app %d %d.000001: 1 cpu-clock:\n\t1 leaf%d (/app)\n\t2 caller (/app)\n", i % 7, i, i % 3
        if (i % 1000 == 0) print "  main.c:12\n\t3 main (/app)"
        if (i == 25000) print "\tnonsense here"
        print "" } }' >perf.txt
    line=$(grep -n nonsense perf.txt | cut -d: -f1)
    for threads in 1 4; do
        flamefold fold -j "$threads" perf.txt 2>&1 >/dev/null | grep "line $line\b"
    done
}

@test "the chunks of a JFR file are read side by side" {
    for _ in {1..8}; do cat "$DATA/jfr/asprof-cpu-alloc-lock.jfr"; done >chunks.jfr
    alike fold chunks.jfr
    same "$(weight <four)" $((8 * $(flamefold fold "$DATA/jfr/asprof-cpu-alloc-lock.jfr" | weight)))
}

# 60,000 timed samples of seven threads, in 20,000 stacks.
many_samples() {
    awk 'BEGIN { for (i = 0; i < 60000; i++) { n = i * 7919 % 20000
        printf "app %d %d.5: 1 cpu-clock:\n\t1 leaf%d (/app)\n\t2 caller%d (/app)\n\n", i % 7 + 1, i / 2, n % 900, n / 900 } }' >perf.txt
    flamefold fold perf.txt >expected
}

@test "the explorer's data is made in parts" {
    many_samples
    alike render perf.txt --to html
}

@test "one JFR chunk is read in slices" {
    many_samples
    flamefold convert perf.txt -o one.jfr
    alike fold one.jfr
    cmp four expected
    alike convert one.jfr --to pprof
    cat one.jfr one.jfr >two.jfr
    alike convert two.jfr --to pprof
}

@test "one pprof file is written and read in blocks, and its damage is found in the same place" {
    many_samples
    alike convert perf.txt --to pprof
    gzip -dcf one >ours.pb
    alike fold ours.pb
    cmp four expected
    alike convert ours.pb --to pprof
    cmp four <(flamefold convert perf.txt --to pprof)
    { head -c 1500000 ours.pb && printf '\377%.0s' {1..99} && tail -c +1500100 ours.pb; } >damaged.pb
    run -1 --separate-stderr flamefold fold damaged.pb -j 1
    said 'unreadable pprof data'
    # shellcheck disable=SC2154
    same "$(flamefold fold damaged.pb -j 4 2>&1)" "$stderr"
}

@test "so is one whose samples come before its tables, and which drops frames" {
    seq 90000 | awk '{ print "main;f" $1 % 5000 ";" ($1 % 3 ? "g" : "samples") ";h" $1 % 23, 1 }' |
        flamefold convert --to pprof | gzip -dcf >ours.pb
    # An empty sample goes first, and drop_frames last: string 1, the first type's name.
    { printf '\022\003\022\001\000' && cat ours.pb && printf '\070\001'; } >held.pb
    alike fold held.pb
    same "$(weight <four)" 90000
    same "$(grep -v ';g;' four | weight)" 30000
    lacks "$(cat four)" samples
}

@test "perf.data is relayed from one thread to another" {
    local name
    for name in dwarf group packed pipe; do
        gzip -dc "$DATA/perf-data/$name.data.gz" >perf.data
        alike fold perf.data
    done
}

@test "a large perf.data is read ahead in blocks" {
    gzip -dc "$DATA/perf-data/dwarf.data.gz" >small.data
    # The header gives the offset of the records at byte 40, and a size of 0 lets them run to the end.
    local start size i
    read -r start size < <(od -An -tu8 -j40 -N16 small.data)
    tail -c +$((start + 1)) small.data | head -c "$size" >records
    for i in {1..10}; do
        cat records records >twice && mv twice records
    done
    { head -c 48 small.data && head -c 8 /dev/zero && head -c "$start" small.data | tail -c +57; } >header
    cat header records >large.data
    (($(stat -c %s large.data) > 5000000))
    alike fold large.data
    same "$(weight <four)" $(($(flamefold fold small.data | weight) * 1024))
}

@test "a large picture and page are written in parts" {
    seq 30000 | awk '{ print "main;f" $1 % 100 ";g" $1, 1 + ($1 % 50 == 0) * 2000 }' >wide.folded
    alike render wide.folded --minwidth 0
    (($(grep -c '<title>g' four) == 30000))
    alike render wide.folded --to html
}

@test "many files are merged and compared" {
    local i
    for i in {1..60}; do
        seq 300 | awk -v i="$i" '{ print "main;f" ($1 * i) % 500, 1 }' >"$i.folded"
        cp "$DATA/pprof/recording-v1.pb.gz" "$i.pb.gz"
    done
    alike merge ./*.folded
    same "$(weight <four)" 18000
    alike merge ./*.pb.gz
    alike diff 1.folded 2.folded --to folded
}

# A pipe is walked one sample at a time, so it shows what the threads must give.
@test "stacks are unwound and built on several threads while processes come and go" {
    need perf
    cc -O1 -g -pthread -fomit-frame-pointer -o bare "$ROOT/tests/programs/perf-data/work.c" -ldl
    perf record -q -N --no-bpf-event -m 2M -e cpu-clock:u -F 9999 --call-graph dwarf,2048 -o - -- \
        sh -c './bare calls threads; ./bare calls' >perf.data 2>/dev/null ||
        skip "perf may not record here"
    flamefold convert --to pprof -j 1 <(cat perf.data) | flamefold fold --addrs >piped
    grep -q ';main;calls;leaf' piped
    alike convert perf.data --to pprof
    flamefold fold --addrs four | cmp - piped
}
