#!/usr/bin/env bats
# Each runtime's reader on a steady target, asking for no share. These hold however slow the
# recorder is, and so they are what the sanitizers run of the readers.
# bats file_tags=full
load ../helpers
load ../record
load ../runtimes

# names_frame REGEX: in PID, with each engine, running and waiting.
names_frame() {
    local engine
    for engine in perf ptrace; do
        allowed "with the $engine engine"
        record -p "$PID" -e wall --engine $engine -d 1.5 --lines
        same "$status" 0
        has "$1"
    done
}

@test "a JVM's reader names a running method" {
    need java javac
    javac -J-XX:TieredStopAtLevel=1 -d . "$ROOT/tests/programs/jvm/Frames.java"
    start_ready java -Xmx128m -XX:-UsePerfData -cp . Frames plain
    names_frame 'Frames.main[^;]*;Frames.plain'
}

@test "Node's reader names a running function" {
    need node
    start_ready node "$RECORD_BIN/busy.js" 60
    names_frame ';crunchNumbers busy.js:2'
}

@test "Python's reader names a running function" {
    need python3
    start_ready "$(python3 -c 'import sys; print(sys.executable)')" "$PROGRAMS/thirds.py" 60 threads
    names_frame 'run thirds.py.*;pure thirds.py'
}
