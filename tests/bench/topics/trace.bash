# Reading a Chrome trace of 500 MB.
[[ -s trace.json ]] || {
    awk -v megabytes=500 -v total=trace.total -f "$BENCH/programs/trace.awk" >trace.json.part
    mv trace.json.part trace.json
}
size=$(($(stat -c %s trace.json) >> 20))
figure "trace.json" "$size" MB
agree "our total and the workload's" "$(flamefold fold --strict trace.json | total)" "$(<trace.total)"
ours=$(RUNS=3 seconds 'flamefold fold trace.json')
figure "fold trace.json, memory" "$(megabytes 'flamefold fold trace.json')" MB at-most $((size / 10))
figure "heatmap of trace.json, memory" "$(megabytes 'flamefold render --view heatmap trace.json')" MB
if have jq; then
    ratio 'fold a trace, against jq counting its events' "$ours" "$(seconds 'jq ".traceEvents | length" trace.json')" 5
fi
