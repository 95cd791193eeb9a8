#!/usr/bin/env bats
# record -e alloc on native programs. With -c 1 every block is sampled, so sums are exact.
# bats file_tags=full
load ../helpers
load ../record

setup_file() {
    export RECORD_BIN
    RECORD_BIN=$(mktemp -d /tmp/flamefold-test.XXXXXX)
    chmod 755 "$RECORD_BIN"
    local from=$ROOT/tests/programs/alloc flags=(-O1 -fomit-frame-pointer -fno-builtin)
    cc -D_GNU_SOURCE "${flags[@]}" -pthread -o "$RECORD_BIN/target" "$from/target.c" -ldl
    c++ -std=c++17 "${flags[@]}" -fPIC -c -o "$RECORD_BIN/operators.o" "$from/operators.cc"
    c++ -o "$RECORD_BIN/operators" "$RECORD_BIN/operators.o"
    c++ -shared -o "$RECORD_BIN/operators.so" "$RECORD_BIN/operators.o"
    cp -r "$FF_BUILD/flamefold" "$FF_BUILD/modules" "$RECORD_BIN"
}

alloc() {
    flamefold record -q -e alloc -o out.folded "$@"
}

bytes() {
    weight "$1" <out.folded
}

# about REGEX BYTES: within 5%.
about() {
    between "$(bytes "$1")" $(($2 * 95 / 100)) $(($2 * 105 / 100))
}

split_is_right() {
    about ';small_blocks;malloc ' 300000000
    about ';middling_blocks;malloc ' 200000000
    about ';large_blocks;malloc ' 100000000
}

forms_are_right() {
    same "$(bytes ';by_calloc;calloc ')" 100000
    same "$(bytes ';by_realloc;realloc ')" 200000
    same "$(bytes ';by_reallocarray.*;realloc ')" 300000
    same "$(bytes ';by_posix_memalign;posix_memalign ')" 400000
    same "$(bytes ';by_aligned_alloc;aligned_alloc ')" 480000
    same "$(bytes ';by_memalign;memalign ')" 500000
    same "$(bytes ';by_valloc;valloc ')" 60000
}

# operators_are_right COMMAND...
operators_are_right() {
    alloc -c 1 -- "$@"
    same "$(bytes ';main;.*;by_new;operator new')" 10000
    same "$(bytes ';by_array;operator new')" 20000
    same "$(bytes ';by_nothrow;operator new')" 30000
    same "$(bytes ';by_aligned;operator new')" 153600
    alloc -c 1 --live -- "$@"
    same "$(bytes ';by_')" 0
    same "$(bytes ';never_deleted;')" 7000
}

