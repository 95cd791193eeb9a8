#!/usr/bin/env bats
# Flame graphs and flame charts as SVG, PNG and PDF.

load ../helpers
load ../svg

setup() {
    common_setup
    need xmllint
    printf '%s\n' 'main;parse;lex 30' 'main;parse 10' 'main;eval;sys_read_[k] 15' 'main;zip 45' >app.folded
}

header() {
    value '//*[@class="header"]'
}

# Each box as "depth offset weight name".
boxes() {
    sed -n 's/^<g data-d="\([^"]*\)" data-x="\([^"]*\)" data-w="\([^"]*\)"[^>]*><title>\([^ ]*\) (.*/\1 \2 \3 \4/p' out.svg
}

png_size() {
    od -An -j16 -N8 -tu4 --endian=big "$1" | awk '{ print $1 "x" $2 }'
}

# sample THREAD TID SECONDS LEAF: 10 ms of CPU time, as perf script prints it.
sample() {
    printf '%s %d %s: 10000000 cpu-clock:\n\t1 %s+0x1 (/lib/lib%s.so)\n\t2 main+0x1 (/bin/app)\n\n' \
        "$1" "$2" "$3" "$4" "$4"
}

@test "callees lie over their callers by name, or by weight with --sort" {
    draw app.folded
    same "$(boxes)" "$(printf '%s\n' '0 0 100 all' '1 0 100 main' '2 0 15 eval' '3 0 15 sys_read' \
        '2 15 40 parse' '3 15 30 lex' '2 55 45 zip')"
    (($(of lex '*[2]/@y') < $(of main '*[2]/@y')))
    draw app.folded --sort weight --inverted
    same "$(boxes | grep '^2')" "$(printf '%s\n' '2 0 45 zip' '2 45 40 parse' '2 85 15 eval')"
    (($(of lex '*[2]/@y') > $(of main '*[2]/@y')))
    contains "$(header)" 'Icicle Graph'
}

@test "hover gives total and self, and the header the total, in real units" {
    draw app.folded
    same "$(of parse '*[1]')" $'parse (40 samples, 40.00%)\nSelf: 10 samples, 10.00%'
    contains "$(header)" '100 samples'
    { sample app 1 1.00 zip; sample app 1 1.01 zip; sample app 1 1.02 lex; } >app.txt
    draw app.txt
    contains "$(header)" '30 ms of cpu-clock · 3 samples'
    contains "$(of zip '*[1]')" 'zip (20 ms, 66.67%)'
    contains "$(of zip '*[1]')" 'Module: libzip.so'
    same "$(value '/*/@data-unit')" nanoseconds
}

@test "the header says what share the filters left" {
    draw app.folded -I parse
    contains "$(header)" '40 samples · filters left 40.00% of 100 samples'
}

@test "an SVG is well-formed whatever bytes names and options hold" {
    local hostile=$'<b>&"]]>--\x01\xff\xef\xbf\xbe\\'
    printf 'main;%s 5\nmain;a\0b 5\n' "$hostile" >odd.folded
    draw odd.folded --title "$hostile" --subtitle "$hostile" --notes "$hostile-" \
        --countname "$hostile" --nametype "$hostile" --fonttype "$hostile"
    same "$(value 'count(//*[local-name()="b"])')" 0
    same "$(value '//*[@data-d=2][1]/@data-n')" "%3Cb%3E%26%22]]%3E--%01%FF%EF%BF%BE\\"
    same "$(value '//*[@data-d=2][2]/@data-n')" 'a%00b'
    flamefold render odd.folded --title "$hostile" --fonttype "$hostile" -o odd.png -o odd.pdf
}

