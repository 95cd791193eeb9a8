#!/usr/bin/env bats
# Text in UTF-16, where characters are broken or fall across the reader's steps.

fold() {
    "$FF_BUILD/flamefold" fold "$1"
}

@test "a lone surrogate in UTF-16 becomes U+FFFD and costs no other character" {
    printf '\xff\xfea\0\x00\xd8b\0\x00\xdcc\0 \0\x37\0\n\0' >"$BATS_TEST_TMPDIR/in"
    [ "$(fold "$BATS_TEST_TMPDIR/in")" = $'a\xef\xbf\xbdb\xef\xbf\xbdc 7' ]
}

@test "surrogate pairs stay whole throughout a long UTF-16 file" {
    local encoding name=$'main;\xf0\x9f\x94\xa5\xf0\x9f\x94\xa5\xf0\x9f\x94\xa5x'
    for encoding in UTF-16LE UTF-16BE; do
        { printf '\xef\xbb\xbf'; yes "$name 1" | head -n 50000; } |
            iconv -f UTF-8 -t "$encoding" >"$BATS_TEST_TMPDIR/in"
        [ "$(fold "$BATS_TEST_TMPDIR/in")" = "$name 50000" ]
    done
}
