#!/usr/bin/env bats
# One rule for names in views: docs/names.md.
# shellcheck disable=SC2016 # Clojure's classes hold dollar signs
load ../helpers

# The labels of an SVG's boxes at one depth.
labels() {
    paste -sd '' | sed 's/<g data-d/\n&/g' | sed -n "s|^<g data-d=\"$1\".*<text[^>]*>\([^<]*\)</text></g>.*|\1|p"
}

names() {
    flamefold top "$@" --to csv | sed -n 's/^"\(.*\)",.*/\1/p' | LC_ALL=C sort | paste -sd '|'
}

@test "twenty hosts get twenty labels" {
    for host in $(seq -w 1 20); do
        echo 'main;work 10' | tee "web$host.folded" >"web$host.prod.example.com"
    done
    same "$(flamefold merge web*.folded --prefix-source --to svg | labels 1)" "$(seq -f 'web%02g' 20)"
    same "$(flamefold merge web*.com --prefix-source --to svg | labels 1)" "$(seq -f 'web%02g' 20)"
}

@test "four methods do not all read invoke" {
    printf 'app/%s.invoke 1\n' DelegatingAccessor NativeAccessor ReflectiveProxy SecurityAdvice >in
    echo 'rest 16' >>in
    same "$(flamefold render in --to svg | labels 1 | grep -v "^invoke$" | sort -u | wc -l)" 5
}

@test "V8's tiers are one function in views, and three in folded text" {
    printf 'node;JS:%sfib /srv/app.js:1:13 1\n' '*' '^' '~' >in
    same "$(names in)" 'fib app.js:1|node'
    same "$(flamefold render in --to svg | labels 2)" 'fib app.js:1'
    flamefold convert in -o first.svg -o out.folded
    cmp in out.folded
    same "$(flamefold render in --raw-names --to svg | labels 2 | wc -l)" 3
    same "$(flamefold compat flamegraph.pl in | labels 2 | wc -l)" 3
    contains "$(names in --jit)" 'JS:^fib'
}

@test "V8's functions on one line stay apart, and other languages are left alone" {
    printf '%s 1\n' 'JS:* /min.js:1:5' 'JS:~ /min.js:1:5' 'JS:* /min.js:1:90' 'Function:call' >in
    same "$(names in)" '(anonymous) /min.js:1:5|(anonymous) /min.js:1:90|Function:call'
}

@test "a Clojure call is one frame with its own name, from any profiler" {
    while read -r class; do
        echo "${class}invoke;${class}invokeStatic_[j];${class}invoke;${class}invokeStatic;leaf 1" >in
        same "$(flamefold top in --tree --to csv | cut -d, -f1 | paste -sd ' ')" \
            'function "my-app.core/do-hard->work" "my-app.core/do-hard->work" "leaf"'
        same "$(flamefold top in --tree --reverse --to csv | wc -l)" 4
        flamefold fold in | cmp - in
    done <<'END'
my_app/core$do_hard__GT_work.
my_app.core$do_hard__GT_work.
Lmy_app/core$do_hard__GT_work:::
java.lang.Object my_app.core$do_hard__GT_work.
END
    same "$(echo 'a/Outer$Inner.invoke;a/mainKt$run$1.invoke 1' | names)" \
        'a/Outer$Inner.invoke|a/mainKt$run$1.invoke'
}

@test "Clojure's names agree with its compiler's" {
    need clojure
    clojure -e '(doseq [c (keys clojure.lang.Compiler/CHAR_MAP) :when (not= c \")]
        (println (str "my_app.core$" (munge (str "a" c "b")) ".invoke 1"))
        (spit "expected" (str "my-app.core/a" c "b\n") :append true))' >in
    same "$(names in)" "$(LC_ALL=C sort expected | paste -sd '|')"
}

@test "the number of a Clojure closure is no regression" {
    printf 'main;a 5003\nmain;app/core$eval12$fn__%s.invoke 5001\n' 13 >before
    printf 'main;a 5003\nmain;app/core$eval40$fn__%s.invoke 5001\n' 41 >after
    contains "$(flamefold diff before after --to text)" 'No function changed'
}

