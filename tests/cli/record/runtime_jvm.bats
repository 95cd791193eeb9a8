#!/usr/bin/env bats
# Reading HotSpot's frames from outside. FF_JAVAS lists more launchers than the one on PATH, with
# spaces between them; the tests of frames run on each.
# shellcheck disable=SC2016 # single quotes are for inner shells
# bats file_tags=full
load ../helpers
load ../record

# Without its counters, a JVM that is killed leaves no file.
SMALL=(-Xmx128m -XX:-UsePerfData -XX:CompileCommand=quiet '-XX:CompileCommand=exclude,Frames::interpreted')

need_java() {
    need java javac flock
    allowed 'with the perf engine'
    export CLASSPATH=$RECORD_BIN
    flock "$RECORD_BIN" sh -c '[ -e "$1/Frames.class" ] || javac -J-XX:TieredStopAtLevel=1 --release 11 -d "$1" "$2"' \
        - "$RECORD_BIN" "$ROOT/tests/programs/jvm/Frames.java"
    read -ra JAVAS <<<"java ${FF_JAVAS-}"
}

version_of() {
    "$1" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.specification.version = //p'
}

end_jvm() {
    kill -KILL "$PID"
    wait "$PID" 2>/dev/null || true
}

# record_for TICKS OPTION...: records PID to out.pb.gz until it has used so much CPU time.
record_for() {
    flamefold record -p "$PID" -o out.pb.gz "${@:2}" 2>log -- until-run "$PID" "$1"
}

main_thread() {
    flamefold fold -q out.pb.gz --label thread=main "$@"
}

@test "compiled, interpreted, intrinsic and JNI code each get their true share, in whole stacks" {
    need_java
    local java kind
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        start_ready "$java" "${SMALL[@]}" '-XX:CompileCommand=dontinline,Frames::*' Frames split
        record_for 150
        end_jvm
        lacks "$(<log)" engine
        main_thread >main
        between "$(share '^java;Frames.main;' <main)" 99 100
        for kind in plain interpreted copy zip digest; do
            between "$(share "^java;Frames.main;Frames.split;Frames..Lambda[\$0-9]*.run;Frames.${kind}[; ]" <main)" 16 24
        done
        grep -q 'Frames.zip;.*;Java_java_util_zip_Deflater_deflateBytesBytes;' main
        grep -q 'Frames.copy;.*\(arraycopy\|Copy\)' main
    done
}

@test "waits in native code and in the JVM are told apart, however deep" {
    need_java
    local java
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        start_ready "$java" "${SMALL[@]}" Frames waits
        flamefold record -q -p "$PID" -e wall -d 3 -o out.pb.gz
        end_jvm
        main_thread -X 'waiting for CPU|unsampled' >main
        between "$(share '^java;Frames.main;Frames.select;.*epoll_wait' <main)" 40 60
        between "$(share '^java;Frames.main;Frames.sleep;java/lang/Thread.sleep' <main)" 40 60
        between "$(flamefold fold -q out.pb.gz --label thread=deep | share '^java;java/lang/Thread.run;.*Frames.sink')" 99 100
        same "$(flamefold fold -q out.pb.gz | grep -v '^java;')" ''
        flamefold fold -q out.pb.gz --label thread='Reference Handler' | grep -q '^java;java/lang/ref/Reference'
    done
}

@test "a class or compiled method that takes another's place does not take its name" {
    need_java
    local java
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        start_ready "$java" "${SMALL[@]}" -XX:+UseSerialGC Frames unload
        record_for 150
        end_jvm
        main_thread >main
        grep -q 'Frames.callsA;Frames$CopyA.run' main
        grep -q 'Frames.callsB;Frames$CopyB.run' main
        same "$(grep -E 'callsA;Frames.CopyB|callsB;Frames.CopyA' main)" ''
    done
}

