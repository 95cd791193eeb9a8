# Helpers for the benchmarks in topics/. The current directory holds the workloads.

# have PROGRAM...: says so and fails if one is not on PATH.
have() {
    local program
    for program; do
        command -v "$program" >/dev/null || {
            echo "  skipped: $program is not on PATH"
            return 1
        }
    done
}

# seconds COMMAND: the median wall time of RUNS runs after a warm-up, with output thrown away.
# A command that takes over five seconds is timed once.
seconds() {
    local times=() run start
    for ((run = 0; run <= ${RUNS:-5}; run++)); do
        start=$EPOCHREALTIME
        bash -o pipefail -c "$1" >/dev/null 2>"$FF_BUILD/bench.log" || {
            echo "failed: $1" | cat - "$FF_BUILD/bench.log" >&2
            return 1
        }
        times[run]=$(awk "BEGIN { print $EPOCHREALTIME - $start }")
        ((run)) || awk "BEGIN { exit ${times[0]} > 5 }" || break
    done
    ((${#times[@]} == 1)) || unset 'times[0]'
    printf '%s\n' "${times[@]}" | median
}

# megabytes COMMAND: the peak resident memory of its largest process.
megabytes() {
    /usr/bin/time -f %M -o "$FF_BUILD/bench.memory" bash -o pipefail -c "$1" >/dev/null 2>&1
    awk '{ printf "%.0f\n", $1 / 1024 }' "$FF_BUILD/bench.memory"
}

# figure WHAT VALUE UNIT [at-least|at-most TARGET]: a miss is noted, and fails the run at its end.
figure() {
    awk -v what="$1" -v value="$2" -v unit="$3" -v side="${4:-}" -v target="${5:-}" 'BEGIN {
        met = side == "at-least" ? value + 0 >= target + 0 : value + 0 <= target + 0
        if (value !~ /^-?[0-9.]/) met = 0 # the measurement failed
        if (side && !met) print "  " what >>ENVIRON["BENCH_MISSES"]
        sub("-", " ", side)
        printf "  %-62s %8.4g %-3s", what, value, unit
        if (side) printf "  %s (%s %s)", met ? "met" : "MISSED", side, target
        print ""
    }'
}

# ratio WHAT OUR_SECONDS THEIR_SECONDS [TARGET]: how many times faster we are.
ratio() {
    figure "$(printf '%s (%.3f s, peer %.3f s)' "$1" "$2" "$3")" \
        "$(awk "BEGIN { printf \"%.1f\", $3 / $2 }")" x ${4:+at-least "$4"}
}

# race WHAT OUR_COMMAND PEER_COMMAND [TARGET]
race() {
    local ours theirs
    ours=$(seconds "$2")
    theirs=$(seconds "$3")
    ratio "$1" "$ours" "$theirs" "${4:-}"
}

median() {
    sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# stolen FILE BASELINE: each has a line for each run, with the percentage of time taken from it.
stolen() {
    awk "BEGIN { printf \"%.2f\", $(median <"$1") - $(median <"$2") }"
}

# total < FOLDED
total() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# agree WHAT OURS THEIRS: a faster wrong answer fails the benchmark.
agree() {
    [[ $2 == "$3" ]] || {
        echo "  $1 DISAGREE: $2 and $3"
        return 1
    }
    echo "  $1 agree: $2"
}

# workload FILE...: makes those of tsc.data, tsc.txt, tsc.folded and py.data that are missing.
workload() {
    "$BENCH/workload" "$@"
}

# serial_share ARGUMENT...: the percentage of flamefold's work that only one thread can do. On two
# threads a run takes s + p/2 and uses s + p of CPU time, so s is twice the one less the other.
# Waiting for a lock or for the disk counts as serial.
serial_share() {
    local TIMEFORMAT='%3R %3U %3S' run
    for ((run = 0; run <= ${RUNS:-5} * 2; run++)); do
        { time flamefold "$@" --threads 2 >/dev/null 2>&1; } 2>&1
    done | awk '{ print 100 * (2 * $1 - $2 - $3) / ($2 + $3) }' | median
}

# cpu_seconds ARGUMENT...: the median CPU time of flamefold.
cpu_seconds() {
    local TIMEFORMAT='%3U %3S' run
    for ((run = 0; run < ${RUNS:-5}; run++)); do
        { time flamefold "$@" >/dev/null 2>&1; } 2>&1
    done | awk '{ print $1 + $2 }' | median
}
