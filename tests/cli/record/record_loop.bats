#!/usr/bin/env bats
# `record --loop`: chunks, --keep and --exec.
# shellcheck disable=SC2016 # single quotes are for inner shells
# bats file_tags=full
load ../helpers
load ../record

@test "chunks meet with no gap, hold every sample, and name their host" {
    allowed 'with the perf engine'
    run --separate-stderr flamefold record --loop 50ms -F 999 -o new/chunks -- target split 0.5
    same "$status" 0
    said 'chunks to new/chunks/'
    has_chunks new/chunks 2
    flamefold fold --group-by host new/chunks >out.folded
    lasted "$(milliseconds <out.folded)" 470 620
    between "$(share ';fifty;' <out.folded)" 46 54
    same "$(cut -d';' -f1 out.folded | sort -u)" "$(uname -n)"
    flamefold render new/chunks -o new/chunks/picture.svg
    same "$(flamefold fold --group-by host --since -1h new/chunks)" "$(<out.folded)"
    # A name holds its start and its length, rounded outwards to milliseconds.
    local name end='' begins
    for name in new/chunks/*.gz; do
        [[ $name =~ flamefold-(.{8})T(..)(..)(.{6})Z-([0-9]+)ms- ]]
        local parts=("${BASH_REMATCH[@]}")
        begins=$(date -ud "${parts[1]} ${parts[2]}:${parts[3]}:${parts[4]}" +%s%3N)
        [[ -z $end ]] || between "$((end - begins))" 0 1
        end=$((begins + parts[5]))
    done
}

@test "a host label of the user's own stands" {
    allowed cpu
    flamefold record --loop 1s --set-label host=web7 -o chunks -- target split 0.1
    same "$(flamefold fold --group-by host chunks | cut -d';' -f1 | sort -u)" web7
}

@test "a thread that stays blocked is in every chunk" {
    allowed 'with -p'
    start_ready sh -c 'echo ready; exec sleep 600'
    eventually grep -q '(sleep) S' "/proc/$PID/stat"
    local began took
    began=$(now)
    flamefold record -p "$PID" -e wall --loop 200ms -d 600ms -o chunks
    took=$(($(now) - began))
    between "$(flamefold fold chunks | milliseconds nanosleep)" 550 "$took"
}

@test "kill -9 leaves only whole chunks" {
    allowed 'with -p'
    start target split 600
    start flamefold record -p "$PID" --loop 10ms -F 999 -o chunks
    eventually has_chunks chunks 10
    kill -KILL "$PID"
    wait "$PID" || true
    gzip -t chunks/*
    contains "$(flamefold fold --strict chunks)" ';fifty;'
}

@test "--keep deletes this host's old chunks and nothing else" {
    allowed cpu
    mkdir chunks
    local host old=chunks/flamefold-20200101T000000.000Z-60000ms
    host=$(uname -n)
    touch precious "$old-$host.pb.gz" "$old-$host.pb.gz.bak" "$old-elsewhere.pb.gz" chunks/my.pb.gz
    ln -s ../precious "${old/2020/2021}-$host.pb.gz"
    flamefold record --loop 20ms --keep 1h -o chunks -- \
        sh -c 'until [ "$(ls chunks | wc -l)" -ge 8 ]; do sleep 0.02; done'
    [[ ! -e $old-$host.pb.gz ]]
    ls precious "$old-$host.pb.gz.bak" "$old-elsewhere.pb.gz" chunks/my.pb.gz \
        "${old/2020/2021}-$host.pb.gz"
    has_chunks chunks 4
}

@test "--keep with a size holds the directory to it, but never deletes the newest chunk" {
    allowed cpu
    run --separate-stderr flamefold record --loop 10ms --keep 2k -o chunks --exec 'cat "$1" >>all' -- \
        sh -c 'until [ -e all ] && [ "$(wc -c <all)" -gt 4096 ]; do sleep 0.02; done'
    # A recorder that was held up can write one chunk that is larger than that.
    (($(find chunks -type f | wc -l) == 1)) || between "$(cat chunks/* | wc -c)" 1 2048
    lacks "${stderr-}" "wrote $(find chunks -type f | wc -l) chunk"
    flamefold record --loop 10ms --keep 1B -o tiny -- sleep 0.1
    same "$(find tiny -type f | wc -l)" 1
}

@test "--exec gets each whole chunk in order, whatever its path holds" {
    allowed cpu
    local directory='a b;$(touch injected)'
    flamefold record --loop 30ms -o "$directory" --exec 'gzip -t "$1" && echo "$1" >>seen' -- sleep 0.2
    same "$(<seen)" "$(printf '%s\n' "$directory"/*)"
    [[ ! -e injected ]]
    mkdir copies
    flamefold record --loop 30ms -o chunks --exec 'cp -t copies' -- sleep 0.1
    diff -r chunks copies
    flamefold record --loop 1m -o one --exec 'echo "$@" >seen' -- true
    same "$(<seen)" "$(echo one/*)"
}

@test "a slow or failing --exec neither holds up recording nor loses its chunk to --keep" {
    allowed cpu
    run --separate-stderr flamefold record --loop 20ms --keep 1B -o chunks \
        --exec 'until [ -e go ]; do sleep 0.02; done; test -e "$1" && exit 3' -- \
        sh -c 'until [ "$(ls chunks | wc -l)" -ge 4 ]; do sleep 0.02; done; touch go'
    same "$status" 0
    said '--exec ended with status 3 on chunks/flamefold-'
    lacks "${stderr-}" 'status 1'
}

@test "a full disk is reported and survived" {
    need_root
    need unshare
    allowed cpu
    mkdir disk
    unshare --mount mount -t tmpfs none disk || skip "a file system cannot be mounted here"
    cat >fill <<'END'
cat /dev/zero >disk/filler 2>/dev/null
until grep -q 'No space' log; do sleep 0.02; done
rm disk/*
until [ -n "$(ls disk)" ]; do sleep 0.02; done
END
    unshare --mount sh -ec 'mount -t tmpfs -o size=1m none disk
        flamefold record --loop 20ms -o disk -- sh fill 2>log; gzip -t disk/*'
    contains "$(<log)" 'recording goes on'
    # A chunk without samples is not worth saving.
    grep -qE 'to disk/( and lost|, [0-9]+ elsewhere)' log
}

@test "descriptors do not pile up as processes come and go" {
    allowed 'wall and offcpu'
    flamefold record --loop 20ms --keep 1B -F 999 -e wall -o chunks -- bash -c \
        'for round in 1 2; do
            for i in {1..100}; do sleep 0.003; done; sleep 0.2; ls /proc/$PPID/fd | wc -l >open$round
        done'
    # Each binary keeps one or two from its first sample on, which can come in the second round.
    between "$(<open2)" 1 $(($(<open1) + 20))
}

@test "--loop refuses what it cannot do before the command runs" {
    local line message
    touch file
    while IFS='|' read -r line message; do
        # shellcheck disable=SC2086 # the words of a command line
        run ! --separate-stderr flamefold record --loop 1s $line -- touch ran
        said "$message"
    done <<'END'
|-o DIR/
-o out.svg|pprof chunks
-o chunks --exec=|needs a command
-o file|Not a directory
-o chunks --keep 100|an age such as 24h or a size
END
    [[ ! -e ran ]]
}

@test "the systemd unit is installed, valid, and runs a command line that works" {
    need systemd-analyze
    make -s -C "$ROOT" PREFIX="$PWD/usr" install-unit
    mkdir -p usr/bin
    cp "$RECORD_BIN/flamefold" usr/bin
    local unit=usr/lib/systemd/system/flamefold@.service
    cp "$unit" flamefold@app.service
    printf '[Service]\nExecStart=/bin/true\n' >app.service
    run systemd-analyze verify --man=no ./flamefold@app.service ./app.service
    same "$status" 0
    lacks "$output" flamefold@app.service:
    allowed cpu
    local options
    options=$(sed -n 's/^Environment="OPTIONS=\(.*\)"$/\1/p' "$unit")
    # shellcheck disable=SC2086 # as systemd splits them
    flamefold record $options -o chunks -- true
    has_chunks chunks 1
}
