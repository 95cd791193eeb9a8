#!/usr/bin/env bats
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

# find_python CONDITION REASON: sets PYTHON to an interpreter for which the expression holds.
find_python() {
    local name
    for name in python3 python3.12 python3.13 python3.14 /usr/bin/python3 ${FF_PYTHONS-}; do
        PYTHON=$("$name" -c "import sys, sysconfig; assert $1; print(sys.executable)" 2>/dev/null) &&
            return
    done
    skip "$2"
}

need_new_python() {
    local found=$BATS_FILE_TMPDIR/python
    if [[ ! -s $found ]]; then
        find_python 'sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")' "it needs Python 3.12 or later"
        echo "$PYTHON" >"$found"
    fi
    PYTHON=$(<"$found")
}

# Every distinct interpreter that FF_PYTHONS lists or that has a usual name, from 3.8 on.
pythons() {
    local name
    for name in ${FF_PYTHONS-} /usr/bin/python3 python3.{8..15}; do
        "$name" -c 'import os, sys; assert sys.version_info >= (3, 8); print(os.path.realpath(sys.executable))' 2>/dev/null || true
    done | sort -u
}

need_python() {
    find_python 'sys.version_info >= (3, 8)' "it needs Python 3.8 or later"
}

@test "every Python's C calls lie under the function that made them, with its line, and leave no file" {
    need_python
    local python line
    line=$(grep -n 'hot line' "$PROGRAMS/thirds.py" | cut -d: -f1)
    for python in $(pythons); do
        echo "$python"
        record --lines --no-inline -F 499 -- "$python" "$PROGRAMS/thirds.py" 0.6
        said 'reading its frames from outside'
        has "<module> thirds.py.*;run thirds.py.*;pure thirds.py:[^;]*:${line}[; ]"
        between "$(grep -E 'deflate|libz' out.folded | grep -v 'unknown python' | share ';squeeze thirds.py')" 98 100
        between "$(grep -E 'sha512_block|SHA512_Update|libcrypto' out.folded | grep ';run thirds' | grep -v 'unknown python' | share ';digest thirds.py')" 98 100
        kept 0 0
    done
}

@test "a running Python's shares are true and its C calls are placed, with either engine" {
    need_python
    start_ready "$PYTHON" "$PROGRAMS/thirds.py" 600
    # shellcheck disable=SC2317 # it is called by name
    is_true() {
        record_for 300 -F 1999 --engine "$1" &&
            grep -E ';(pure|squeeze|digest) thirds' out.folded >thirds &&
            between "$(share ';pure ' <thirds)" 30.33 36.33 &&
            between "$(share ';squeeze ' <thirds)" 30.33 36.33 &&
            between "$(share ';digest ' <thirds)" 30.33 36.33 &&
            between "$(grep -E 'deflate|libz' out.folded | share ';run thirds.py;.*squeeze thirds.py')" 98 100
    }
    in_three_tries is_true perf
    in_three_tries is_true ptrace
}

@test "forked workers are named from their start, and waking is not taken for work" {
    need_python
    # shellcheck disable=SC2317 # it is called by name
    is_true() {
        record -- "$PYTHON" "$PROGRAMS/workers.py" 1500 &&
            between "$(share 'unknown python' <out.folded)" 0 2 &&
            between "$(grep ';serve workers.py' out.folded | share ';handle workers.py')" 90 100
    }
    in_three_tries is_true
}

@test "every Python's threads have the names that threading gave them" {
    need_python
    local python
    for python in $(pythons); do
        echo "$python"
        "$python" -c 'import sysconfig; assert not sysconfig.get_config_var("Py_GIL_DISABLED")' 2>/dev/null || continue
        flamefold record -q --no-inline -e wall -o out.pb.gz -- "$python" "$PROGRAMS/thirds.py" 0.6 threads
        flamefold fold out.pb.gz --label 'thread=größe of squeeze worker' >out.folded
        has '_bootstrap threading.py;.*run thirds.py;.*squeeze thirds.py'
        lacks "$(cat out.folded)" 'pure thirds.py'
    done
}

