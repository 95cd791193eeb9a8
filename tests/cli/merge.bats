#!/usr/bin/env bats
# Merging files and directories.
load helpers

perf_text() {
    printf 'main 1 5.000001: %s %s:\n\t%16x read (/app)\n\n' "$1" "$2" 1
}

@test "files, directories and lists add up across formats and compressions" {
    mkdir -p fleet/rack/.hidden
    echo 'main;read 1' >fleet/a.folded
    echo 'main;read 0.5' | gzip >fleet/rack/b.gz
    echo 'not a profile' >fleet/rack/.hidden/notes
    perf_text 10 cycles >'with space.txt'
    echo 'main 100' >last
    printf 'with space.txt\r\n\r\nlast\r\n' >list
    same "$(flamefold merge fleet --files-from list)" $'main 100\nmain;read 11.5'
    same "$(printf 'last\0last\0' | flamefold merge --files-from -)" "main 200"
}

@test "a directory's own merged output is not counted again" {
    mkdir fleet && echo 'a 1' >fleet/one && echo 'a 2' >fleet/two
    flamefold merge fleet -o fleet/all.folded
    flamefold merge fleet -o fleet/all.folded
    same "$(cat fleet/all.folded)" "a 3"
}

@test "--prefix-source uses as much of the path as tells the files apart, and sets a label" {
    mkdir web1 web2 && echo 'a 1' >web1/cpu && echo 'a 2' >web2/cpu && echo 'a 3' >db
    same "$(flamefold merge --prefix-source ./web1/cpu db)" $'cpu;a 1\ndb;a 3'
    same "$(flamefold merge --prefix-source web1 web2)" $'web1/cpu;a 1\nweb2/cpu;a 2'
    same "$(flamefold merge --prefix-source web1 web2 --label source=web2/cpu)" 'web2/cpu;a 2'
}

@test "--normalize gives each input equal weight" {
    printf 'a 1\nb 3\n' >small && printf 'a 9000\n' >large
    same "$(flamefold merge --normalize small large)" $'a 1250000\nb 750000'
}

@test "known units that differ are refused, naming both" {
    perf_text 10 cycles >one && perf_text 10 cpu-clock >two && echo 'a 1' >plain
    run -1 --separate-stderr flamefold merge plain one two --keep-going
    said "one counts cycles but two counts nanoseconds"
    same "$(flamefold merge one two --weight samples)" "main;read 2"
}

@test "times that a sum cannot keep are not dropped without a word" {
    perf_text 10 cycles >timed && echo 'a 1' >plain
    run -0 --separate-stderr flamefold merge timed plain -o sum.pb.gz
    said "the sum has no sample times"
    run -0 --separate-stderr flamefold merge timed timed -o sum.pb.gz
    same "${stderr-}" ""
}

@test "a bad file fails the merge, or with --keep-going adds nothing and is counted" {
    echo 'a 1' >good
    seq 200000 | sed 's/.*/a;f& 1/' | gzip | head -c 200000 >half.gz
    run -1 --separate-stderr flamefold merge good half.gz
    said "half.gz: the compressed data is cut off"
    run -0 --separate-stderr flamefold merge good half.gz missing good --keep-going
    same "$output" "a 2"
    said "skipped 2 of 4 files"
    run -1 flamefold merge half.gz missing --keep-going
}

@test "many files need few descriptors, and any order, grouping or thread count gives the same bytes" {
    mkdir fleet
    awk 'BEGIN { srand(2); for (i = 0; i < 300; i++) { file = "fleet/" i
        for (j = 0; j < 20; j++) printf "main;f%d;g%d 0.%d\n", rand() * 5, rand() * 5, rand() * 999 >file
        close(file) } }'
    cat fleet/* | flamefold fold >expected
    (ulimit -n 32 && flamefold merge fleet -j4) | cmp - expected
    find fleet -type f | sort -r | flamefold merge --files-from - -j1 | cmp - expected
    flamefold merge <(flamefold merge fleet/*[0-4]) <(flamefold merge fleet/*[5-9]) | cmp - expected
}

@test "adding unlike events gives a warning, and adding like ones none" {
    for event in cpu-clock cpu-clock:u task-clock; do
        printf 'app 1 5.1: 3 %s:\n\t1 f (/app)\n' "$event" >"$event"
    done
    run -0 --separate-stderr flamefold merge cpu-clock cpu-clock:u
    same "$output${stderr-}" 'app;f 6'
    run -0 --separate-stderr flamefold merge task-clock cpu-clock cpu-clock:u
    said 'unlike events, cpu-clock and task-clock'
}
