# Reading pprof and JFR beside their own tools, and the memory that timed samples take.

# The compiler's profile, written again by pprof itself so that it is laid out as Go's are.
make_large_pprof() {
    workload tsc.txt
    flamefold convert tsc.txt --no-timestamps -o ours.pb.gz
    go tool pprof -proto -output large.pb.gz ours.pb.gz 2>/dev/null
    rm ours.pb.gz
}

# Without allocation buffers, the JDK records every allocation.
make_large_jfr() {
    javac -d classes.tmp "$BENCH/programs/Allocate.java"
    java -cp classes.tmp -XX:-UseTLAB -XX:+UseG1GC \
        -XX:StartFlightRecording=filename=large.jfr,settings=none,maxsize=0,+jdk.ObjectAllocationOutsideTLAB#enabled=true,+jdk.ObjectAllocationOutsideTLAB#stackTrace=true \
        Allocate 500000 >/dev/null
    rm -r classes.tmp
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
    race "top of pprof, against go tool pprof -top" "flamefold top large.pb.gz" \
        "go tool pprof -top large.pb.gz" 5
fi

if have java javac jfr; then
    [[ -f large.jfr ]] || make_large_jfr
    agree "JFR events" "$(flamefold fold --weight samples large.jfr | total)" \
        "$(jfr summary large.jfr | awk '$1 == "jdk.ObjectAllocationOutsideTLAB" { print $2 }')"
    if have jfrconv; then
        race "JFR to folded, against jfrconv" "flamefold fold large.jfr -o large.folded" \
            "jfrconv --alloc --total -o collapsed large.jfr large.collapsed" 3
        # jfrconv leaves out events that have no stack.
        agree "JFR bytes" "$(grep -v '^\[no stack\]' large.folded | total)" "$(total <large.collapsed)"
        rm large.folded large.collapsed
    else
        race "JFR to folded, against jfr print" "flamefold fold large.jfr" \
            "jfr print --stack-depth 64 large.jfr" 20
    fi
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