# with_allocator LIBRARY
with_allocator() {
    local library
    library=$(cc -print-file-name="$1")
    [[ -e $library ]] || skip "$1 is not installed"
    # The variable is set inside, since a sanitized flamefold could not run with it.
    # shellcheck disable=SC2016
    local inside=(sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"' "$library")
    "${inside[@]}" grep -q "${1%.so*}" /proc/self/maps
    operators_are_right "${inside[@]}" operators
    alloc -c 1 -- "${inside[@]}" target forms
    forms_are_right
}

@test "blocks far below, near and above the interval all get their bytes to within 5%" {
    run -0 --separate-stderr as_nobody flamefold record -e alloc -c 16000 -o out.folded -- target split
    said 'using the malloc engine'
    said '(0 lost, 0 truncated'
    split_is_right
    about '^target;_start;.*;main;' 600000000
}

@test "the default interval takes a sample about every 512 KiB, and weighs it in bytes" {
    alloc -o out.pb.gz -- target split
    between "$(flamefold fold --weight samples out.pb.gz | weight)" 950 1300
    contains "$(flamefold top out.pb.gz)" ' MiB (alloc)'
}

@test "each of malloc's kin is counted once, under its own name" {
    alloc -c 1 -- target forms
    forms_are_right
}

@test "every form of new is counted once, and still throws" {
    operators_are_right operators
}

@test "C++ that a C program loads later is named and counted" {
    operators_are_right target plugin "$RECORD_BIN/operators.so"
}

@test "a program's own new and delete stay in charge of every form that builds on them" {
    c++ -std=c++17 -O1 -o own "$ROOT/tests/programs/alloc/own_operators.cc" -L"$RECORD_BIN" -l:operators.so \
        -Wl,-rpath,"$RECORD_BIN"
    alloc -c 1 -- ./own
    same "$(bytes ';by_array;.*;malloc ')" $((100 * (200 + 16)))
}

@test "a program keeps jemalloc, and is sampled all the same" {
    with_allocator libjemalloc.so.2
}

@test "a program keeps tcmalloc, and is sampled all the same" {
    with_allocator libtcmalloc_minimal.so.4
}

@test "--live shows only what was never freed, whichever thread frees" {
    alloc -c 1 --live -- target leak
    same "$(bytes ';leaked')" 300000
    same "$(bytes ';grown')" 600000
    same "$(bytes ';kept_by_failure')" 777
    same "$(bytes ';freed_by_child')" 555
    same "$(bytes ';(freed|outgrown);')" 0
}

@test "threads, forks and execs get their own bytes and names, however short their lives" {
    alloc -c 10000 -- target family
    for thread in first second third; do
        about "^$thread;.*;allocate_in_thread;in_thread" 100000000
    done
    about ';main;.*in_child' 20000000
    about ';main;.*before_exec' 20000000
    about ';main;.*after_exec' 30000000
}

@test "--live holds while threads allocate and the program forks" {
    alloc -c 10000 --live -- target family
    same "$(bytes ';in_thread')" 0
    about ';main;.*in_child' 20000000
}

@test "a program that closes every descriptor is sampled, and finds errno and its descriptors as it left them" {
    alloc -c 1 -- target close
    same "$(bytes ';main;.*after_closing')" 1000
}

@test "a coroutine's stack is copied no further than it can be read" {
    alloc -c 1 -- target coroutine
    same "$(bytes ';run_coroutine;in_coroutine')" 1000
}

@test "a process with thousands of mappings is named" {
    alloc -c 1 -- target crowded
    same "$(bytes '^target;_start;.*;main;crowded;among_mappings')" 1000
}

@test "a program built with AddressSanitizer runs, and is sampled" {
    cc -D_GNU_SOURCE -fno-builtin -fsanitize=address -pthread -o checked \
        "$ROOT/tests/programs/alloc/target.c" -ldl || skip "there is no libasan"
    alloc -c 1 -- ./checked forms
    same "$(bytes ';by_calloc;calloc ')" 100000
}

@test "a stack deeper than the copy is marked, and --stack-size gets all of it" {
    alloc -c 1 -- target deep
    same "$(bytes 'truncated.;deep;at_bottom')" 1000
    alloc -c 1 --stack-size 256k -- target deep
    same "$(bytes ';main;deep;at_bottom')" 1000
}

@test "a stopped recorder holds nothing up, and the bytes still add up" {
    start_ready flamefold record -e alloc -c 1000 -o out.folded -- target flood 2>messages
    kill -STOP "$PID"
    touch go
    eventually grep -q 'done' said
    kill -CONT "$PID"
    wait "$PID"
    contains "$(<messages)" 'fewer were sampled, and those weigh more'
    between "$(bytes ';in_flood')" 85000000 115000000
}

@test "the program outlives a killed recorder, and leaves no shared memory" {
    start_ready flamefold record -q -e alloc -c 1 --live -o out.folded -- target flood
    ours() {
        awk -v pid="$PID" '$5 == pid { found = 1 } END { exit !found }' /proc/sysvipc/shm
    }
    gone() {
        ! ours
    }
    ours
    kill -KILL "$PID"
    wait "$PID" || true
    touch go
    eventually grep -q 'done' said
    eventually gone
}

@test "the user's own LD_PRELOAD stays, and the exit status is passed on" {
    [[ -z ${FF_SANITIZE-} ]] || skip "a sanitized flamefold allows no LD_PRELOAD"
    # shellcheck disable=SC2016
    LD_PRELOAD=libm.so.6 run -7 --separate-stderr alloc -c 1 -- sh -c 'echo "$LD_PRELOAD"; exit 7'
    same "$output" "$RECORD_BIN/modules/malloc.so:libm.so.6"
}

@test "the library needs nothing but the C library" {
    same "$(readelf -d "$FF_BUILD/modules/malloc.so" | grep NEEDED | grep -Ev 'lib(c|dl|pthread)\.so|ld-linux')" ''
}

@test "a static program is refused, and one behind a script is explained" {
    echo 'int main(void) { return 0; }' | cc -static -x c -o static - || skip "there is no static libc"
    run -1 --separate-stderr alloc -- ./static
    said './static is statically linked'
    said 'link it dynamically'
    printf '#!%s\n' "$PWD/static" >script
    chmod +x script
    run --separate-stderr flamefold record -e alloc -o out.folded -- ./script
    said 'no process loaded the library'
}

@test "a set-user-id program is refused" {
    need_root
    cp "$RECORD_BIN/target" privileged
    chown 65534 privileged
    chmod u+s privileged
    run -1 --separate-stderr alloc -- ./privileged forms
    said 'is set-user-id'
    said 'record a plain copy'
}

@test "a program with its allocator built in is told so" {
    cc -o own "$ROOT/tests/programs/alloc/own_malloc.c"
    run --separate-stderr flamefold record -e alloc -o out.folded -- ./own
    said 'own has a malloc of its own built in'
    run -0 --separate-stderr flamefold record -e alloc -o out.folded -- target forms
    lacks "${stderr-}" 'of its own'
}

@test "a pid, a second event and --live in chunks are refused with the way out" {
    start sleep 60
    run -1 --separate-stderr alloc -p "$PID"
    said 'flamefold record -e alloc -- COMMAND'
    run -2 --separate-stderr alloc -e cpu -- target forms
    said 'cannot be recorded with cpu'
    run -2 --separate-stderr flamefold record -e cpu --live -- target forms
    said "--live is for -e alloc"
    run -2 --separate-stderr flamefold record -e alloc --live --loop 1s -o chunks -- target forms
    said 'with -d or Ctrl-C'
}

@test "--loop writes allocations in chunks" {
    flamefold record -q -e alloc -c 16000 --loop 50ms -o chunks -- target split
    flamefold merge -q chunks >out.folded
    split_is_right
}
