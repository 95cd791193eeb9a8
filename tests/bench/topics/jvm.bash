# What reading its frames costs a JVM, beside async-profiler; and how many of javac's stacks are whole.
have java javac perf || return 0
scratch=$(mktemp -d "$PWD/jvm.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
javac -d "$scratch" "$BENCH/programs/Stolen.java"
peer=
! have asprof || peer=$(dirname "$(realpath "$(command -v asprof)")")/../lib/libasyncProfiler.so

# The runs take turns, so that a change in the machine's mood touches all.
for _ in {1..7}; do
    java -cp "$scratch" Stolen >>"$scratch/alone"
    flamefold record -q -F 999 -o "$scratch/out.svg" -- java -cp "$scratch" Stolen >>"$scratch/ours"
    perf record -q -N -e cpu-clock -F 999 -o "$scratch/perf.data" -- java -cp "$scratch" Stolen >>"$scratch/timer"
    [[ -z $peer ]] || java "-agentpath:$peer=start,quiet,event=cpu,interval=1001us,file=$scratch/peer.collapsed" \
        -cp "$scratch" Stolen >>"$scratch/peer"
done
figure 'slowdown of a JVM at 999 Hz' "$(stolen "$scratch/ours" "$scratch/alone")" % at-most 2
figure "the kernel's timer alone, with no stack" "$(stolen "$scratch/timer" "$scratch/alone")" %
[[ -z $peer ]] || figure 'ours, against async-profiler' "$(stolen "$scratch/ours" "$scratch/alone")" % \
    at-most "$(stolen "$scratch/peer" "$scratch/alone")"

flamefold record -q -o "$scratch/javac.folded" -- javac -cp "$FF_BUILD/flamefold.jar" -d "$scratch" "$BENCH"/programs/*.java "$BENCH"/../programs/jvm/*.java
figure "javac's stacks that reach their thread's first frame" "$(awk '
    !/;\[unsampled\] / { all += $NF; cut += /^[^;]*;\[(truncated|unknown jvm)\]/ ? $NF : 0 }
    END { print 100 - 100 * cut / all }' "$scratch/javac.folded")" % at-least 99
