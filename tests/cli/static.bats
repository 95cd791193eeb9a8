#!/usr/bin/env bats
# flamefold-static, alone in an empty root directory.
# shellcheck disable=SC2016 # single quotes are for inner shells
load helpers

setup() {
    common_setup
    [[ -e $FF_BUILD/flamefold-static ]] || skip "flamefold-static was not built"
    AS_ROOT=(unshare --mount)
    ((EUID == 0)) || AS_ROOT+=(--map-root-user)
    "${AS_ROOT[@]}" true || skip "a mount namespace may not be made"
    mkdir root
    cp "$FF_BUILD/flamefold-static" root/flamefold
}

alone() {
    env -u TMPDIR "${AS_ROOT[@]}" "$(PATH=$PATH:/usr/sbin command -v chroot)" root /flamefold "$@"
}

@test "it reads what an installed flamefold does, and writes the same" {
    local format
    cp -r "$DATA"/aarch64/{app,ledger-pac.data.zst} root
    same "$(alone fold -q /ledger-pac.data.zst | share ';nest;post;mix ')" \
        "$(flamefold fold -q --symfs root root/ledger-pac.data.zst | share ';nest;post;mix ')"
    printf 'main;größe 3\nmain;b 1\n' >in.folded
    for format in svg html pprof jfr folded; do
        alone convert --to $format <in.folded >static.out
        flamefold convert --to $format <in.folded | cmp - static.out
    done
    same "$(alone convert --to pprof <in.folded | alone fold)" $'main;b 1\nmain;größe 3'
}

@test "it reads UTF-16 without the C library's converters" {
    need iconv
    local order
    seq 3000 | sed 's/.*/main;größe&;日本𝄞 1/' >wide.folded
    for order in LE BE; do
        iconv -f UTF-8 -t UTF-16$order <(printf '\xef\xbb\xbf' && cat wide.folded) >in
        same "$(alone fold <in)" "$(flamefold fold wide.folded)"
    done
    # Each half of a surrogate pair, alone.
    same "$(printf '\xff\xfea\0\0\xd8b\0\0\xdc \0001\0\n\0' | alone fold)" 'a�b� 1'
}

@test "it records with nothing but /proc" {
    cc -O2 -static -pthread "$ROOT/tests/programs/portable/kinds.c" -o root/kinds
    mkdir root/proc
    "${AS_ROOT[@]}" sh -c 'mount --rbind /proc root/proc && PATH=$PATH:/usr/sbin exec chroot root "$@"' - \
        /flamefold record -q -F 499 -o /out.folded -- /kinds split 0.3
    between "$(share ';main;split;post;mix' <root/out.folded)" 30 70
}

@test "what needs a module or a preloaded library is refused by name" {
    run -1 --separate-stderr alone render -o /out.png <<<'a 1'
    said "PNG output needs the cairo module, which flamefold-static cannot load"
    run -1 --separate-stderr alone serve /
    said "which flamefold-static cannot load"
    run -1 --separate-stderr root/flamefold record -e alloc -- true
    said "flamefold-static does not hold malloc.so"
}
