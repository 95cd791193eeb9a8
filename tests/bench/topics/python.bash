# Python read from outside, beside py-spy with native frames. The target spins, and adds up the
# moments that are taken from it.
have python3 || return 0
python=$(python3 -c 'import sys; print(sys.executable)')

# slowdown RECORDER...: in percent, with the target's id as the recorder's last argument.
slowdown() {
    local pid
    rm -f python.ready
    "$python" "$BENCH/programs/gaps.py" python.ready 5 >python.gaps &
    pid=$!
    timeout 10 sh -c 'until [ -e python.ready ]; do sleep 0.01; done'
    "$@" "$pid" >/dev/null 2>&1 || true
    wait "$pid"
    cat python.gaps
}

idle=$(slowdown true)
for hertz in 199 999; do
    ours=$(slowdown flamefold record -F $hertz -o python.folded -p)
    grep -q 'spin gaps.py' python.folded
    limit=()
    if have py-spy; then
        theirs=$(awk "BEGIN { print $(slowdown py-spy record --native -r $hertz -f raw -o python.spy -p) - $idle }")
        limit=(at-most "$theirs")
    fi
    figure "slowdown at $hertz Hz; the limit is py-spy --native's" "$(awk "BEGIN { print $ours - $idle }")" % "${limit[@]}"
done