@test "threads that end before their first sample is due have Python stacks" {
    need_python
    start_ready "$PYTHON" "$PROGRAMS/brief.py"
    record -p "$PID" -d 2
    between "$(share 'Thread.run threading.py;.*handle brief.py|;run threading.py;.*handle brief.py' <out.folded)" 15 100
    lacks "${stderr-}" 'unmapped memory'
}

@test "deep recursion works, and its Python frames are whole" {
    need_python
    cat >deep.py <<'EOF'
import sys, time
sys.setrecursionlimit(10000)
def down(n):
    if n:
        return down(n - 1)
    end = time.process_time() + 0.4
    while time.process_time() < end:
        pass
down(2000)
EOF
    record -- "$PYTHON" deep.py
    same "$status" 0
    same "$(awk '{ n = gsub(/;down deep.py/, ""); most = n > most ? n : most } END { print most }' out.folded)" 2001
}

@test "Python frames are kept where native unwinding fails" {
    need_python
    need cc
    [[ $(uname -m) == x86_64 ]] || skip "its assembly is x86-64's"
    cat >blind.s <<'EOF'
    .globl blind
    .type blind, @function
blind:
    push %rbp
    movq %rsp, %xmm0
    push $0
    mov $1, %ebp
1:  dec %rdi
    jnz 1b
    movq %xmm0, %rsp
    pop %rbp
    ret
    .size blind, . - blind
    .section .note.GNU-stack, "", @progbits
EOF
    cc -shared blind.s -o blind.so
    cat >lost.py <<'EOF'
import ctypes, time
blind = ctypes.CDLL("./blind.so").blind
def call():
    blind(ctypes.c_long(3000000))
while time.process_time() < 0.8:
    call()
    sum(range(20000))
EOF
    record -- "$PYTHON" lost.py
    between "$(grep ';blind ' out.folded | share '<module> lost.py;.*call lost.py;.native frames lost.;blind')" 70 100
    has ';_start;.*call lost.py;.native frames lost.;blind'
}

@test "native frames are kept under a C function with a large frame" {
    need_python
    need cc
    echo 'void wide(long n) { volatile char room[200000]; while (n--) room[n % 200000] = 1; }' >wide.c
    cc -O2 -shared -fPIC wide.c -o wide.so
    record -- "$PYTHON" -c '
import ctypes, time
wide = ctypes.CDLL("./wide.so").wide
while time.process_time() < 0.8:
    wide(ctypes.c_long(1000000))'
    between "$(grep ';wide ' out.folded | share 'native frames lost')" 0 5
    has ';_start;.*ffi_call.*;wide '
}

@test "Python is reached in the processes that it forks, and behind a shell" {
    need_python
    cat >pool.py <<'EOF'
import multiprocessing
def burn(n):
    return sum(i * i for i in range(n))
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(burn, [4000000] * 2)
EOF
    record -- sh -c "'$PYTHON' -I pool.py; true"
    has 'worker multiprocessing/pool.py;.*burn pool.py'
    kept 0 0
}

@test "the start of a Python that another program runs is named" {
    need_python
    allowed perf
    allowed ptrace
    local most=10
    # A sanitized recorder is held up for longer by the symbols that it loads later.
    [[ -z ${FF_SANITIZE:-} ]] || most=70
    # shellcheck disable=SC2317 # it is called by name
    named() {
        # shellcheck disable=SC2016
        record -- sh -c 'sleep 0.3; "$0" "$1" 0.2; exit 3' "$PYTHON" "$PROGRAMS/thirds.py" &&
            same "$status" 3 &&
            between "$(share 'unknown python' <out.folded)" 0 "$most"
    }
    in_three_tries named
}

