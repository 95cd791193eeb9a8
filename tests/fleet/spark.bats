#!/usr/bin/env bats
# The Spark job, in local mode. `make test-spark` runs it.
load ../cli/helpers

spark_merge() {
    SPARK_LOCAL_IP=127.0.0.1 spark-submit --master 'local[2]' --conf spark.ui.enabled=false \
        "$ROOT/packaging/fleet/spark-merge.py" "$@"
}

@test "Spark gives the same bytes as a local merge" {
    need spark-submit
    mkdir archive
    awk 'BEGIN { srand(5); split("a a.b ab a_b", names); for (i = 0; i < 200; i++) { file = "archive/" i
        for (j = 0; j < 200; j++) {
            for (depth = int(rand() * 5); depth > 0; depth--) printf "%s;", names[1 + int(rand() * 4)] >file
            printf "%s %d.%d\n", names[1 + int(rand() * 4)], rand() * 100, rand() * 1000 >file }
        close(file) } }'
    gzip archive/1*
    cp "$DATA"/folded/{invalid-utf8,nul-byte,name-ends-in-number,utf16le-bom}.txt "$DATA/perf/go-method.txt" archive
    find archive -type f >list
    spark_merge list spark.folded 7
    flamefold merge archive | cmp - spark.folded
}

@test "units that differ between partitions are refused" {
    need spark-submit
    printf '%s\n' "$DATA/perf/comm-spaces.txt" "$DATA/perf/no-cpu-column.txt" >list
    run -1 spark_merge list spark.folded 2
    contains "$output" "units differ: cycles, nanoseconds"
    [[ ! -e spark.folded ]]
}