@test "a deoptimised frame keeps its name and line" {
    need_java
    local java line
    line=$(grep -n '^        outlives(forever)' "$ROOT/tests/programs/jvm/Frames.java" | cut -d: -f1)
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        start_ready "$java" "${SMALL[@]}" -Xbatch -XX:CompileCommand=exclude,Frames::outlives \
            -XX:CompileCommand=exclude,Frames::main Frames deopt
        record_for 30 --srcline
        end_jvm
        between "$(main_thread | share "^java;Frames.main[^;]*;Frames.deoptimised:Frames.java:$line;Frames.outlives")" 99 100
    done
}

@test "a virtual thread is shown on its carrier, and frames that are still in the heap are marked" {
    need_java
    local java tried=
    for java in "${JAVAS[@]}"; do
        (($(version_of "$java") >= 21)) || continue
        tried=yes
        start_ready "$java" "${SMALL[@]}" Frames virtual
        record_for 80
        end_jvm
        flamefold fold -q out.pb.gz -I Frames.plain >virtual
        between "$(share 'ForkJoinWorkerThread.run;.*Continuation.enterSpecial;.*Frames.descend;Frames.plain' <virtual)" 99 100
        grep -q 'enterSpecial;.frozen frames.;' virtual
    done
    [[ $tried ]] || skip "it needs JDK 21 or later"
}

@test "Java's whole name for a thread is its label, with each layout of objects" {
    need_java
    local java options name="a name longer than the kernel's, 日本"
    for java in "${JAVAS[@]}"; do
        for options in -XX:+UseG1GC '-XX:-UseCompressedOops -XX:-UseCompressedClassPointers' \
            '-XX:+UseZGC -XX:+ZGenerational' -XX:+UseCompactObjectHeaders; do
            echo "with $java $options"
            # shellcheck disable=SC2086 # some are two options
            start_ready "$java" "${SMALL[@]}" -XX:+UnlockExperimentalVMOptions -XX:+IgnoreUnrecognizedVMOptions $options Frames named
            record_for 5
            end_jvm
            between "$(flamefold fold -q out.pb.gz --label "thread=$name" | share '^java;Frames.main')" 95 100
        done
    done
}

@test "a command keeps its output and status, and inlined methods have their lines" {
    need_java
    local line
    line=$(grep -n 'the hot line' "$ROOT/tests/programs/jvm/Frames.java" | cut -d: -f1)
    run --separate-stderr flamefold record --srcline -o out.pb.gz -- java "${SMALL[@]}" Frames plain 1
    same "$status $output" '7 ready'
    said 'adding -XX:+DebugNonSafepoints'
    between "$(main_thread -I Frames.plain | share "Frames.plain:[^;]*;Frames.spin:Frames.java:$line")" 70 100
    flamefold fold -q out.pb.gz | grep -q '^java;.*CompileBroker::compiler_thread_loop'
}

names_brief_jvm() {
    flamefold record -q -o out.folded -- "$@" "${SMALL[@]}" Frames plain 0.02 >/dev/null || true
    grep -q '^java;Frames.main' out.folded
}

@test "a JVM that lives for a moment has its methods named, behind a script too" {
    need_java
    local java
    # On a busy machine it can be gone before the recorder has had a turn.
    for java in "${JAVAS[@]}"; do
        eventually names_brief_jvm "$java"
    done
    eventually names_brief_jvm sh -c 'java "$@"; true' -
}

@test "a command's own choice about DebugNonSafepoints stands" {
    need_java
    run --separate-stderr flamefold record -o out.folded -- \
        java -XX:+UnlockDiagnosticVMOptions -XX:-DebugNonSafepoints -XX:+PrintCommandLineFlags -version
    lacks "$output ${stderr-}" +DebugNonSafepoints
}