@test "views leave out the interpreter's frames unless asked, and recordings keep them" {
    need_python
    flamefold record -q -o out.pb.gz -- "$PYTHON" "$PROGRAMS/app.py" 0.4
    contains "$(flamefold fold out.pb.gz)" 'fib app.py;_PyEval_EvalFrameDefault'
    contains "$(flamefold top out.pb.gz -I '^fib ' --interpreter-frames --to csv)" _PyEval_EvalFrameDefault
    run -0 --separate-stderr flamefold top out.pb.gz -I '^fib ' --to csv
    contains "${lines[1]}" 'fib app.py'
    lacks "$output" _PyEval_EvalFrameDefault
}

@test "views show an import as one frame" {
    need_python
    echo 'import time
while time.process_time() < 0.3: pass' >slow.py
    flamefold record -q -o out.pb.gz -- "$PYTHON" -c 'import slow'
    contains "$(flamefold fold out.pb.gz)" '_call_with_frames_removed <frozen'
    run -0 --separate-stderr flamefold top out.pb.gz -I '^<module> slow.py' --to csv
    contains "$output" '_find_and_load <frozen'
    same "$(grep -c 'frozen importlib' <<<"$output")" 1
}

@test "a process that a named thread forks is rooted at the program's name" {
    need_python
    cat >forker.py <<'EOF'
import os, threading, time
def burn(end):
    while time.process_time() < end:
        pass
def fork():
    burn(0.2)
    if not os.fork():
        (lambda: burn(0.2))()
        os._exit(0)
    os.wait()
threading.Thread(target=fork, name="forker").start()
EOF
    flamefold record -q -o out.folded -- "$PYTHON" forker.py
    has '<lambda> forker.py'
    same "$(grep 'burn forker.py' out.folded | cut -d';' -f1 | sort -u)" "$(basename "$PYTHON" | cut -c-15)"
}

@test "a sample without a stop names only what it confirms" {
    need_python
    allowed "$PERF" env
    PYTHONPERFSUPPORT=0 record -e cpu-clock -- "$PYTHON" "$PROGRAMS/thirds.py" 0.9
    said 'only the Python functions that each sample confirms'
    between "$(grep -E 'deflate|libz' out.folded | share ';squeeze thirds.py')" 70 100
    same "$(grep -E 'deflate|libz' out.folded | grep -cE ';(pure|digest) thirds.py')" 0
}

@test "events that cannot stop a thread turn trampolines on, also where the environment is ignored" {
    need_new_python
    allowed "$PERF" env
    record -e cpu-clock -- "$PYTHON" -I "$PROGRAMS/app.py" 0.2
    said "turned on its perf map"
    has '<module> app.py;.*Handler.serve app.py;.*fib app.py'
    kept 0 0
    cat <(echo "#!$PYTHON") "$PROGRAMS/app.py" >tool
    chmod +x tool
    record -e cpu-clock -- sh -c './tool 0.2; true'
    has 'Handler.serve tool;.*fib tool'
    kept 0 0
}

@test "the user's own trampolines are used once, and their map is kept" {
    need_new_python
    record -- "$PYTHON" -uX perf "$PROGRAMS/app.py" 0.2
    has 'Handler.serve app.py;.*fib app.py'
    lacks "$(cat out.folded)" 'serve app.py;Handler.serve'
    kept 1 0
    PYTHONPERFSUPPORT=1 record -- "$PYTHON" "$PROGRAMS/app.py" 0.1
    kept 1 0
}

@test "the frames of a stripped interpreter, which views leave out, do not count as unnamed" {
    need /usr/bin/python3
    run -0 --separate-stderr flamefold record -o out.folded -- /usr/bin/python3 -c '
import time
while time.process_time() < 0.5:
    sum(i * i for i in range(9999))'
    between "$(sed -n 's/.* \([0-9]*\) unnamed).*/\1/p' <<<"$stderr")" 0 15
}
