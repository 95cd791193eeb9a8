#!/usr/bin/env bats
# flamefold.jar, and libflamefold inside a JVM. FF_JAVAS lists more launchers than the one on PATH,
# with colons between them.
# bats file_tags=full
load helpers

# HotSpot keeps no record of the inlined method from which it calls its copying stub.
SMALL=(-Xmx64m -XX:-UsePerfData -XX:+UseSerialGC -Djava.io.tmpdir=tmp -XX:CompileCommand=quiet
    '-XX:CompileCommand=dontinline,Frames::copy')

setup_file() {
    export CLASSPATH=$FF_BUILD/flamefold.jar:$BATS_FILE_TMPDIR DENY=$BATS_FILE_TMPDIR/deny
    cc -o "$DENY" "$ROOT/tests/programs/record/deny.c"
    [[ ! -e $FF_BUILD/flamefold.jar ]] || javac -J-XX:TieredStopAtLevel=1 --release 11 \
        -d "$BATS_FILE_TMPDIR" "$ROOT"/tests/programs/jvm/{Embeds,Frames}.java
}

setup() {
    common_setup
    need java javac
    [[ -z ${FF_SANITIZE:-} ]] || skip "a JVM cannot load a sanitized library"
    mkdir tmp
    IFS=: read -ra JAVAS <<<"java${FF_JAVAS:+:$FF_JAVAS}"
}

# confined COMMAND...: perf events, ptrace and process_vm_readv each kill it.
confined() {
    timeout 300 "$DENY" --kill --ptrace "$DENY" --kill --memory "$@"
}

# true_shares FILE: it holds the stacks of Embeds.work(), whole and in their true proportions.
true_shares() {
    grep ';Embeds.work;' "$1" >work
    between "$(weight <work)" 1100e6 1400e6
    between "$(share '^java;Embeds.main;.*;Frames.plain' <work)" 45 55
    between "$(share '^java;Embeds.main;.*;Frames.copy' <work)" 20 30
    between "$(share '^java;Embeds.main;.*;Frames.zip;.*;Java_java_util_zip_Deflater' <work)" 20 30
}

@test "a confined JVM profiles itself from start to stop, in any format, and leaves no files" {
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        run -0 confined "$java" "${SMALL[@]}" -Xcheck:jni Embeds split
        lacks "$output" overwritten
        lacks "$output" FcInit
        lacks "$output" "are broken"
        contains "$output" IllegalArgumentException
        lacks "$output" "in native method"
        true_shares main.folded
        true_shares running.folded
        lacks "$(<main.folded)" Frames.digest
        same "$(share Frames.zip <zip.folded)" 100.00
        contains "$(<out.svg)" "Café 🔥"
        same "$(head -c 4 out.png | tail -c 3)" PNG
        contains "$(flamefold fold out.jfr)" Frames.plain
        contains "$(flamefold fold out.pb.gz --lines)" Frames.java:
        same "$(ls tmp)" ""
    done
}

@test "stacks are whole while the code cache grows" {
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        confined "$java" "${SMALL[@]}" -Xbatch -XX:CompileThresholdScaling=0.005 -XX:TieredStopAtLevel=1 \
            -XX:InitialCodeCacheSize=512k -XX:CodeCacheExpansionSize=32k \
            '-XX:CompileCommand=compileonly,*Caller::run' '-XX:CompileCommand=dontinline,Embeds::*' \
            Embeds grow
        between "$(share '^java;Embeds.main;.*Caller.run;Embeds.callee;Frames.spin' <grown.folded)" 95 100
    done
}

@test "LD_PRELOAD names a confined JVM's stacks" {
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        confined env LD_PRELOAD="$FF_BUILD/libflamefold.so.1" FLAMEFOLD_OUTPUT=out.folded \
            FLAMEFOLD_OPTIONS='-F 250' "$java" "${SMALL[@]}" Embeds work
        true_shares out.folded
        between "$(share '\[perf-|\[unknown' <out.folded)" 0 3
    done
}

@test "mistakes are exceptions that say what is wrong" {
    run -0 --separate-stderr java "${SMALL[@]}" Embeds mistakes
    local i expected=(
        "IllegalArgumentException: *did you mean --frequency?*"
        "IllegalArgumentException: *give them to dump()"
        "IllegalStateException: *running already"
        "IllegalStateException: another sampler is running*"
        "IllegalArgumentException: *NUL"
        "IOException: *missing/out.svg*"
        accepted
        "IllegalStateException: *closed"
        accepted
    )
    for i in "${!expected[@]}"; do
        [[ ${lines[i]} == *${expected[i]} ]] || same "${lines[i]}" "${expected[i]}"
    done
    run -1 java -Dflamefold.tmpdir=missing Embeds split
    contains "$output" "cannot load flamefold's native library"
}

@test "the MXBean is off until it is registered, and gives only profiles of bounded length" {
    run -0 --separate-stderr java "${SMALL[@]}" Embeds managed
    same "${lines[0]}" "beans before: []"
    same "${lines[1]}" "flamefold:type=Profiler 2 format"
    contains "${lines[2]}" "from 1 to 2"
    contains "${lines[3]}" "from 1 to 2"
    contains "${lines[4]}" IllegalArgumentException
    [[ ! -e stolen.svg ]]
    contains "$(<bean.folded)" ";Frames.plain"
}

@test "a thousand starts and stops under load and class unloading do no harm" {
    for java in "${JAVAS[@]}"; do
        echo "with $java"
        run -0 --separate-stderr confined "$java" "${SMALL[@]}" Embeds cycles
        between "$output" 10 1e9
        contains "$(grep -m 1 'Frames.calls[AB];.*Copy' cycles.folded)" .run
        same "$(grep -E 'callsA;.*CopyB|callsB;.*CopyA' cycles.folded)" ""
    done
}

@test "the Clojure example draws an expression typed at the REPL" {
    need clojure
    timeout 120 clojure -cp "$FF_BUILD/flamefold.jar" >said <<END
(load-file "$ROOT/examples/profile.clj")
(ns my-app.core)
(defn do-hard->work [n] (reduce + (map #(mod (* % %) 7) (range n))))
(flamefold.repl/profile "work.svg" (do-hard->work 7000000))
END
    contains "$(<said)" "my-app.core=> 14000000"
    contains "$(<work.svg)" "my-app.core/do-hard-&gt;work"
}

@test "the jar's native library exports only its JNI functions" {
    same "$(nm -D --defined-only "$FF_BUILD"/java/flamefold/*/*.so | awk '{ print $3 }' | sed 's/_[a-zA-Z]*$//' | uniq)" \
        Java_flamefold_Native
}
