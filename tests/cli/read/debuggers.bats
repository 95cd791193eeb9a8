#!/usr/bin/env bats
# What gdb, eu-stack, jstack and jcmd print today, for programs started here.
# bats file_tags=full
load ../helpers

teardown() {
    [[ -z ${child-} ]] || { kill -KILL "$child" && wait "$child"; } 2>/dev/null || true
}

# start COMMAND...: runs it until it prints a line.
start() {
    mkfifo ready
    "$@" >ready 3>&- &
    child=$!
    read -r -t 120 <ready
}

start_native() {
    need c++
    cat >app.cpp <<'END'
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>
pthread_barrier_t both;
namespace shop {
template <class A, class B> struct Till {
    void operator()(const char *label, bool last) {
        pthread_barrier_wait(&both);
        if (last) write(1, "\n", 1);
        for (;;) pause();
    }
};
}
void *clerk(void *) { shop::Till<int, char>()("a (b) at c", false); return nullptr; }
int main() {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_t thread;
    pthread_barrier_init(&both, nullptr, 2);
    pthread_create(&thread, nullptr, clerk, nullptr);
    shop::Till<long, char>()("", true);
}
END
    c++ -g -w -pthread -o app app.cpp
    start ./app
}

both_threads() {
    flamefold fold --strict "$1" >folded
    same "$(weight <folded)" 2
    same "$(weight 'main;shop::Till<long, char>::operator\(\)[; ]' <folded)" 1
    same "$(weight 'clerk;shop::Till<int, char>::operator\(\)[; ]' <folded)" 1
}

@test "gdb's backtraces of a live process, plain, wrapped with locals, and coloured" {
    need gdb
    start_native
    backtrace() { gdb -nx -batch -iex 'set debuginfod enabled off' -p "$child" "$@" 2>&1 || true; }
    backtrace -ex 'thread apply all bt' >plain
    grep -q '^#1 ' plain || skip 'gdb may not attach here'
    both_threads plain
    backtrace -ex 'set width 50' -ex 'thread apply all bt full' >wrapped
    both_threads wrapped
    sed -E 's/(0x[0-9a-f]+|shop::[^ ]*|[a-z]+)( in|=| \()/\x1b[33m\1\x1b[m\2/g' plain >coloured
    both_threads coloured
}

@test "eu-stack's backtraces of a live process, plain, verbose and mangled" {
    need eu-stack
    start_native
    for flags in '' '-v -b' -r; do
        # shellcheck disable=SC2086 # several flags
        DEBUGINFOD_URLS='' eu-stack $flags -p "$child" >out 2>&1 || true
        grep -q '^#1 ' out || skip 'eu-stack may not attach here'
        both_threads out
    done
}

@test "jstack and jcmd on a live JVM" {
    need java jstack jcmd
    cat >Shop.java <<'END'
public class Shop {
    static volatile boolean pricing;
    static void price() { for (;;) pricing = true; }
    public static void main(String[] arguments) throws Exception {
        Thread waiter = new Thread(() -> { synchronized (Shop.class) { } }, "waiter-2");
        new Thread(Shop::price, "pricer-1").start();
        synchronized (Shop.class) {
            waiter.start();
            while (!pricing || waiter.getState() != Thread.State.BLOCKED) Thread.sleep(5);
            System.out.println();
            Thread.sleep(600000);
        }
    }
}
END
    start java -Xint -XX:+UseSerialGC Shop.java
    { jstack -l "$child" && jcmd "$child" Thread.print; } >dumps
    flamefold fold --strict dumps >running
    same "$(weight '^pricer;java.lang.Thread.run;.*Shop.price ' <running)" 2
    lacks "$(<running)" waiter
    lacks "$(<running)" "Reference Handler"
    same "$(flamefold fold --strict --state blocked dumps | weight '^waiter;')" 2
}
