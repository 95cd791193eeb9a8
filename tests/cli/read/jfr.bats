#!/usr/bin/env bats
load ../helpers

MIXED=$DATA/jfr/asprof-cpu-alloc-lock
WALL=$DATA/jfr/asprof-wall
JDK=$DATA/jfr/jdk-minimal

# agrees RECORDING READING OPTIONS: we fold it as async-profiler's converter did.
agrees() {
    same "$(flamefold fold "$1.jfr" "${@:3}" 2>/dev/null)" \
        "$(sed 's/_\[[01ijk]\]//g' "$1.$2.collapsed" | flamefold fold)"
}

# events FILE TYPE: how many `jfr summary` counts, and their size.
events() {
    jfr summary "$1" | awk -v type="$2" '$1 == type { print $2, $3 }'
}

@test "CPU, allocation and lock events give async-profiler's own figures" {
    agrees "$MIXED" cpu
    agrees "$MIXED" alloc-total -e alloc
    agrees "$MIXED" alloc -e alloc --weight samples
    agrees "$MIXED" lock-total -e lock
    agrees "$MIXED" lock -e lock --weight samples
    agrees "$JDK" default
}

@test "batched wall samples count in full, and are spread over their time" {
    agrees "$WALL" wall
    same "$(flamefold fold "$WALL.jfr" | weight)" 3775
    between "$(flamefold fold --since 1s --until 2s "$WALL.jfr" | weight)" 1200 1300
}

@test "--weight period uses the recording's interval, or says that it has none" {
    same "$(flamefold fold --weight period "$WALL.jfr" | weight)" $((3775 * 20000000))
    same "$(flamefold fold --weight period "$MIXED.jfr" | weight)" $((150 * 10000000))
    run -0 --separate-stderr flamefold fold --weight period "$JDK.jfr"
    said "does not give their period"
}

@test "offcpu is the JDK's waits, or async-profiler's sleeping samples" {
    same "$(flamefold fold -e offcpu --weight samples "$JDK.jfr" | weight)" $((338 + 120 + 78))
    flamefold fold -e offcpu "$WALL.jfr" >sleeping
    between "$(weight 'Thread.sleep' <sleeping)" 5000000000 9000000000
    same "$(weight 'Shop.price [0-9]' <sleeping)" 0
}

@test "an event that the file lacks lists those it has" {
    run -1 --separate-stderr flamefold fold -e wall "$JDK.jfr"
    said "cpu (130 samples)"
    said "alloc (428 samples)"
}

@test "threads are labels and frames have kinds" {
    run -0 --separate-stderr flamefold fold --all --group-by thread "$MIXED.jfr"
    contains "$output" "main;Shop.main"
    contains "$output" "Shop.price_[j]"
    contains "$output" "handle_softirqs_[k]"
}

@test "chunks of different producers add up, from a pipe too" {
    same "$(cat "$MIXED.jfr" "$JDK.jfr" "$MIXED.jfr" | gzip | flamefold fold -e cpu | weight)" 430
}

@test "chunks that are read at once give the same bytes as chunks read in turn" {
    flamefold convert -q "$WALL.jfr" -o ours.jfr
    cat "$JDK.jfr" "$WALL.jfr" "$MIXED.jfr" ours.jfr "$JDK.jfr" "$MIXED.jfr" "$WALL.jfr" >all.jfr
    for threads in 1 2 3 8; do
        flamefold convert -q --threads "$threads" all.jfr --no-timestamps --to pprof >"$threads.pb.gz"
        flamefold fold --threads "$threads" --group-by thread all.jfr >"$threads.txt" 2>&1
        cmp 1.pb.gz "$threads.pb.gz"
        cmp 1.txt "$threads.txt"
    done
    same "$(flamefold fold --threads 3 -e cpu all.jfr | weight)" \
        $((2 * $(flamefold fold -e cpu "$JDK.jfr" | weight) + 2 * $(flamefold fold -e cpu "$MIXED.jfr" | weight)))
}

@test "joined recordings add up to the same in either order" {
    for event in alloc offcpu; do
        same "$(cat "$WALL.jfr" "$JDK.jfr" "$MIXED.jfr" | flamefold fold -e $event)" \
            "$(cat "$MIXED.jfr" "$JDK.jfr" "$WALL.jfr" | flamefold fold -e $event)"
    done
}

