# The after side lacks a tenth of the stacks, and has a new frame in the garbage collector.
workload tsc.folded
if [[ ! -s tsc-after.folded ]]; then
    echo "  making tsc-after.folded"
    awk 'NR % 10 { sub(/Scavenger::Process;/, "&added;"); print }' tsc.folded >tsc-after.part
    mv tsc-after.part tsc-after.folded
fi
pair='tsc.folded tsc-after.folded'

if have inferno-diff-folded inferno-flamegraph; then
    agree 'checksums of the sorted lines' "$(flamefold diff tsc.folded tsc-after.folded | sort | cksum)" \
        "$(inferno-diff-folded tsc.folded tsc-after.folded | sort | cksum)"
    race 'two columns, inferno' "flamefold diff $pair" "inferno-diff-folded $pair" 2
    race 'two files to SVG, inferno' "flamefold diff $pair --to svg" \
        "inferno-diff-folded $pair | inferno-flamegraph" 4
fi
figure 'two files to a Markdown report' "$(seconds "flamefold diff $pair --to markdown")" s
figure 'peak memory of that' "$(megabytes "flamefold diff $pair --to markdown")" MB
