# An Express server under load: how well it is named with no flags, and what --async costs it.
have node npm curl || return 0
[[ -d express/node_modules/express ]] ||
    npm install --silent --no-audit --no-fund --prefix express express@4.21.2
cd express || return
scratch=$(mktemp -d "$PWD/run.XXXXXX")
trap 'quit; rm -rf "$scratch" isolate-*.log' EXIT

# serve NAME COMMAND...: starts a server, and waits for its port.
serve() {
    "${@:2}" "$BENCH/programs/express.js" >"$scratch/$1.port" &
    timeout 30 sh -c "until [ -s '$scratch/$1.port' ]; do sleep 0.1; done"
}

# load NAME REQUESTS: prints the server's CPU time for a request.
load() {
    node "$BENCH/programs/load.js" "$(<"$scratch/$1.port")" "$2"
}

quit() {
    local file
    for file in "$scratch"/*.port; do
        [[ ! -s $file ]] || curl -s --noproxy '*' "127.0.0.1:$(<"$file")/quit" || true
        rm -f "$file"
    done
    wait
}

# The servers work at the same time, so that a change in the machine's mood touches all.
serve alone node
serve plain flamefold record -q -o "$scratch/plain.pb.gz" -- node
serve async flamefold record -q --async -o "$scratch/async.pb.gz" -- node
for round in {0..9}; do
    clients=()
    for name in alone plain async; do
        load $name $((round ? 3000 : 15000)) >"$scratch/$name.cost" &
        clients+=($!)
    done
    wait "${clients[@]}"
    ((!round)) || paste "$scratch"/{alone,plain,async}.cost >>"$scratch/rounds"
done
quit
slowdown() {
    awk -v column="$1" '{ print 100 * ($column / $1 - 1) }' "$scratch/rounds" | sort -g | sed -n 5p
}
figure 'CPU time added to a request by record' "$(slowdown 2)" %
figure 'CPU time added to a request by record --async' "$(slowdown 3)" % at-most 15

serve warm node
pid=$!
load warm 6000 >/dev/null
flamefold record -q -p $pid -o "$scratch/warm.folded" -- \
    node "$BENCH/programs/load.js" "$(<"$scratch/warm.port")" 10000 >/dev/null
quit
figure 'JavaScript frames of a warm server that are named' "$(awk '{
        weight = $NF
        named += weight * gsub(/:[0-9]+[; ]/, "")
        unknown += weight * gsub(/\[unknown node\]/, "")
    } END { print 100 * named / (named + unknown) }' "$scratch/warm.folded")" % at-least 98
