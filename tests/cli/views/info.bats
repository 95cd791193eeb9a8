#!/usr/bin/env bats
# What info says of less usual inputs.
load ../helpers

@test "info lists numeric labels by size" {
    printf 'app %s 1.0: 1 cpu-clock:\n\t1 main (app)\n\n' 100 9 20 >in
    contains "$(flamefold info in)" 'tid: 9, 20, 100'
}

@test "info tells the sides of a diff apart" {
    printf 'app 1 1.0: 7 cpu-clock:\n\t1 main (app)\n\n' >in
    flamefold diff in in -o diff.pb.gz
    run -0 flamefold info diff.pb.gz
    contains "$output" 'cpu-clock, before: 7 ns'
    contains "$output" 'cpu-clock, after: 7 ns'
}
