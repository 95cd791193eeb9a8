#!/usr/bin/env bats
# Recording real JVMs. The tests of async-profiler need its asprof on PATH.
# shellcheck disable=SC2016 # single quotes are for inner shells
# bats file_tags=full
load ../helpers
load ../record

# Flight Recorder takes seconds to start in a JVM, and less without the second compiler.
JAVA=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m)
ALL=cpu,wall,offcpu,alloc,lock

need_java() {
    need java javac flock
    export CLASSPATH=$RECORD_BIN
    flock "$RECORD_BIN" sh -c '[ -e "$1/Service.class" ] || javac -J-XX:TieredStopAtLevel=1 -d "$1" "$2"' \
        - "$RECORD_BIN" "$ROOT/tests/programs/jvm/Service.java"
}

slow() {
    [[ -z ${FF_SANITIZE-} ]] || skip "it is slow, and adds nothing under the sanitizers"
}

# The JVM removes its own files from /tmp only if it is ended gently.
teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        if jobs -p | grep -qx "$pid"; then
            kill -- "-$pid" 2>/dev/null || true
            wait "$pid" 2>/dev/null || true
        fi
    done
}

# folded FILE EVENT [OPTION...]
folded() {
    flamefold fold "$1" --event "$2" "${@:3}"
}

# finds_culprits FILE
finds_culprits() {
    local deep='^java/lang/Thread.run;.*(Service.descend;){101}Service.compute'
    folded "$1" cpu | grep -Eq "$deep"
    folded "$1" wall | grep -Eq "$deep"
    between "$(folded "$1" cpu --label thread=computer -X 'not sampled' | share Service.compute)" 60 100
    folded "$1" wall --label thread=locker-1 | grep -q Service.contend
    between "$(folded "$1" offcpu --label thread=computer | share Service.nap)" 80 100
    between "$(folded "$1" alloc -I Service | share 'Service.allocate;int.. ')" 90 100
    between "$(folded "$1" lock -I Service | share 'Service.contend;java.lang.Object ')" 90 100
    flamefold fold "$1" --event cpu --since 0.2s | grep -q Service.compute
}

# scratch_of PID: the directory in which that JVM is told to write.
scratch_of() {
    jcmd "$1" JFR.check | grep -o 'flamefold-[0-9a-f]\{16\}' | sed 's|^|/tmp/|;q' | grep .
}

is_left_alone() {
    contains "$(jcmd "$1" JFR.check)" 'No available recordings'
    same "$(cat said)" ready
    [[ ! -e /tmp/.attach_pid$1 ]]
}

descriptors() {
    find "/proc/$1/fd" -mindepth 1 | wc -l
}

# survives_twenty ENGINE: with the JVM of PID, which has been recorded before.
survives_twenty() {
    local events=(cpu wall offcpu alloc lock) before round
    before=$(descriptors "$PID")
    for round in {0..19}; do
        flamefold record -q --engine "$1" -p "$PID" -d 50ms -e "${events[round % 5]},wall" -o "$round.pb.gz"
        folded "$round.pb.gz" wall | grep -q Service.hang
    done
    between "$(descriptors "$PID")" 1 "$((before + 3))"
    is_left_alone "$PID"
}

@test "Flight Recorder finds each culprit in a running JVM, twenty times over, and leaves no trace" {
    need_java
    start_ready "${JAVA[@]}" Service
    local began took
    began=$(now)
    run --separate-stderr env PATH="$RECORD_BIN" flamefold record -p "$PID" -d 1.5 -F 200 -e "$ALL" -o out.pb.gz
    took=$(($(now) - began))
    same "$status" 0
    said 'using the jfr engine'
    finds_culprits out.pb.gz
    # This wait began before the recording, and never ends.
    between "$(folded out.pb.gz offcpu | milliseconds Service.hang)" 1400 "$took"
    [[ -n ${FF_SANITIZE-} ]] || survives_twenty jfr
    is_left_alone "$PID"
}

@test "async-profiler is preferred, finds each culprit, twenty times over, and leaves no trace" {
    need_java
    need asprof
    start_ready "${JAVA[@]}" Service
    run --separate-stderr flamefold record -p "$PID" -d 1.5 -e "$ALL" -o out.pb.gz
    same "$status" 0
    said 'using the async-profiler engine'
    finds_culprits out.pb.gz
    [[ -n ${FF_SANITIZE-} ]] || survives_twenty async-profiler
    contains "$(asprof status "$PID")" 'not active'
}

@test "somebody else's async-profiler session is left running, and Flight Recorder steps in" {
    need_java
    need asprof
    slow
    start_ready "${JAVA[@]}" Service
    asprof start "$PID"
    run --separate-stderr flamefold record -p "$PID" -d 0.3 -e wall,lock -o out.folded
    same "$status" 0
    said 'using the jfr engine instead, because async-profiler failed: Profiler already started'
    grep -q Service.hang out.folded
    contains "$(asprof status "$PID")" 'is running'
}

@test "a command is recorded to its exit, and keeps its output and status" {
    need_java
    local engine
    for engine in jfr $(! command -v asprof >/dev/null || echo async-profiler); do
        run --separate-stderr flamefold record --engine "$engine" -F 200 -e "$ALL" -o out.pb.gz -- "${JAVA[@]}" Service 1
        same "$status $output" '7 ready'
        lacks "$(grep -v 'not sampled' <<<"${stderr-}")" warning
        finds_culprits out.pb.gz
        same "$(ls)" out.pb.gz
    done
}

