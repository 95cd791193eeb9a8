# Each path that people use, against the cost of reading the bytes or against our own simplest path.
workload tsc.txt tsc.folded tsc.data py.data

# over WHAT OUR_COMMAND BASE_COMMAND LIMIT: how many times as long the first takes.
over() {
    local ours base
    ours=$(seconds "$2")
    base=$(seconds "$3")
    figure "$(printf '%s (%.3f s, %.3f s)' "$1" "$ours" "$base")" "$(awk "BEGIN { print $ours / $base }")" x at-most "$4"
}

over "tsc.txt to SVG, over wc -l" 'flamefold render tsc.txt' 'wc -l tsc.txt' 2.0
over "the same from a pipe, over cat | cat" 'cat tsc.txt | flamefold render' 'cat tsc.txt | cat' 1.3
race "two threads against one" 'flamefold render --threads 2 tsc.txt' 'flamefold render --threads 1 tsc.txt' 1.7
over "fold | filter | render, over render" 'flamefold fold tsc.txt | flamefold filter | flamefold render' 'flamefold render tsc.txt' 2.0
figure "of which its two pipes alone, cat tsc.folded | cat | cat" "$(seconds 'cat tsc.folded | cat | cat')" s
[[ -s tsc.txt.gz ]] || gzip -k tsc.txt
over "gzipped text, over plain" 'flamefold render tsc.txt.gz' 'flamefold render tsc.txt' 1.7
over "tsc.data to PNG, over SVG" 'flamefold render tsc.data --to png' 'flamefold render tsc.data' 1.25
over "tsc.data to HTML, over SVG" 'flamefold render tsc.data --to html' 'flamefold render tsc.data' 1.5
over "tsc.data to pprof, over SVG" 'flamefold render tsc.data -o paths.pb.gz' 'flamefold render tsc.data' 1.7
if have samply; then
    race "tsc.data to HTML, samply import" 'flamefold render tsc.data --to html' 'samply import -s -o paths.json.gz tsc.data' 10
    race "py.data to HTML, samply import" 'flamefold render py.data --to html' 'samply import -s -o paths.json.gz py.data' 5
fi
rm -f paths.pb.gz paths.json.gz
