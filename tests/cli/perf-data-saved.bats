#!/usr/bin/env bats
# Saved recordings, whose binaries are gone. These run where perf cannot.
load helpers

@test "saved recordings of each kind have the totals that perf script gives" {
    while read -r name total; do
        same "$name $(flamefold fold -e cpu-clock "$DATA/perf-data/$name.data.gz" | weight)" "$name $total"
    done <<END
group 60032743
pipe 170000000
dwarf 49999998
packed 49999998
END
}

@test "a recording whose binaries are gone names their files and says where to put copies" {
    run -0 --separate-stderr flamefold fold "$DATA/perf-data/pipe.data.gz" --symfs nowhere
    contains "$output" 'first_worker;[libc.so.6];[work];[work] '
    said 'which was not found'
    said --symfs
}

@test "a header that is cut off is an error that says so" {
    gzip -dc "$DATA/perf-data/group.data.gz" | head -c 50 >perf.data
    run -1 flamefold fold perf.data
    contains "$output" 'perf.data: cut off within its header'
}
