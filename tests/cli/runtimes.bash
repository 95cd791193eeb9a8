# For the tests of Node and Python, after `load record`.

export PROGRAMS=$ROOT/tests/programs/runtimes
unset NODE_OPTIONS PYTHONPERFSUPPORT

# record ARGUMENT...: into out.folded, with each stack under NAME-PID/TID.
record() {
    run --separate-stderr flamefold record --tid -o out.folded "$@"
    echo "${stderr-}"
}

# has REGEX: some stack of out.folded matches.
has() {
    grep -Eq -- "$1" out.folded || {
        echo "no stack matches $1"
        return 1
    }
}

# The perf maps that this test's processes wrote, and any isolate logs under its directory.
leftovers() {
    local pid
    sed -En 's/^[^;]*-([0-9]+)\/[0-9]+[; ].*/\1/p' out.folded | sort -u | while read -r pid; do
        [[ ! /tmp/perf-$pid.map -nt $RECORD_BIN/deny ]] || echo "/tmp/perf-$pid.map"
    done
    find . -name 'isolate-*.log'
}

# kept MAPS LOGS: so many were left, and are now removed.
kept() {
    local files
    files=$(leftovers)
    xargs rm -f <<<"$files"
    same "$(grep -c 'map$' <<<"$files") $(grep -c 'log$' <<<"$files")" "$1 $2"
}

# The Node on PATH, and those that FF_NODES lists. Call `need node` first.
each_node() {
    command -v node
    echo "${FF_NODES-}"
}

# record_for TICKS OPTION...: PID into out.folded, until it has used so much more CPU time.
record_for() {
    flamefold record -q --tid -o out.folded -p "$PID" "${@:2}" -- until-run "$PID" "$1"
}

# in_three_tries COMMAND...: for a share that one long stall of the machine can spoil. A fault in
# the product fails every try. COMMAND must join its checks with &&.
in_three_tries() {
    "$@" || "$@" || "$@"
}
