# Folding DTrace text: the stacks of tsc.folded, printed as `@[ustack()] = count()` prints them.
workload tsc.folded

# Each caller and callee have a call site of their own and leaves one of 64 offsets. dtrace sorts by
# count, so stacks with equal counts come in no useful order.
[[ -s tsc.dtrace ]] || {
    awk 'BEGIN { srand(1) } { print $NF, rand(), $0 }' tsc.folded | sort -s -g -k 1,1 -k 2,2 |
        cut -d ' ' -f 3- | awk '
        BEGIN { srand(2); print "CPU     ID                    FUNCTION:NAME\n  0  64091 :tick-60s \n" }
        {
            count = $NF
            sub(/ [^ ]*$/, "")
            print ""
            depth = split($0, frames, ";")
            for (i = depth; i; i--) {
                site = frames[i] ";" (i < depth ? frames[i + 1] : int(rand() * 64))
                if (!(site in offsets)) offsets[site] = 1 + int(rand() * 4095)
                printf "              node`%s+0x%x\n", frames[i], offsets[site]
            }
            printf " %16s\n", count
        }' >tsc.dtrace.part
    mv tsc.dtrace.part tsc.dtrace
}

echo "  tsc.dtrace: $(($(stat -c %s tsc.dtrace) / 1000000)) MB"
expected=$(total <tsc.folded)
agree "our total and the workload's" "$(flamefold fold --strict tsc.dtrace | total)" "$expected"
ours=$(seconds 'flamefold fold tsc.dtrace')
if have inferno-collapse-dtrace; then
    agree "inferno's total and the workload's" "$(inferno-collapse-dtrace tsc.dtrace | total)" "$expected"
    ratio 'fold DTrace, against inferno' "$ours" "$(seconds 'inferno-collapse-dtrace tsc.dtrace')" 4
fi
if have stackcollapse.pl; then
    ratio 'fold DTrace, against stackcollapse.pl' "$ours" "$(seconds 'stackcollapse.pl tsc.dtrace')" 40
fi