@test "known kinds are coloured and explained, and other input has no legend" {
    draw app.folded
    contains "$(header)" 'kernel 15%'
    local kernel
    kernel=$(fill sys_read)
    ((16#${kernel:5:2} > 16#${kernel:1:2}))
    draw app.folded --color-by name
    lacks "$(header)" kernel
    [[ $(fill sys_read) != "$kernel" ]]
    draw app.folded -X sys_read
    lacks "$(header)" kernel
}

@test "--color-by module lists modules, or else packages" {
    { sample app 1 1.00 zip; sample app 1 1.01 zip; sample app 1 1.02 lex; } | draw --color-by module
    contains "$(header)" 'libzip.so 67%'
    printf '%s\n' 'net/http.serve;sort.Sort 3' 'net/http.serve 1' | draw --color-by module
    contains "$(header)" 'sort 75%'
    contains "$(header)" 'net/http 25%'
}

@test "a name keeps its colour from graph to graph, unless --random" {
    echo 'other;zip 1' | draw
    local alone
    alone=$(fill zip)
    draw app.folded --hash
    same "$(fill zip)" "$alone"
    cp out.svg steady.svg
    draw app.folded --random
    run ! cmp -s out.svg steady.svg
}

@test "each palette of flamegraph.pl has its own colours" {
    local palette
    for palette in hot mem io wakeup red green blue yellow purple orange; do
        draw app.folded --colors $palette
        fill zip
    done >fills
    same "$(sort -u fills | wc -l)" 10
    printf '%s\n' 'org/App.run;x_[i] 1' 'Heap::grow 1' 'Perl_pp_add 1' 'f /a.js:1 1' >mixed.folded
    draw mixed.folded --colors java
    contains "$(header | xargs)" 'Java 0% inlined 25% C++ 25% system 50%'
    draw mixed.folded --colors js
    contains "$(header)" 'JavaScript 25%'
    draw mixed.folded --colors perl
    contains "$(header)" 'Perl 25%'
}

@test "--colors chain tells the waker from the sleeper" {
    echo 'sleeper;--;waker 1' >chain.folded
    draw chain.folded --colors chain
    local sleeper waker
    sleeper=$(fill sleeper) waker=$(fill waker)
    draw chain.folded --colors blue
    same "$(fill sleeper)" "$sleeper"
    draw chain.folded --colors aqua
    same "$(fill waker)" "$waker"
}

@test "--cp follows and extends palette.map, and labels stay readable" {
    printf 'zip->rgb(10,20,30)\r\noperator->->rgb(1,2,3)\r\n' >palette.map
    draw app.folded --cp
    same "$(fill zip) $(of zip @fill)" '#0a141e #ffffff'
    contains "$(cat palette.map)" 'operator->->rgb(1,2,3)'
    local lex
    lex=$(fill lex)
    draw app.folded --cp --colors blue
    same "$(fill lex)" "$lex"
    echo nonsense >palette.map
    run -1 --separate-stderr flamefold render app.folded --cp
    said 'palette.map:1'
}

@test "--theme and --bgcolors set the page, and text follows" {
    draw app.folded --theme dark
    contains "$(value '/*/@style')" color-scheme:dark
    draw app.folded --bgcolors '#102030'
    same "$(value '/*/*[local-name()="rect"]/@fill')" '#102030'
    contains "$(value '/*/@style')" color-scheme:dark
    draw app.folded --bgcolors blue
    same "$(value 'count(//*[local-name()="stop"])')" 2
}

@test "sizes, fonts and texts follow flamegraph.pl's options" {
    draw app.folded --width 632 --height 30 --fontsize 20 --fonttype 'Source Sans 3' --title One \
        --subtitle Two --notes 'by CI'
    same "$(value '/*/@width') $(of main '*[2]/@width') $(of main '*[2]/@height')" '632 599 29'
    same "$(value '/*/@font-size')" 20
    contains "$(value '/*/@font-family')" "'Source Sans 3',"
    contains "$(header | xargs)" 'One Two'
    same "$(value '//comment()')" ' NOTES: by CI '
    draw app.folded --fontwidth 4
    same "$(of sys_read '*[3]')" 'sy…'
}

@test "--countname, --factor and --total change what weights mean" {
    draw app.folded --countname ms --factor 2.5 --total 200
    contains "$(of parse '*[1]')" 'parse (100 ms, 20.00%)'
    same "$(of main '*[2]/@width')" 583
    run -0 --separate-stderr flamefold render app.folded --total 5
    said '--total is less'
}

@test "--minwidth takes pixels or a percentage" {
    draw app.folded --minwidth 40%
    same "$(boxes | cut -d' ' -f4 | xargs)" 'all main parse zip'
    same "$(of parse @data-s) $(of parse @data-x)" '10 0'
    draw app.folded --minwidth 500
    same "$(boxes | cut -d' ' -f4 | xargs)" 'all main zip'
}

@test "--nameattr adds links, titles and attributes" {
    printf 'zip\thref=docs.html?a=1&amp;b=2&c\tclass=x\tg_extra=rel="help" class="again" <bad\nlex\ttitle=The lexer\n' >attrs
    draw app.folded --nameattr attrs
    same "$(of zip '@*[local-name()="href"]')" 'docs.html?a=1&b=2&c'
    same "$(of zip @class) $(of zip @rel) $(of zip @target)" 'x help _top'
    same "$(value '//*[@data-n="lex"]/*[1]')" 'The lexer'
    echo 'no tab' >attrs
    run -1 --separate-stderr flamefold render app.folded --nameattr attrs
    said 'attrs:1'
}

@test "--encoding keeps names that the encoding lacks" {
    echo '解析é 1' | draw --encoding ISO-8859-1
    contains "$(head -1 out.svg)" 'encoding="ISO-8859-1"'
    same "$(of 解析é '*[3]')" 解析é
}

@test "wrong values are usage errors" {
    local wrong
    for wrong in minwidth=wide bgcolors=pink encoding=UTF-16 width=3 scale=0 fontsize=0 colors=tan; do
        run -2 --separate-stderr flamefold render app.folded --$wrong
        said "--${wrong%=*} takes"
    done
}

@test "an empty profile that is allowed gives a picture that says so" {
    draw --allow-empty </dev/null
    contains "$(value '//*[@class="marks"]')" 'No samples'
}

@test "without scripts an SVG has its size and no controls" {
    need rsvg-convert
    draw app.folded -o out.png
    rsvg-convert out.svg -o static.png
    same "$(png_size static.png)" "$(png_size out.png)"
    lacks "$(header)" Search
}

@test "--scale multiplies a PNG's pixels" {
    draw app.folded -o out.png --scale 2
    same "$(png_size out.png)" "2400x$(($(value '/*/@height') * 2))"
}

@test "a PDF holds real text, in any script, and no controls" {
    need pdftotext
    echo 'main;Привет;a->fill 7' | flamefold render --title Report -o out.pdf
    run -0 pdftotext out.pdf -
    contains "$output" Report
    contains "$output" Привет
    contains "$output" 'a->fill'
    lacks "$output" Search
}

@test "the same input gives the same bytes in each format" {
    flamefold render app.folded -o a.svg -o a.png -o a.pdf
    tac app.folded | TZ=Asia/Tokyo LANG=ja_JP.UTF-8 flamefold render -o b.svg -o b.png -o b.pdf
    cmp a.svg b.svg
    cmp a.png b.png
    cmp a.pdf b.pdf
}

@test "a graph taller than cairo's limit still gives a picture" {
    need pdfinfo
    echo "$(seq -s';' 7000) 1" >deep.folded
    run -0 --separate-stderr flamefold render deep.folded --full-height --width 100 -o deep.png -o deep.pdf
    said 'too large for a PNG'
    same "$(png_size deep.png)" 100x32767
    contains "$(pdfinfo deep.pdf)" 'x 14400 pts'
}

@test "a flame chart of folded text keeps the order of its lines" {
    printf '%s\n' 'm;z 1' 'm;z 2' 'm;a 3' 'm;z 4' | draw --flamechart
    same "$(boxes)" "$(printf '%s\n' '0 0 10 all' '1 0 10 m' '2 0 3 z' '2 3 3 a' '2 6 4 z')"
    contains "$(header)" 'Flame Chart'
}

@test "a flame chart of timed samples has a lane for each thread, and shows pauses" {
    {
        sample app 1 5.000 zip
        sample io 2 5.005 lex
        sample app 1 5.011 zip
        sample app 1 5.020 lex
        sample app 1 5.090 zip
    } >app.txt
    draw app.txt --flamechart
    same "$(boxes | grep '^2')" "$(printf '%s\n' '2 0 20000000 zip' '2 20000000 10000000 lex' \
        '2 90000000 10000000 zip' '2 5000000 10000000 lex')"
    contains "$(value '//*[@class="marks"]' | xargs)" 'app · tid 1 40 ms, 80.00% io · tid 2'
    contains "$(header | xargs)" '2 threads over 100 ms'
    contains "$(header | xargs)" '0 ms 10 ms 20 ms'
    draw app.txt --flamechart --since 50ms
    contains "$(header | xargs)" '40 ms 41 ms'
}

@test "samples too close to tell apart show the stack that prevails" {
    { sample app 1 1.00 zip; sample app 1 1.01 lex; sample app 1 1.02 zip; sample app 1 2.00 lex; } |
        draw --flamechart --minwidth 5%
    same "$(boxes | grep '^2' | cut -d' ' -f2,4 | xargs)" '0 zip 1000000000 lex'
    contains "$(of zip '*[1]')" 'zip (20 ms'
    contains "$(of main '*[1]')" 'main (30 ms'
}

@test "a flame chart of input without order is refused" {
    flamefold convert app.folded -o app.pb.gz
    run -1 --separate-stderr flamefold render app.pb.gz --flamechart
    said 'needs the time or order of each sample'
}

@test "a PNG is the same on any number of threads" {
    seq 400 | awk '{ stack = "main"; for (i = 0; i < 30; i++) stack = stack ";step_" i "_" int($1 / (400 - 13 * i)); print stack, 1 }' >tall.folded
    flamefold render tall.folded -j 1 -o one.png
    flamefold render tall.folded -j 4 -o four.png
    cmp one.png four.png
}
