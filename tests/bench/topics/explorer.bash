# The explorer in headless Chromium. SPEEDSCOPE names the directory of speedscope's npm package;
# by default it is that of the speedscope on PATH.
have node chromium || return 0
workload tsc.txt
timed() {
    node "$BENCH/programs/explorer.js" "$@"
}

redraws() {
    local times zoom search scrub table
    times=$(timed redraw "$1")
    read -r zoom search scrub table <<<"$times"
    figure "$2: zoom" "$zoom" ms "${@:3}"
    figure "$2: search" "$search" ms "${@:3}"
    figure "$2: scrub" "$scrub" ms "${@:3}"
    figure "$2: zoom or search, until the table has followed" "$table" ms
}

flamefold convert -q tsc.txt -o explorer.html -o explorer.pb.gz
figure "tsc: size of the page" "$(awk "BEGIN { print $(stat -c %s explorer.html) / 1e6 }")" MB at-most 3
ours=$(timed open explorer.html)
figure "tsc: first paint" "$ours" ms at-most 1000
redraws explorer.html tsc at-most 50

if [[ -n ${SPEEDSCOPE-} ]] || have speedscope; then
    flamefold convert -q explorer.pb.gz -o explorer.speedscope.json
    agree "totals of the two pages' inputs" "$(flamefold fold explorer.speedscope.json | total)" \
        "$(flamefold fold explorer.pb.gz | total)"
    theirs=$(timed speedscope "${SPEEDSCOPE:-$(dirname "$(realpath "$(command -v speedscope)")")/..}" \
        explorer.speedscope.json)
    ratio "first paint, speedscope" "${ours}e-3" "${theirs}e-3" 3
fi

samples=$(flamefold fold explorer.pb.gz --weight samples | total)
copies=()
while ((${#copies[@]} * samples < 1000000)); do
    copies+=(explorer.pb.gz)
done
flamefold merge -q "${copies[@]}" -o explorer.html
figure "$((${#copies[@]} * samples)) samples: first paint" "$(timed open explorer.html)" ms
redraws explorer.html "$((${#copies[@]} * samples)) samples"
rm -f explorer.html explorer.pb.gz explorer.speedscope.json
