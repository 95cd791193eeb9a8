#!/usr/bin/env bats
load ../helpers

# recording SECONDS HERTZ: perf script text, with a burst of 50 more samples 0.51 of the way in.
recording() {
    awk -v seconds="$1" -v hertz="$2" 'function sample(time) {
        printf "app 7 %.6f: 1000 cycles:\n\t4005d0 work+0x1 (/bin/app)\n\n", 100 + time }
        BEGIN { for (i = 0; i < seconds * hertz; i++) sample(i / hertz)
                for (i = 0; i < 50; i++) sample(seconds * 0.51) }'
}

cells() {
    flamefold render --view heatmap --weight samples "$@" | grep -o '[0-9.]*s to [0-9.]*s: [0-9,]*'
}

@test "every sample is in the cell of its time" {
    recording 10 200 >in
    same "$(cells in | weight)" 2050
    same "$(cells in | grep -v ': 4$')" '5.1s to 5.12s: 54'
}

@test "columns fit the length of the recording" {
    local seconds hertz column
    while read -r seconds hertz column; do
        contains "$(recording "$seconds" "$hertz" | flamefold render --view heatmap)" "A column is $column,"
    done <<<$'0.3 1000 10 ms\n2 100 100 ms\n60 10 1 s\n3600 0.1 20 s'
}

@test "sparse samples get coarser cells" {
    contains "$(recording 20 19 | flamefold render --view heatmap)" 'a cell is 100 ms'
}

@test "a single sample can be drawn" {
    same "$(recording 1 1 | head -n 3 | cells)" '0s to 0.0001s: 1'
}

@test "a PDF has the axes and the colour scale" {
    need pdftotext
    recording 10 200 | flamefold render --view heatmap --weight samples -o out.pdf -o out.png
    same "$(head -c 4 out.png | tail -c 3)" PNG
    run -0 pdftotext -layout out.pdf -
    contains "$output" '+800ms'
    contains "$output" 'Time from the start'
    contains "$output" 'samples in a cell'
}

@test "input without time is refused" {
    run -1 --separate-stderr flamefold render --view heatmap <<<'a;b 1'
    said 'a heatmap needs the time of each sample'
}
