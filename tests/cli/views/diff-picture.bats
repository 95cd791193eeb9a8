#!/usr/bin/env bats
# The differential flame graph.
load ../helpers

setup() {
    common_setup
    need xmllint
    printf '%s\n' 'main;parent;a 300' 'main;parent;b 300' 'main;less 2000' 'main;wobble 500' \
        'main;old;inner 800' 'main;steady 3001' >before
    printf '%s\n' 'main;parent;a 900' 'main;parent;b 900' 'main;less 1200' 'main;wobble 520' \
        'main;fresh 1300' 'main;steady 3001' >after
}

# box NAME PATH [NTH]: a value from the box of that name in out.svg.
box() {
    xmllint --xpath "string((//*[*[name()='title' and starts-with(., '$1 (')]])[${3:-1}]/$2)" out.svg
}

hue() {
    local fill
    fill=$(box "$1" "*[name()='rect']/@fill" "${2:-1}")
    local lean=$((16#${fill:1:2} - 16#${fill:5:2}))
    if ((lean > 30)); then echo red; elif ((lean < -30)); then echo blue; else echo grey; fi
}

width() {
    box "$1" "*[name()='rect']/@width" "${2:-1}"
}

@test "colour follows total cost, and noise is neutral in both themes" {
    local theme
    for theme in light dark; do
        flamefold diff before after --theme $theme -o out.svg
        same "$(hue parent) $(hue less) $(hue wobble) $(hue steady)" 'red blue grey grey'
    done
}

@test "--delta self leaves a parent neutral, and --negate swaps the hues" {
    flamefold diff before after --delta self -o out.svg
    same "$(hue parent) $(hue a)" 'grey red'
    flamefold diff before after | flamefold render --negate -o out.svg
    same "$(hue parent) $(hue less)" 'blue red'
}

@test "new frames are marked, and removed ones drawn to the same scale" {
    flamefold diff before after -o out.svg
    contains "$(box fresh .)" '(new)'
    contains "$(box fresh "*[name()='rect'][2]/@fill")" hatch
    same "$(box a "*[name()='rect'][2]/@fill")" ''
    contains "$(box inner .)" '(removed)'
    between $((1200 * $(width inner) / $(width less))) 790 810
    contains "$(<out.svg)" 'Removed: 800 samples'
}

@test "there is no strip when nothing was removed" {
    flamefold diff before after -X old -o out.svg
    lacks "$(<out.svg)" 'Removed:'
}

@test "stacks that are on one side by chance are neither removed nor new" {
    { echo 'main;work 901' && seq -f 'main;early%g 2' 50; } >one
    { echo 'main;work 901' && seq -f 'main;late%g 2' 50; } >two
    flamefold diff one two -o out.svg
    lacks "$(<out.svg)" 'Removed:'
    same "$(box late7 "*[name()='rect'][2]/@fill")" ''
    echo 'main;gone 300' >>one
    contains "$(flamefold diff one two --to svg)" 'Removed: 300 samples'
    contains "$(flamefold diff <(printf 'a 41\nb 3\n') <(echo 'a 41') --to svg)" 'noise may explain all of it'
}

@test "side by side, a frame has one colour and its own width on each side" {
    flamefold diff before after --layout side-by-side -o out.svg
    same "$(hue parent 1) $(hue parent 2) $(hue old)" 'red red blue'
    between $((100 * $(width parent 2) / $(width parent 1))) 285 315
}

@test "hover gives before, after, and absolute and relative change" {
    flamefold diff before after -o out.svg
    contains "$(box less .)" '2,000 → 1,200 samples, -800 (-40.00%), confidence >99.9%'
    contains "$(box wobble .)" 'within noise'
}

@test "without counts every change is coloured and none is claimed" {
    flamefold diff before after --counts weights -o out.svg
    same "$(hue wobble) $(hue steady)" 'red grey'
    contains "$(<out.svg)" 'any of these changes may be noise'
    lacks "$(box parent .)" confidence
}

@test "what is said of a frame does not depend on how much is drawn" {
    seq -f 'main;many;f%g 7' 300 | tee -a before >>after
    echo 'main;wobble 130' >>after
    flamefold diff before after -o out.svg
    local detailed
    detailed=$(box wobble "*[name()='title']")
    contains "$detailed" 'confidence 99.'
    flamefold diff before after --minwidth 3% -o out.svg
    same "$(box wobble "*[name()='title']")" "$detailed"
}

@test "the header of a PDF gives names, totals, the change, the scaling and the legend" {
    need pdftotext
    flamefold diff before after -o out.pdf -o out.png
    same "$(head -c 4 out.png | tail -c 3)" PNG
    run -0 pdftotext -layout out.pdf -
    contains "$output" 'Before: before, 6,901 samples'
    contains "$output" 'After: after, 7,821 samples'
    contains "$output" '+920 samples (+13.33%); not normalised'
    contains "$output" 'within noise'
    contains "$(flamefold diff -n before after --to svg)" 'normalised to the after total'
}

@test "a side without samples can be drawn" {
    : >empty
    flamefold diff --allow-empty before empty -o out.svg
    contains "$(box main .)" '(removed)'
    flamefold diff --allow-empty empty after --layout side-by-side -o out.svg
    contains "$(box main .)" '(new)'
}

@test "a stray sample in a deep stack does not make the picture tall" {
    echo "main;$(seq -s ';' -f 'irq%g' 40) 1" >>after
    flamefold diff before after -o out.svg
    between "$(xmllint --xpath 'string(/*/@height)' out.svg)" 100 500
    same "$(box irq40 @display)" none
    flamefold diff before after -o out.svg --full-height
    same "$(box irq40 @data-w)$(box irq40 @display)" 1
}
