# The terminal viewer, against the time that `top` takes for the same input.
workload tsc.txt tsc.data
for input in tsc.txt tsc.data; do
    times=$(python3 "$BENCH/programs/view.py" $input)
    read -r appeared delay source key <<<"$times"
    top=$(seconds "flamefold top $input")
    figure "$(printf '%s: view appears (%.3f s, top %.3f s)' $input "$appeared" "$top")" \
        "$(awk "BEGIN { print $appeared / $top }")" x at-most 1.5
    figure "$input: slowest key ($key)" "$delay" ms at-most 50
    figure "$input: source appears, the first time" "$source" s
done