@test "a JVM is found behind a script, under --loop, and by ptrace without privileges" {
    need_java
    run flamefold record -q -o out.pb.gz -- sh -c 'java "$@"; true' - "${SMALL[@]}" Frames plain 1.5
    main_thread | grep -q '^java;Frames.main;Frames.plain'

    start_ready "${NOBODY[@]}" java "${SMALL[@]}" Frames plain
    flamefold record -q -p "$PID" --loop 200ms -o chunks -- until-run "$PID" 100
    # Each chunk names its frames anew.
    rm "$(find chunks -name '*.pb.gz' | sort | head -1)"
    flamefold fold -q chunks | grep -q Frames.plain
    allowed 'with the ptrace engine' without_perf
    without_perf flamefold record -q -p "$PID" -o traced.folded -- until-run "$PID" 50
    grep -q '^java;Frames.main;Frames.plain' traced.folded
}

@test "root reads another user's JVM in its own mount and pid namespaces" {
    need_java
    need_root
    unshare --mount --pid --fork true || skip "namespaces are not allowed here"
    start_ready unshare --mount --pid --fork --kill-child --mount-proc "${NOBODY[@]}" java "${SMALL[@]}" Frames plain
    local jvm
    jvm=$(pgrep -P "$PID")
    flamefold record -q -p "$jvm" -o out.pb.gz -- until-run "$jvm" 50
    between "$(main_thread | share '^java;Frames.main')" 95 100
}

@test "the JVM gets no signal, opens no socket and keeps its compiled code" {
    need_java
    start_ready java "${SMALL[@]}" -XX:+PrintCompilation Frames plain
    let_it_run "$PID" 50
    local before
    before=$(wc -l <said)
    record_for 30 -e cpu,wall
    between "$(tail -n +"$before" said | grep -c 'made not entrant')" 0 10
    same "$(grep -l 'Attach Listener' "/proc/$PID"/task/*/comm)" ''
    same "$(find /tmp -maxdepth 1 -name "*[d-]$PID" -o -maxdepth 1 -name "perf-$PID.map")" ''
}

@test "a JVM that profiles itself through LD_PRELOAD has its methods named" {
    need_java
    [[ -z ${FF_SANITIZE-} ]] || skip "a sanitized library cannot be preloaded into java"
    local prefix
    # Under any seccomp filter, memory is read through /proc instead.
    for prefix in env deny; do
        run "$prefix" env LD_PRELOAD="$FF_BUILD/libflamefold.so.1" FLAMEFOLD_OUTPUT="$prefix.folded" \
            java "${SMALL[@]}" Frames plain 1
        same "$status" 7
        between "$(grep Frames.main "$prefix.folded" | share '^java;Frames.main;Frames.plain')" 50 100
    done
}

@test "a JVM that is not understood is left to Flight Recorder, or to its perf map, with the reason" {
    need_java
    make_strange_jdk
    # On one core, Flight Recorder can fail to walk every sample of the second compiler's code.
    start_ready strange/bin/java -Xmx128m -XX:TieredStopAtLevel=1 -XX:+PreserveFramePointer -XX:-Inline Frames plain
    run --separate-stderr env PATH="$RECORD_BIN" flamefold record -p "$PID" -o out.folded -- until-run "$PID" 150
    said 'using the jfr engine'
    said 'it does not describe nmethod::_scopes_pcs_offset'
    grep -q Frames.plain out.folded
    if (($(version_of java) >= 17)); then
        run --separate-stderr flamefold record --engine perf -p "$PID" -o out.folded -- until-run "$PID" 100
        said 'for a map of its code'
        grep -q 'start_thread;.*Frames.plain' out.folded
        [[ ! -e /tmp/perf-$PID.map ]]
    fi
    kill "$PID"
    wait "$PID" || true
}

@test "Flight Recorder warns of the compiled code that it costs, and of the time that it misses" {
    need_java
    start_ready java -Xmx128m Frames split
    record_for 100 --engine jfr
    contains "$(<log)" 'of the CPU time is [not sampled]'
    (($(version_of java) > 21)) || contains "$(<log)" 'discard its compiled code'
    kill "$PID"
    wait "$PID" || true
}
