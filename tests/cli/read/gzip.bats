#!/usr/bin/env bats
# Large gzip files, which are written in pieces and read by the inflate module.
load ../helpers

setup_file() {
    awk 'BEGIN { srand(1); for (i = 0; i < 200000; i++) printf "main;f%d;g%d 1\n", rand() * 1e9, rand() * 1e9 }' |
        LC_ALL=C sort >"$BATS_FILE_TMPDIR/large"
}

@test "gzip output of several batches is one member, the same at any thread count" {
    flamefold fold "$BATS_FILE_TMPDIR/large" --threads 1 -o one.folded.gz
    flamefold fold "$BATS_FILE_TMPDIR/large" --threads 5 -o five.folded.gz
    cmp one.folded.gz five.folded.gz
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(open("one.folded.gz", "rb").read(), 31))' |
        cmp - "$BATS_FILE_TMPDIR/large"
}

@test "large gzip input may have several named members, and damage in it is an error" {
    cp "$BATS_FILE_TMPDIR/large" large
    gzip -1 large
    cat large.gz large.gz >twice.gz
    head -c 512 /dev/zero >>twice.gz
    same "$(flamefold fold twice.gz | weight)" 400000
    head -c 900000 large.gz >cut.gz
    run -1 --separate-stderr flamefold fold cut.gz
    said 'cut off'
    { head -c -8 large.gz && printf 'XXXX' && tail -c 4 large.gz; } >wrong.gz
    run -1 --separate-stderr flamefold fold wrong.gz
    said 'damaged'
}