@test "a new recording gives the JDK's own count, with deep stacks marked as truncated" {
    need java jfr
    cat >Deep.java <<'JAVA'
public class Deep {
    static void down(int n) throws Exception { if (n == 0) Thread.sleep(1); else down(n - 1); }
    public static void main(String[] args) throws Exception {
        try (var recording = new jdk.jfr.Recording()) {
            recording.enable("jdk.ThreadSleep").withStackTrace();
            recording.start();
            for (int chunk = 0; chunk < 3; chunk++) {
                down(5);
                down(100);
                recording.dump(java.nio.file.Path.of("deep.jfr"));
            }
        }
    }
}
JAVA
    java -XX:TieredStopAtLevel=1 Deep.java
    contains "$(jfr summary deep.jfr)" "Chunks: 3"
    flamefold fold --weight samples deep.jfr >folded
    same "$(weight '^.truncated.;Deep.down' <folded)" 3
    same "$(weight 'Deep.main;Deep.down' <folded)" 3
}

@test "the JDK reads our events with the times, threads and stacks of the original" {
    need jfr
    flamefold convert "$JDK.jfr" -o ours.jfr
    same "$(jfr summary ours.jfr | awk '/^ jdk\.[EOJT]/ { print $1, $2 }' | sort | xargs)" \
        "jdk.ExecutionSample 130 jdk.JavaMonitorEnter 198 jdk.ObjectAllocationSample 428 jdk.ThreadPark 536"
    samples() {
        jfr print --events jdk.ExecutionSample --stack-depth 1 "$1" |
            awk '/startTime|sampledThread/ { printf "%s ", $3 } /line:/ { sub(/\(.*\)/, ""); print $1, $3 }' |
            sort
    }
    samples ours.jfr >ours
    same "$(wc -l <ours)" 130
    same "$(<ours)" "$(samples "$JDK.jfr")"
    jfr print --json ours.jfr >/dev/null
}

@test "a further sample of a known stack costs at most 16 bytes, whatever its period" {
    samples() {
        awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++)
            printf "app 7 %.6f: %d cycles:\n\t1 f%d (app)\n\t2 main (app)\n\n", 9 + i * 0.3, 3e6 + i * 7, i % 500 }'
    }
    samples 1000 | flamefold convert -o few.jfr
    samples 11000 | flamefold convert -o many.jfr
    between $(($(stat -c %s many.jfr) - $(stat -c %s few.jfr))) 10000 160000
    same "$(flamefold fold many.jfr)" "$(samples 11000 | flamefold fold)"
}

@test "summed samples become as many events, with a note that their times are made up" {
    printf 'main;a 30\nmain;b 12\n' >in.folded
    run -0 --separate-stderr flamefold convert in.folded -o out.jfr
    said "spaced evenly"
    same "$(flamefold fold out.jfr)" "$(<in.folded)"
    run -1 flamefold fold --since 1s out.jfr
    for folded in $'a 0.25\nb 7.5' $'a 1\nb 9000000000000000001'; do
        same "$(flamefold convert --to jfr <<<"$folded" | flamefold fold)" "$folded"
    done
    need jfr
    contains "$(events out.jfr jdk.ExecutionSample)" "42 "
}

@test "a JFR file that is cut off, unfinished or oversized is refused" {
    cat "$JDK.jfr" "$WALL.jfr" | head -c 150000 >cut.jfr
    run -1 --separate-stderr flamefold fold cut.jfr
    said "cut off"
    said "head -c 134708"
    { head -c 8 "$JDK.jfr" && printf '\0\0\1\0\0\0\0\0' && tail -c +17 "$JDK.jfr"; } >huge.jfr
    run -1 --separate-stderr flamefold fold huge.jfr
    said "limit of 1 GiB"
    { head -c 16 "$JDK.jfr" && head -c 16 /dev/zero && tail -c +33 "$JDK.jfr"; } >open.jfr
    run -1 --separate-stderr flamefold fold open.jfr
    said "never finished"
}
