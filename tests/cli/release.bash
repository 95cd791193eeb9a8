# Shared by the tests of installed copies.

# does_the_main_job PREFIX: with nothing of the build on PATH.
does_the_main_job() {
    PATH=$1/bin:/usr/bin:/bin flamefold render "$DATA/perf/go-method.txt" -o app.svg -o app.png -o app.html
    contains "$(cat app.svg)" Checkout
    same "$(head -c 4 app.png | tail -c 3)" PNG
    PATH=/usr/bin:/bin perl "$1/share/flamefold/compat/stackcollapse-perf.pl" "$DATA/perf/go-method.txt" |
        cmp - "$DATA/perf/go-method.folded"
}
