#!/usr/bin/env bats
# A recording is not lost, its times add up, and root is safe beside other users.
# bats file_tags=full
# shellcheck disable=SC2016
load ../helpers
load ../record

BUSY='BEGIN { while (i++ < 5000000) sum += i }'

# alone SCRIPT: runs it with an empty /tmp and process ids from 1, in this directory.
alone() {
    need_root
    unshare --mount --pid --fork --mount-proc true || skip "namespaces are not allowed here"
    cp -r "$RECORD_BIN/flamefold" "$RECORD_BIN/busy.js" .
    unshare --mount --pid --fork --mount-proc sh -ec "mount -t tmpfs none /tmp; $1"
}

@test "one output that fails does not cost the others" {
    allowed cpu
    mkdir gone
    run --separate-stderr flamefold record -e cpu,wall -o gone/a.svg -o gone/b.pb.gz -o keep.pb.gz -o keep.svg -- \
        sh -c "rmdir gone; awk '$BUSY'"
    same "$status" 1
    said 'cannot write gone/a.svg'
    said 'cannot write gone/b.pb.gz'
    [[ -s keep.svg ]]
    contains "$(flamefold convert keep.pb.gz --to folded)" awk
}

@test "a recording that can go nowhere, or fails a filter, is saved elsewhere" {
    allowed cpu
    mkdir gone
    run --separate-stderr flamefold record -o gone/a.svg -- sh -c "rmdir gone; awk '$BUSY'"
    same "$status" 1
    said "saved the recording as ./$(ls flamefold-saved-*)"
    contains "$(flamefold convert flamefold-saved-* --to folded)" awk
    rm flamefold-saved-*
    run --separate-stderr flamefold record --replace 'awk=other' --exclude '(*LIMIT_MATCH=1)(*NO_JIT)(.*)*[xk]$' -o a.svg -- awk "$BUSY"
    same "$status" 1
    contains "$(flamefold convert flamefold-saved-* --to folded)" awk
}

@test "root follows no link of another user, and leaves a user's file theirs" {
    need_root
    echo 'a 1' >in.folded
    echo precious >roots
    as_nobody ln -s roots flamegraph.svg
    as_nobody ln -s /dev/null device.svg
    mkdir private
    as_nobody ln -s private/new dangling.svg
    run --separate-stderr flamefold record -- true
    said 'symbolic link that user 65534 made'
    run ! flamefold render in.folded -o device.svg
    run ! flamefold render in.folded -o dangling.svg
    same "$(cat roots; ls private)" precious
    as_nobody touch theirs.svg
    as_nobody ln -s theirs.svg link.svg
    flamefold render in.folded -o link.svg
    same "$(stat -c %u:%g theirs.svg)" 65534:65534
    [[ -s theirs.svg ]]
}

@test "Node's map stays off where another user has taken its place" {
    need node
    allowed cpu
    make_strange_node
    for plant in 'ln -s /tmp/roots' touch; do
        alone 'cp strange/node /tmp; echo precious >/tmp/roots
            '"${NOBODY[*]}"' sh -c "for i in \$(seq 100 200); do '"$plant"' /tmp/perf-\$((i + 20)).map; done"
            for i in $(seq 20); do /bin/true; done
            ./flamefold record -o out.folded -- /tmp/node -e "console.log(require(\"fs\").lstatSync(\"/tmp/perf-\" + process.pid + \".map\").uid)" >said 2>log
            cat /tmp/roots >>said'
        same "$(<said)" $'65534\nprecious'
        contains "$(<log)" 'of user 65534'
    done
}

@test "a map is read only if it is a regular file of the process's user or root, and up to a hole" {
    need node
    allowed cpu
    make_strange_node
    alone 'cp strange/node /tmp; /tmp/node -e "console.log(1); for (;;);" >/tmp/ready & pid=$!
        until [ -s /tmp/ready ]; do sleep 0.05; done
        map=/tmp/perf-$pid.map
        look() { timeout 20 ./flamefold record --engine perf -p $pid -d 500ms -o $1.folded; }
        grep " rwxp " /proc/$pid/maps | while IFS="- " read -r from to _; do
            printf "%s %x planted\n" $from $((0x$to - 0x$from))
        done >/tmp/real
        ln -s real $map; look link; rm $map
        cp /tmp/real $map; truncate -s 2G $map; look own
        chown 65534 $map; look other
        kill $pid'
    contains "$(<own.folded)" planted
    lacks "$(cat link.folded other.folded)" planted
}

@test "a JVM is not asked to write its map through a link" {
    need java
    allowed cpu
    echo 'class Spin { public static void main(String[] a) { System.out.println(1); for (;;); } }' >Spin.java
    make_strange_jdk
    alone 'cp -a strange /tmp; /tmp/strange/bin/java -XX:+PreserveFramePointer "/proc/$$/cwd/Spin.java" >/tmp/ready & pid=$!
        until [ -s /tmp/ready ]; do kill -0 $pid; sleep 0.05; done
        echo precious >/tmp/roots
        '"${NOBODY[*]}"' ln -s roots /tmp/perf-$pid.map
        ./flamefold record --engine perf -p $pid -d 1s -o out.folded 2>log
        kill $pid; cat /tmp/roots >said'
    same "$(<said)" precious
    contains "$(<log)" 'link or special file of user 65534'
}

# stop_between_samples RECORDER TARGET: a recorder that is stopped in mid-sample holds the target too.
stop_between_samples() {
    kill -STOP "$1"
    eventually grep -q '^State:.T' "/proc/$1/status"
    grep -q '^TracerPid:.0$' "/proc/$2/status" || {
        kill -CONT "$1"
        return 1
    }
}

@test "what ran while a ptrace recorder was stopped is lost, not given to the next function" {
    allowed 'ptrace engine'
    start awk 'BEGIN { for (;;) i++ }'
    local target=$PID
    start flamefold record --engine ptrace -p "$target" -o out.folded 2>log
    eventually has_run "$PID" 1
    let_it_run "$target" 20
    eventually stop_between_samples "$PID" "$target"
    let_it_run "$target" 60
    kill -CONT "$PID"
    let_it_run "$target" 5
    kill -TERM "$PID"
    wait "$PID"
    between "$(milliseconds unsampled <out.folded)" 550 5000
    contains "$(<log)" 'the recorder was stopped'
    lacks "$(<log)" '(0 lost'
    lacks "$(<log)" 'lower -F'
}

@test "a loop judges unsampled time against all of its chunks" {
    allowed 'wall and offcpu'
    run --separate-stderr flamefold record -e wall --loop 500ms -d 1s -o chunks/ -- \
        sh -c 'for i in $(seq 60); do /bin/true; done; sleep 1.2 & sleep 1.2 & sleep 1.2'
    same "$status" 0
    lacks "${stderr-}" 'has no stack'
}

@test "a chunk that cannot be written is saved elsewhere" {
    allowed cpu
    run --separate-stderr flamefold record --loop 1m -o chunks/ -- sh -c "rmdir chunks; touch chunks; awk '$BUSY'"
    said 'saved the recording as'
    contains "$(flamefold convert flamefold-saved-* --to folded)" awk
}

@test "at Debian's level of paranoia, doctor asks for CAP_SYS_ADMIN" {
    (($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "this machine refuses too little"
    echo 3 >level
    alone 'mount --no-canonicalize --bind level /proc/sys/kernel/perf_event_paranoid
        '"${NOBODY[*]}"' ./flamefold doctor >said || true'
    contains "$(<said)" CAP_SYS_ADMIN
    lacks "$(<said)" CAP_PERFMON
}