@test "CPU time that Flight Recorder misses has a frame of its own" {
    need_java
    slow
    start_ready java -Dcopy=true Service
    flamefold record -q --engine jfr -p "$PID" -d 1.5 -o out.pb.gz
    between "$(folded out.pb.gz cpu --label thread=copier | share '^.not sampled.;copier ')" 50 100
    # The two threads work equally long, whatever the samples say.
    between "$(folded out.pb.gz cpu --group-by thread | grep -E '^(copier|computer);' | share ^copier)" 30 70
}

@test "a loop counts no time twice, records only what it needs, and is cleared up when killed" {
    need_java
    start_ready "${JAVA[@]}" Service
    local jvm=$PID scratch settings
    start flamefold record --engine jfr -p "$jvm" -e offcpu --loop 1s -o chunks
    eventually has_chunks chunks 3
    settings=$(jcmd "$jvm" JFR.check verbose=true)
    contains "$settings" duration=
    contains "$settings" jdk.ThreadSleep
    lacks "$settings" jdk.InitialEnvironmentVariable
    lacks "$settings" jdk.SystemProcess
    lacks "$settings" jdk.ExecutionSample
    scratch=$(scratch_of "$jvm")
    [[ -d $scratch ]]
    kill -KILL -- "-$PID"
    eventually test ! -e "$scratch"
    is_left_alone "$jvm"
    local length stuck locker
    length=$(find chunks -name '*.pb.gz' | sed 's/.*Z-\([0-9]*\)ms-.*/\1/' | weight)
    stuck=$(folded chunks offcpu | milliseconds Service.hang)
    locker=$(folded chunks offcpu --label thread=locker-1 | milliseconds)
    between "$stuck" 1500 "$((length + 100))"
    between "$((100 * locker / stuck))" 60 105
}

@test "serve shows a JVM live, and what a JVM wrote as it exited is kept" {
    need_java
    need curl
    slow
    start_ready "${JAVA[@]}" Service
    local jvm=$PID url
    start flamefold serve --engine jfr -p "$jvm" --listen 127.0.0.1:0 >served 2>&1
    eventually grep -q http:// served
    url=$(grep -o 'http://[0-9.:]*' served | head -1)
    eventually sh -c 'curl -s "$1/api/profile?to=folded" | grep -q Service.compute' - "$url"
    kill "$PID"
    wait "$PID" || true
    is_left_alone "$jvm"

    start flamefold record --engine jfr -p "$jvm" -e offcpu -o out.folded
    local scratch
    eventually scratch_of "$jvm"
    scratch=$(scratch_of "$jvm")
    let_it_run "$jvm" 50
    kill "$jvm"
    wait "$PID"
    grep -q Service.contend out.folded
    [[ ! -e $scratch ]]
}

@test "root records another user's JVM in its own mount and pid namespaces" {
    need_java
    need_root
    unshare --mount --pid --fork true || skip "namespaces are not allowed here"
    # The new /tmp hides the class, so it is handed in as a descriptor.
    start_ready unshare --mount --pid --fork --mount-proc sh -c 'mount -t tmpfs none /tmp && exec "$@"' - \
        "${NOBODY[@]}" sh -c 'cd /tmp && cat <&4 >Service.class && exec "$@" -cp /tmp Service' - \
        "${JAVA[@]}" 4<"$RECORD_BIN/Service.class"
    local jvm engine
    jvm=$(pgrep -P "$PID")
    for engine in jfr $(! command -v asprof >/dev/null || echo async-profiler async-profiler); do
        local began took
        began=$(now)
        flamefold record -q --engine "$engine" -p "$jvm" -d 0.7 -F 200 -e cpu,wall -o out.pb.gz
        took=$(($(now) - began))
        folded out.pb.gz cpu --label thread=computer | grep -q Service.compute
        between "$(folded out.pb.gz wall | milliseconds Service.hang)" 200 "$took"
        same "$(find "/proc/$jvm/root/tmp/" -name 'flamefold*' -o -name '.attach*')" ''
    done
    same "$(cat said)" ready
}

@test "what is not a JVM ready for attach gets no signal" {
    need_java
    start_ready sh -c 'trap "echo signalled" QUIT; echo ready; while sleep 0.1; do :; done'
    run --separate-stderr flamefold record --engine jfr -p "$PID" -d 0.1
    same "$status" 1
    said 'not a HotSpot JVM'
    same "$(cat said)" ready

    echo -XX:+DisableAttachMechanism >options
    start_ready "${JAVA[@]}" @options Service
    run --separate-stderr flamefold record --engine jfr -p "$PID" -d 0.1
    same "$status" 1
    said 'runs with -XX:+DisableAttachMechanism'
    same "$(cat said)" ready

    # SIGQUIT would end this one. It listens from the start, until a cleaner of /tmp comes by.
    start_ready "${JAVA[@]}" -Xrs Service
    rm "/tmp/.java_pid$PID"
    run --separate-stderr flamefold record --engine jfr -p "$PID" -d 0.1
    same "$status" 1
    said 'has lost its attach socket'
    kill -0 "$PID"
    same "$(cat said)" ready
}

@test "another user is told whom the JVM answers" {
    need_java
    need_root
    start_ready "${JAVA[@]}" Service
    run --separate-stderr as_nobody flamefold record --engine jfr -p "$PID" -d 0.1
    same "$status" 1
    said 'as its user or root'
}
