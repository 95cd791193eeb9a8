#!/usr/bin/env bats
# bats file_tags=full
load helpers
load record
load runtimes

# find_python CONDITION REASON: sets PYTHON to an interpreter for which the expression holds.
find_python() {
    local name
    for name in python3 python3.12 python3.13 python3.14 /usr/bin/python3; do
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

@test "a Python command shows whole stacks of Python functions among native ones" {
    need_new_python
    record -- "$PYTHON" "$PROGRAMS/app.py" 0.4
    said "turned on its perf map"
    between "$(share '<module> app.py;.*Handler.serve app.py;.*_PyEval_EvalFrameDefault;.*fib app.py' <out.folded)" 50 100
    kept 0 0
}

@test "python -m reaches the processes that it forks" {
    need_new_python
    cat >pool.py <<'EOF'
import multiprocessing
def burn(n):
    return sum(i * i for i in range(n))
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        pool.map(burn, [500000] * 2)
EOF
    record -- "$PYTHON" -m pool -X perf
    has 'worker multiprocessing/pool.py;.*burn pool.py'
    kept 0 0
}

@test "Python is reached when it ignores its environment, and through a #! line or a shell" {
    need_new_python
    record -- "$PYTHON" -I "$PROGRAMS/app.py" 0.2
    has 'fib app.py'
    kept 0 0
    cat <(echo "#!$PYTHON") "$PROGRAMS/app.py" >tool
    chmod +x tool
    record -- ./tool 0.2
    said "turned on its perf map"
    has 'fib tool'
    kept 0 0
    record -- sh -c './tool 0.2; true'
    has 'fib tool'
    kept 0 0
}

@test "the user's own choice about Python's map stands" {
    need_new_python
    record -- "$PYTHON" -uX perf "$PROGRAMS/app.py" 0.1
    kept 1 0
    PYTHONPERFSUPPORT=1 record -- "$PYTHON" "$PROGRAMS/app.py" 0.1
    kept 1 0
    PYTHONPERFSUPPORT=0 record -- "$PYTHON" "$PROGRAMS/app.py" 0.1
    said "Python functions will not show"
    lacks "$(cat out.folded)" "fib app.py"
}

@test "an older Python is recorded, with a word on what its frames need" {
    find_python 'sys.version_info < (3, 12)' "it needs a Python older than 3.12"
    record -- "$PYTHON" "$PROGRAMS/app.py" 0.1
    same "$status" 0
    said "Python frames need 3.12"
}

@test "attaching to Python uses its map, or says how to get one" {
    need_new_python
    start_ready "$PYTHON" "$PROGRAMS/app.py" 60
    record -p "$PID" -d 0.1
    said "restart it with -X perf"
    kill "$PID"
    start_ready "$PYTHON" -X perf "$PROGRAMS/app.py" 60
    record -p "$PID" -d 0.5
    has 'Handler.serve app.py;.*fib app.py'
    kept 1 0
}
