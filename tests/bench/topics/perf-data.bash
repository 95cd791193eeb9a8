# From perf.data to SVG, beside the pipeline that starts with perf script.
workload tsc.data py.data

# common OURS THEIRS: the percentage of the weight that lies in the same stacks.
common() {
    awk '{ weight = $NF; sub(/ [^ ]*$/, "") }
        NR == FNR { ours[$0] = weight; all += weight; next }
        { both += ours[$0] + 0 < weight + 0 ? ours[$0] : weight }
        END { printf "%.2f\n", 100 * both / all }' "$1" "$2"
}

for data in tsc.data py.data; do
    figure "$data" "$(($(stat -c %s $data) >> 20))" MB
    ours=$(seconds "flamefold render $data")
    figure "render $data, memory" "$(megabytes "flamefold render $data")" MB
    if have inferno-collapse-perf inferno-flamegraph; then
        peer="perf script -i $data | inferno-collapse-perf | inferno-flamegraph"
        ratio "render $data, perf script and inferno" "$ours" "$(RUNS=1 seconds "$peer")" 10
    else
        ratio "render $data, perf script" "$ours" "$(RUNS=1 seconds "perf script -i $data")" 10
    fi

    # perf misnames JIT code at reused addresses, and shows no inlined frames in a call chain.
    alike=(--replace '^(JS|Eval|Script|RegExp)[:.].*|^\[perf-.*=jit') inlines=()
    [[ $data == py.data ]] || inlines=(--no-inline)
    flamefold fold "${inlines[@]}" "${alike[@]}" $data >ours.folded 2>/dev/null
    perf script "${inlines[@]}" --max-stack 10000 -i $data 2>/dev/null | flamefold fold "${alike[@]}" >theirs.folded 2>/dev/null
    agree "totals of $data and its perf script text" "$(total <ours.folded)" "$(total <theirs.folded)"
    figure "weight in the same stacks" "$(common ours.folded theirs.folded)" % at-least 99
    rm ours.folded theirs.folded
done
