# Folding perf script text, and drawing it.
workload tsc.txt tsc.folded
ours=$(flamefold fold tsc.txt | total)
figure "tsc.txt" "$(($(stat -c %s tsc.txt) >> 20))" MB
figure "wc -l tsc.txt" "$(seconds 'wc -l tsc.txt')" s
fold=$(seconds 'flamefold fold tsc.txt')
piped=$(seconds 'cat tsc.txt | flamefold fold')
render=$(seconds 'flamefold render tsc.txt')
draw=$(seconds 'flamefold render tsc.folded')
memory=$(megabytes 'flamefold fold tsc.txt')
figure "fold tsc.txt" "$fold" s
figure "fold tsc.txt, memory" "$memory" MB

ten='for _ in 1 2 3 4 5 6 7 8 9 10; do cat tsc.txt; done | flamefold fold'
figure "ten times over through a pipe, time against once" "$(awk "BEGIN { print $(RUNS=1 seconds "$ten") / $piped }")" x at-most 10
figure "ten times over through a pipe, memory" "$(megabytes "$ten")" MB

if have inferno-collapse-perf inferno-flamegraph; then
    agree "totals of flamefold and inferno" "$ours" "$(inferno-collapse-perf tsc.txt | total)"
    ratio "fold, inferno" "$fold" "$(RUNS=3 seconds 'inferno-collapse-perf tsc.txt')" 14
    ratio "fold a pipe, inferno" "$piped" "$(RUNS=3 seconds 'cat tsc.txt | inferno-collapse-perf')"
    figure "fold, memory against inferno's" "$(awk "BEGIN { print $memory / $(megabytes 'inferno-collapse-perf tsc.txt') }")" x at-most 0.25
    ratio "render tsc.txt, inferno" "$render" "$(RUNS=3 seconds 'inferno-collapse-perf tsc.txt | inferno-flamegraph')" 8
    ratio "render tsc.folded, inferno" "$draw" "$(RUNS=3 seconds 'inferno-flamegraph tsc.folded')" 8
fi
if have stackcollapse-perf.pl flamegraph.pl; then
    ratio "fold, Perl" "$fold" "$(seconds 'stackcollapse-perf.pl tsc.txt >perl.folded')" 40
    agree "totals of flamefold and Perl" "$ours" "$(total <perl.folded)"
    rm perl.folded
    ratio "render tsc.folded, Perl" "$draw" "$(seconds 'flamegraph.pl tsc.folded')" 60
fi
