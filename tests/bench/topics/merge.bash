# Filtering, and merging a fleet.
workload tsc.folded
figure "filter -I, time against fold" \
    "$(awk "BEGIN { print $(seconds 'flamefold filter -I check tsc.folded') / $(seconds 'flamefold fold tsc.folded') }")" x at-most 1.5

# Each of 10,000 hosts gets about 100 KB of the workload's stacks, drawn by weight, and sorted.
if [[ ! -d fleet ]]; then
    echo "  making fleet"
    python3 "$BENCH/programs/fleet.py" tsc.folded fleet.part
    mv fleet.part fleet
fi
# shellcheck disable=SC2016 # awk's own variables
sum='find fleet -type f -exec cat {} + | awk '\''{ n = $NF; sum[substr($0, 1, length($0) - length(n) - 1)] += n }
    END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }'\'
agree "sums of flamefold and awk" "$(flamefold merge fleet | sort | cksum)" "$(bash -c "$sum" | sort | cksum)"
RUNS=3 race "merge 10,000 files, cat | awk" 'ulimit -n 64; flamefold merge fleet' "$sum" 5
figure "merge 10,000 files, memory" "$(megabytes 'flamefold merge fleet')" MB

figure "outliers among 1,000 files, time against merge" \
    "$(awk "BEGIN { print $(seconds 'flamefold outliers fleet/host00*') / $(seconds 'flamefold merge fleet/host00*') }")" x at-most 3
