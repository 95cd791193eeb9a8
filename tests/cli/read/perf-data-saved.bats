#!/usr/bin/env bats
# Saved recordings, whose binaries are gone. These run where perf cannot.
load ../helpers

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

# folds_as_saved NAME OPTION...
folds_as_saved() {
    same "$(flamefold fold -q "$DATA/perf-data/$1.data" "${@:2}")" "$(cat "$DATA/perf-data/$1.folded")"
}

@test "another machine's kernel does not get this kernel's names" {
    folds_as_saved foreign-kernel-no-build-id
}

@test "unnamed frames keep their kernel module" {
    folds_as_saved unnamed-module-frames
}

@test "an event on two kinds of core is one, with a label, and naming a kind picks it" {
    folds_as_saved hybrid-cores
    local hybrid=$DATA/perf-data/hybrid-cores.data
    same "$(flamefold fold -q "$hybrid" -e cycles | weight)" 200000000
    same "$(flamefold fold -q "$hybrid" -e cpu_core/cycles/P | weight)" 150000000
    same "$(flamefold fold -q "$hybrid" --group-by core | weight '^(core[=:])?cpu_atom;')" 50000000
}

@test "newer perf's off-CPU samples are taken from their raw data" {
    folds_as_saved off-cpu-raw --event offcpu-time
}

@test "summed off-CPU samples do not stretch the recording" {
    folds_as_saved off-cpu-dummy-time --until 0.045s
}
