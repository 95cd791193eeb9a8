# What recording costs the target, beside perf; how soon the picture comes; and a long run.
have cc perf || return 0
cc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o record-target "$BENCH/../programs/record/target.c"
python=$(python3 -c 'import sys; print(sys.executable)')
scratch=$(mktemp -d "$PWD/record.XXXXXX")
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; rm -rf "$scratch" record-target' EXIT

# The target spins and adds up the moments that are taken from it. That is far steadier than
# timing a job twice. The runs take turns, so that a change in the machine's mood touches all.
for _ in {1..7}; do
    ./record-target stolen 1 >>"$scratch/alone"
    flamefold record -q -o "$scratch/out.svg" -- ./record-target stolen 1 >>"$scratch/ours"
    perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -o "$scratch/perf.data" -- \
        ./record-target stolen 1 >>"$scratch/perf"
    perf record -q -N -e cpu-clock -F 999 -o "$scratch/perf.data" -- \
        ./record-target stolen 1 >>"$scratch/timer"
    flamefold record -q --engine ptrace -o "$scratch/out.svg" -- \
        ./record-target stolen 1 >>"$scratch/ptrace"
    flamefold record -q --loop 1m -o "$scratch/always" -- ./record-target stolen 1 >>"$scratch/loop"
done
figure 'slowdown at 999 Hz' "$(stolen "$scratch/ours" "$scratch/alone")" % at-most 1
figure "the kernel's timer alone, with no stack" "$(stolen "$scratch/timer" "$scratch/alone")" %
figure 'ours, against perf record --call-graph dwarf' "$(stolen "$scratch/ours" "$scratch/alone")" % at-most "$(stolen "$scratch/perf" "$scratch/alone")"
figure 'slowdown with the ptrace engine at 199 Hz' "$(stolen "$scratch/ptrace" "$scratch/alone")" %

flamefold record -q -e offcpu -o "$scratch/sleeps.folded" -- ./record-target sleeps 3
figure 'off-CPU time of 20 ms sleeps over 1 ms sleeps' \
    "$(awk '/long_sleep/ { a += $NF } /short_sleep/ { b += $NF } END { print a / b }' "$scratch/sleeps.folded")" x

# Five seconds of CPython, which perf and we record at once.
"$python" "$BENCH/programs/parse.py" >/dev/null &
started+=($!)
perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -o "$scratch/perf.data" -p $! -- \
    flamefold record -q -F 999 -p $! -d 5s -o "$scratch/out.pb.gz"
flamefold record -q -p "${started[0]}" -o "$scratch/out.svg" &
sleep 3
end=$EPOCHREALTIME
kill -TERM $!
wait $!
figure 'from the end of a CPython recording to its SVG' "$(awk "BEGIN { print $EPOCHREALTIME - $end }")" s at-most 0.5
kill "${started[0]}"
ours=$(stat -c %s "$scratch/out.pb.gz") theirs=$(stat -c %s "$scratch/perf.data")
figure "size of .pb.gz ($ours bytes) to perf.data ($theirs)" "$(awk "BEGIN { print 100 * $ours / $theirs }")" % at-most 1
samples() {
    flamefold fold -q --weight samples "$1" 2>/dev/null | total
}
figure 'our samples to those of perf' \
    "$(awk "BEGIN { print 100 * $(samples "$scratch/out.pb.gz") / $(samples "$scratch/perf.data") }")" % at-least 90

flamefold record -q -e wall --tid -o "$scratch/crowd.folded" -- ./record-target crowd 2 >/dev/null
agree 'threads started and threads seen' 1000 "$(grep idle_main "$scratch/crowd.folded" | cut -d';' -f1 | sort -u | wc -l)"

# Each of these takes a pid.
kilobytes() {
    awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}
descriptors() {
    find "/proc/$1/fd" -mindepth 1 | wc -l
}

./record-target split 3600 &
started=($!)

# 200,000 samples are half an hour at 99 Hz.
flamefold record -q -p "${started[0]}" -F 20000 --stack-size 16k -o "$scratch/out.svg" &
sleep 2
before=$(kilobytes $!)
sleep 10
figure 'memory gained over 200,000 samples for an SVG' $(($(kilobytes $!) - before)) KB at-most 1024
kill -TERM $!
wait $!

# One whole chunk, with the recorder's start-up and the writing of the file.
own=$(
    TIMEFORMAT='%3U %3S %3R'
    { time flamefold record -q -p "${started[0]}" --loop 1m -d 1m -o "$scratch/always"; } 2>&1 |
        awk 'END { printf "%.2f", 100 * ($1 + $2) / $3 }'
)
figure "always on at 99 Hz for a minute: recorder ($own%) and target" \
    "$(awk "BEGIN { printf \"%.2f\", $own + $(stolen "$scratch/loop" "$scratch/alone") }")" % at-most 0.5

flamefold record -q -p "${started[0]}" --loop 10ms --keep 100k -o "$scratch/soak" \
    --exec "echo >>'$scratch/chunks'" &
until_chunks() {
    until [[ -e $scratch/chunks ]] && (($(wc -l <"$scratch/chunks") >= $1)); do
        kill -0 "$2"
        sleep 0.2
    done
}
# Between two chunks, it has neither a chunk nor its directory open.
fewest_descriptors() {
    for _ in {1..9}; do descriptors "$1"; done | sort -n | sed -n 1p
}
until_chunks 200 $!
open=$(fewest_descriptors $!)
before=$(kilobytes $!)
until_chunks 1200 $!
figure 'memory gained over 1,000 chunks' $(($(kilobytes $!) - before)) KB at-most 1024
figure 'descriptors gained over 1,000 chunks' $(($(fewest_descriptors $!) - open)) '' at-most 0
kill -TERM $!
wait $!
