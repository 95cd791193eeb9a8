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

@test "the chunks of a JFR file are read side by side" {
    for _ in {1..8}; do cat "$DATA/jfr/asprof-cpu-alloc-lock.jfr"; done >chunks.jfr
    alike fold chunks.jfr
    same "$(weight <four)" $((8 * $(flamefold fold "$DATA/jfr/asprof-cpu-alloc-lock.jfr" | weight)))
}

@test "perf.data is relayed from one thread to another" {
    local name
    for name in dwarf group packed pipe; do
        gzip -dc "$DATA/perf-data/$name.data.gz" >perf.data
        alike fold perf.data
    done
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