@test "only numbers that look like samples are called samples" {
    printf 'main;%s\n' 'a 30' 'b 12' >counts
    printf 'main;%s\n' 'a 30030030' 'b 12012012' >periods
    contains "$(flamefold render counts --to svg)" 'all (42 samples,'
    contains "$(flamefold merge periods periods --to svg)" 'all (84,084,084,'
    lacks "$(flamefold merge periods periods --to svg)" '084 samples'
    lacks "$(flamefold merge -n counts counts --to svg)" '000 samples'
    contains "$(flamefold render periods --counts samples --to svg)" '42,042,042 samples'
    contains "$(flamefold compat flamegraph.pl periods)" '42,042,042 samples'
}

@test "overloads in perf's text are told apart by their arguments, or by where they start" {
    sample() {
        printf 'app 7 1.0: 1 cycles:\n  %s (/bin/app)\n\n' "$@"
    }
    sample '1010 area(int)+0x10' '2010 area(double) const+0x10' '3010 only(long)+0x10' >in
    same "$(names in)" 'app|area(double) const|area(int)|only'
    flamefold convert in -o saved.pb.gz
    same "$(names saved.pb.gz)" 'app|area(double) const|area(int)|only'
    same "$(names in --replace 'area|only=f')" 'app|f'
    sample '1110 area+0x10' '7f0000005120 area+0x20' '1210 area+0x10' '1310 only+0x10' >in
    same "$(names in)" 'app|area (#1)|area (#2)|only'
    same "$(names in in)" 'app|area|only'
    same "$(flamefold fold in)" "$(printf 'app;%s\n' 'area 3' 'only 1')"
}

@test "a stripped program's recording keeps only the signatures that tell functions apart" {
    need g++
    cat >app.cc <<'END'
#include <ctime>
volatile double sink;
#define SPIN(step) { for (int i = 0; i < 100000; i++) sink = sink + step; }
namespace geo {
struct shape { void area(int); void area(long) const; void only(short); };
void shape::area(int) SPIN(1)
void shape::area(long) const SPIN(2)
void shape::only(short) SPIN(3)
}
void draw(int) SPIN(4)
static void draw(long) SPIN(5)
int main(int argc, char **) {
    geo::shape s;
    while (clock() < CLOCKS_PER_SEC / 5)
        argc > 1 ? s.area(1L) : s.area(1), s.only(1), draw(1), draw(1L);
}
END
    g++ -g -rdynamic -Wl,--build-id app.cc -o app
    objcopy --only-keep-debug app whole.dbg
    strip app
    flamefold record -F 499 -o one.pb.gz -- ./app || skip "cannot record here"
    flamefold record -F 499 -o other.pb.gz -- ./app other
    same "$(gzip -dc one.pb.gz | grep -aoE '(area|only|draw)\([a-z]+\)')" 'area(int)'
    contains "$(names one.pb.gz other.pb.gz)" 'geo::shape::area(int)|geo::shape::area(long) const|geo::shape::only|'
    contains "$(names one.pb.gz --debug-dir whole.dbg)" 'draw(int)|draw(long)'
}

@test "overloads in a recording are told apart, inlined or not" {
    need g++
    cat >app.cc <<'END'
#include <ctime>
volatile double sink;
__attribute__((noinline)) void area(int n) { while (n--) sink = sink + 1; }
__attribute__((always_inline)) inline void area(long n) { while (n--) sink = sink + 2; }
int main() { while (clock() < CLOCKS_PER_SEC / 4) area(100000), area(100000L); }
END
    g++ -O1 -g app.cc -o app
    flamefold record -F 499 -o saved.pb.gz -o saved.folded -- ./app || skip "cannot record here"
    contains "$(names saved.pb.gz)" 'area(int)|area(long)'
    lacks "$(cat saved.folded)" 'area('
    contains "$(flamefold diff saved.pb.gz saved.folded --to text)" 'No function changed'
}
