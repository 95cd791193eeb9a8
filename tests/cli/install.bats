#!/usr/bin/env bats
# make install, the Debian package, man pages and completions.
# bats file_tags=full
load helpers
load release

# The build under test is installed as it is.
build() {
    [[ -z ${FF_SANITIZE:-} ]] || skip "only the plain build is installed"
    env -u MAKEFLAGS make -s -C "$ROOT" BUILD="$(realpath --relative-to "$ROOT" "$FF_BUILD")" "$@"
}

@test "an installed copy works wherever it is moved, and uninstall leaves no file" {
    build install DESTDIR="$PWD/stage dir" PREFIX=/opt/ff
    cp -a "stage dir/opt/ff" moved
    does_the_main_job "$PWD/moved"
    build uninstall DESTDIR="$PWD/stage dir" PREFIX=/opt/ff
    same "$(find "stage dir" ! -type d)" ""

    rm moved/lib/flamefold/cairo.so
    run -1 --separate-stderr moved/bin/flamefold render "$DATA/perf/go-method.txt" -o other.png
    said libcairo2
    moved/bin/flamefold render "$DATA/perf/go-method.txt" -o other.svg
}

@test "the Debian package holds a working copy, and does not depend on what modules need" {
    need dpkg-deb dpkg-shlibdeps
    build deb
    package=$(echo "$FF_BUILD"/flamefold_*.deb)
    dpkg-deb --extract "$package" root
    does_the_main_job "$PWD/root/usr"
    contains "$(dpkg-deb --field "$package" Depends)" libpcre2
    lacks "$(dpkg-deb --field "$package" Depends)" libcairo
    contains "$(dpkg-deb --field "$package" Recommends)" libcairo
}

@test "man renders the pages without a warning" {
    need man
    for command in "" filter diff; do
        flamefold manual $command >page.1
        run -0 --separate-stderr env MANWIDTH=100 LC_ALL=C.UTF-8 man --warnings -l page.1
        same "${stderr-}" ""
        contains "$output" "-X, --exclude RE"
    done
}

@test "bash completes commands, options and their values" {
    flamefold completion bash >script
    offers() {
        bash -c 'source ./script; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _flamefold; echo "${COMPREPLY[*]}"' - flamefold "$@"
    }
    same "$(offers ren)" render
    same "$(offers top --fold)" --fold-recursion
    same "$(offers render --theme '')" "light dark"
    same "$(offers convert --to = pp)" pprof
    same "$(offers render -o ap)" ""
}

@test "fish completes options and their values" {
    need fish
    flamefold completion fish >completion.fish
    run -0 fish --no-config -c 'source completion.fish; complete -C "flamefold ren"; complete -C "flamefold render --theme d"'
    same "$(cut -f1 <<<"$output")" $'render\ndark'
}

@test "zsh completes options and their values" {
    need zsh
    flamefold completion zsh >_flamefold
    cat >drive.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; flamefold() { print -r -- $* >typed; exit }; echo re""ady'
zpty -r shell output '*ready*'
zpty -w shell $'flamefold ren\t--them\td\t'
while zpty -r shell output; do :; done
END
    TERM=xterm timeout 60 zsh -f drive.zsh
    same "$(cat typed)" "render --theme=dark"
}
