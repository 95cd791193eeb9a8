# Reading pprof and JFR beside their own tools, and the memory that timed samples take.

# The compiler's profile, written again by pprof itself so that it is laid out as Go's are.
make_large_pprof() {
    workload tsc.txt
    flamefold convert tsc.txt --no-timestamps -o ours.pb.gz
    go tool pprof -proto -output large.pb.gz ours.pb.gz 2>/dev/null
    rm ours.pb.gz
}

# Without allocation buffers, the JDK records every allocation.
# make_jfr FILE ROUNDS [JAVA_OPTION]
make_jfr() {
    javac -d classes.tmp "$BENCH/programs/Allocate.java"
    java -cp classes.tmp -XX:-UseTLAB -XX:+UseG1GC "${@:3}" \
        -XX:StartFlightRecording=filename="$1",settings=none,maxsize=0,+jdk.ObjectAllocationOutsideTLAB#enabled=true,+jdk.ObjectAllocationOutsideTLAB#stackTrace=true \
        Allocate "$2" >/dev/null
    rm -r classes.tmp
}

jfr_events() {
    jfr summary "$1" | awk '$1 == "jdk.ObjectAllocationOutsideTLAB" { print $2 }'
}

# on_threads FILE: what a second thread gains, and what 32 cost.
on_threads() {
    agree "$1 on 1 and 32 threads" "$(flamefold fold -j 1 "$1" | cksum)" "$(flamefold fold -j 32 "$1" | cksum)"
    race "$1 to SVG, two threads against one" "flamefold render -j 2 $1" "flamefold render -j 1 $1"
    figure "its CPU time on 32 threads, over one" \
        "$(awk "BEGIN { print $(cpu_seconds render -j 32 "$1") / $(cpu_seconds render -j 1 "$1") }")" x at-most 2
    figure "its memory on 32 threads, over one" \
        "$(awk "BEGIN { print $(megabytes "flamefold render -j 32 $1") / $(megabytes "flamefold render -j 1 $1") }")" x at-most 2
}

# 2,500 samples a second from each of 16 threads, over 4,096 stacks.
make_ten_million() {
    awk 'BEGIN {
        for (s = 0; s < 4096; s++)
            stack[s] = sprintf("\t1 leaf%d (app)\n\t2 middle%d (app)\n\t3 main (app)\n", s, s % 64)
        for (i = 0; i < 10000000; i++)
            printf "app %d %.6f: 400000 cpu-clock:\n%s\n", 100 + i % 16, 1000 + i / 40000,
                stack[int(rand() * 4096)]
    }' | flamefold convert -o ten-million.pb.gz -o ten-million.jfr
}

if have go; then
    [[ -f large.pb.gz ]] || make_large_pprof
    agree "pprof totals" "$(flamefold fold large.pb.gz | total)" \
        "$(go tool pprof -top -unit=ns large.pb.gz | sed -n 's/.* of \([0-9]*\)ns total$/\1/p')"
    RUNS=3 race "top of pprof, against go tool pprof -top" "flamefold top large.pb.gz" \
        "go tool pprof -top large.pb.gz" 5
    on_threads large.pb.gz
fi

if have java javac jfr; then
    [[ -f large.jfr ]] || make_jfr large.jfr 500000
    agree "JFR events" "$(flamefold fold --weight samples large.jfr | total)" "$(jfr_events large.jfr)"
    if have jfrconv; then
        race "JFR to folded, against jfrconv" "flamefold fold large.jfr -o large.folded" \
            "jfrconv --alloc --total -o collapsed large.jfr large.collapsed" 3
        # jfrconv leaves out events that have no stack.
        agree "JFR bytes" "$(grep -v '^\[no stack\]' large.folded | total)" "$(total <large.collapsed)"
        rm large.folded large.collapsed
    else
        # jfr print would take many minutes over large.jfr.
        [[ -f small.jfr ]] || make_jfr small.jfr 6000
        agree "events in small.jfr" "$(flamefold fold --weight samples small.jfr | total)" "$(jfr_events small.jfr)"
        RUNS=3 race "small.jfr to folded, against jfr print" "flamefold fold small.jfr" \
            "jfr print --stack-depth 64 small.jfr" 20
    fi
    [[ -f one-chunk.jfr ]] || make_jfr one-chunk.jfr 500000 -XX:FlightRecorderOptions=maxchunksize=1G
    agree "chunks in one-chunk.jfr" 1 "$(jfr summary one-chunk.jfr | awk '$1 == "Chunks:" { print $2 }')"
    agree "its events" "$(flamefold fold --weight samples one-chunk.jfr | total)" "$(jfr_events one-chunk.jfr)"
    on_threads one-chunk.jfr
fi

# Addresses cost most in a short recording of a large, stripped program. JFR drops them, and the
# pattern drops the unnamed functions' bounds. Both files get today's encoding, so this is more than
# the growth since release 1.0.0, and has no limit.
if have g++; then
    flamefold record -q -o growth.pb.gz -- g++ -O2 -c "$BENCH/programs/compile.cc" -o /dev/null 2>/dev/null
    flamefold convert growth.pb.gz --to jfr |
        flamefold convert --replace '\+0x[0-9a-f]+\]$=]' -o no-addresses.pb.gz
    agree "samples of g++" "$(flamefold fold growth.pb.gz | total)" "$(flamefold fold no-addresses.pb.gz | total)"
    figure "its recording, larger than without addresses by" \
        "$(stat -c %s growth.pb.gz no-addresses.pb.gz | xargs | awk '{ print 100 * ($1 / $2 - 1) }')" %
    rm growth.pb.gz no-addresses.pb.gz
fi

[[ -f ten-million.jfr ]] || make_ten_million
for format in pb.gz jfr; do
    agree "samples in ten-million.$format" \
        "$(flamefold fold --weight samples "ten-million.$format" | total)" 10000000
done
figure "ten million timed samples, pprof to JFR" \
    "$(megabytes "flamefold convert ten-million.pb.gz --to jfr")" MB at-most 400
figure "ten million timed samples, JFR to heatmap" \
    "$(megabytes "flamefold render --view heatmap ten-million.jfr")" MB at-most 400
figure "JFR size of one of them" "$(awk "BEGIN { print $(stat -c %s ten-million.jfr) / 1e7 }")" B \
    at-most 16
