# `serve` on a day of one-minute chunks at 99 Hz: 8.6 million samples.
have node chromium || return 0
if [[ ! -d day ]]; then
    echo "  making day"
    node "$BENCH/../programs/chunks.js" day.part 0 1440 60 99
    mv day.part day
fi
times=$(node "$BENCH/programs/explorer.js" serve day)
read -r shown exact range <<<"$times"
figure "a day of chunks: from the start to a heatmap and graph" "$shown" ms at-most 2000
figure "a day of chunks: until no cell is an estimate" "$exact" ms
figure "a day of chunks: selecting an hour" "$range" ms
