#!/usr/bin/env bats
# Recordings keep addresses and build ids, are named afterwards, and outlive changes to files.
load ../helpers

PROGRAMS=$ROOT/tests/programs/addresses

# build NAME FLAG...: NAME is stripped, and NAME.debug has what it lost.
build() {
    cc -O1 -g -Wl,--build-id -fno-omit-frame-pointer -o "$1" "${@:2}" "$PROGRAMS/service.c"
    objcopy --only-keep-debug "$1" "$1.debug"
    cp "$1" "$1.whole"
    strip "$1"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir kept
    build app -fPIE -pie
    build other -DHOT=renamed -fno-PIE -no-pie
    mv ./*.debug ./*.whole kept
    for name in app other; do
        flamefold record -q -F 499 -o $name.pb.gz -- ./$name 2>/dev/null || rm -f $name.pb.gz
    done
    mv app other kept
}

setup() {
    common_setup
    KEPT=$BATS_FILE_TMPDIR/kept
    [[ -s $BATS_FILE_TMPDIR/app.pb.gz ]] || skip "nothing may be recorded here"
    cp "$BATS_FILE_TMPDIR"/*.pb.gz .
    export GOCACHE=${GOCACHE:-$HOME/.cache/go-build}
    export HOME=$BATS_TEST_TMPDIR
    unset DEBUGINFOD_URLS
}

# address FILE FUNCTION
address() {
    nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print "0x" $1 }'
}

perf_record() {
    need perf
    perf record -q -N --no-bpf-event -e cpu-clock:u -F 499 -g "$@" || skip "perf may not record here"
}

@test "a stripped program's recording is named from a debug file alone, whatever that is called" {
    mkdir -p symbols/1.2
    cp "$KEPT/app.debug" symbols/1.2/a
    cp "$KEPT/other.debug" symbols/b.dbg
    between "$(flamefold fold app.pb.gz | share ';\[app\] ')" 85 100
    flamefold fold app.pb.gz --debug-dir symbols >named
    between "$(share ';main;hot;churn ' <named)" 55 80
    between "$(share ';main;cold ' <named)" 18 42
    between "$(flamefold fold other.pb.gz --debug-dir symbols | share ';main;renamed;churn ')" 55 80
    line=$(grep -n 'the hot line' "$PROGRAMS/service.c" | cut -d: -f1)
    contains "$(flamefold fold app.pb.gz --debug-dir symbols --lines)" ";churn:service.c:$line "
    lacks "$(flamefold fold app.pb.gz --debug-dir symbols --no-inline)" churn
}

@test "--symfs and debuginfod name a recording too" {
    mkdir -p "root$BATS_FILE_TMPDIR"
    cp "$KEPT/app.whole" "root$BATS_FILE_TMPDIR/app"
    contains "$(flamefold fold app.pb.gz --symfs root)" ';main;hot;churn '
    /sbin/ldconfig -p | grep -q libdebuginfod || skip "libdebuginfod is not installed"
    id=$(readelf -n "$KEPT/app" | awk '/Build ID/ { print $3 }')
    mkdir -p "server/buildid/$id"
    cp "$KEPT/app.debug" "server/buildid/$id/debuginfo"
    contains "$(DEBUGINFOD_URLS=file://$PWD/server flamefold fold app.pb.gz --debuginfod)" ';main;hot;churn '
}

@test "another profiler's bare addresses are named, and kept when converted" {
    need python3
    id=$(readelf -n "$KEPT/app" | awk '/Build ID/ { print $3 }')
    python3 "$PROGRAMS/bare_pprof.py" "$id" "$(address "$KEPT/app.whole" cold)" >bare.pb
    same "$(flamefold fold bare.pb)" '[service] 5'
    same "$(flamefold fold bare.pb --debug-dir "$KEPT/app.debug")" 'cold 5'
    flamefold convert bare.pb -o ours.pb.gz
    same "$(flamefold fold ours.pb.gz --debug-dir "$KEPT")" 'cold 5'
}

@test "a stored recording's addresses are read" {
    same "$(flamefold fold --addrs "$DATA/pprof/addresses-v1.pb.gz")" '[service <1234>] 5'
    local unnamed=$DATA/pprof/unnamed-v1.pb.gz
    same "$(flamefold fold "$unnamed" --split-unnamed)" $'main;[service+0x1200] 5\nmain;[service+0x1300] 2'
    same "$(flamefold fold "$unnamed" --lines)" 'main;[service] 7'
    lacks "$(gzip -dc "$unnamed" | tr -d '\0')" +0x
}

@test "the debug file of another build is not used, and that is said" {
    mkdir symbols
    cp "$KEPT/other.debug" symbols/app.debug
    run -0 --separate-stderr flamefold fold app.pb.gz --debug-dir symbols
    same "$output" "$(flamefold fold app.pb.gz)"
    said "found no names for $BATS_FILE_TMPDIR/app"
}

@test "views tell unnamed functions apart, and folded text does when asked" {
    hot="[app+$(address "$KEPT/app.whole" hot)]"
    contains "$(flamefold top app.pb.gz)" "$hot"
    contains "$(flamefold render app.pb.gz --to svg)" "$hot"
    contains "$(flamefold fold app.pb.gz --split-unnamed)" "[app+$(address "$KEPT/app.whole" main)];$hot "
    flamefold convert app.pb.gz -q -o both.svg -o both.folded
    same "$(cat both.folded)" "$(flamefold fold app.pb.gz)"
    lacks "$(cat both.folded)" +0x
    lacks "$(flamefold top app.pb.gz --hide '^\[app\]$')" '[app+'
    same "$(echo 'a;[app+0x10] 1' | flamefold fold)" 'a;[app+0x10] 1'
}

@test "a diff tells unnamed functions apart only within one build" {
    contains "$(flamefold diff app.pb.gz app.pb.gz --to folded --split-unnamed)" '[app+0x'
    cp "$KEPT/other" app
    flamefold record -q -F 499 -o rebuilt.pb.gz -- ./app 100
    run -0 --separate-stderr flamefold diff app.pb.gz rebuilt.pb.gz --to folded --split-unnamed
    contains "$output" '[app];[app] '
    lacks "$output" '[app+0x'
}

@test "addresses survive merging, filtering and converting" {
    flamefold merge app.pb.gz other.pb.gz --exclude nothing -q -o sum.pb.gz
    flamefold convert sum.pb.gz -o again.pb.gz
    flamefold fold again.pb.gz --debug-dir "$KEPT" >named
    between "$(share ';hot;churn ' <named)" 25 45
    between "$(share ';renamed;churn ' <named)" 25 45
}

@test "each build keeps its own names when one is copied over the other while recording" {
    cp "$KEPT/app.whole" app
    cp "$KEPT/other.whole" new
    flamefold record -q -F 499 -o both.folded -- sh -c './app 600; cp new app; ./app 600'
    between "$(share ';main;hot;churn ' <both.folded)" 25 45
    between "$(share ';main;renamed;churn ' <both.folded)" 25 45
}

# bats test_tags=full
@test "a host of the library outlives a plugin that is overwritten, and each build has its names" {
    [[ -z ${FF_SANITIZE-} ]] || skip "a sanitized library cannot be loaded into a plain program"
    cc -O1 -g -shared -fPIC -Dmain=run -o plugin.so "$PROGRAMS/service.c"
    cc -O1 -g -shared -fPIC -Dmain=run -DHOT=renamed -o next.so "$PROGRAMS/service.c"
    cc -o host "$PROGRAMS/host.c" -ldl
    FLAMEFOLD_OUTPUT=host.folded LD_PRELOAD=$FF_BUILD/libflamefold.so ./host
    between "$(share ';run;hot;churn' <host.folded)" 15 45
    between "$(share ';run;renamed;churn' <host.folded)" 15 45
}

# bats test_tags=full
@test "a build that is gone before it is read does not get the next one's names" {
    cp "$KEPT/app.whole" app
    cp "$KEPT/other.whole" new
    # shellcheck disable=SC2016
    flamefold record -q -F 499 -o first.folded -- \
        sh -c 'kill -STOP $PPID; ./app 100; sleep 0.05; cp new app; kill -CONT $PPID' 2>said
    contains "$(cat first.folded)" '[app] '
    lacks "$(cat first.folded)" renamed
    contains "$(cat said)" 'overwritten before it could be read'
}

# bats test_tags=full
@test "perf.data is named from a debug file alone, for each linker's layout" {
    for linker in bfd gold lld; do
        command -v ld.$linker >/dev/null || continue
        mkdir $linker
        build app -fuse-ld=$linker
        perf_record -- ./app
        mv app.debug $linker
        rm app app.whole
        between "$(flamefold fold perf.data --debug-dir $linker | share ';main;hot;churn ')" 55 80
    done
}

# bats test_tags=full
@test "perf.data of two builds in one file draws a warning, unless each mapping has its build id" {
    cp "$KEPT/app.whole" app
    cp "$KEPT/other.whole" new
    # A file's time is good only to a tick, so the second run keeps its distance from the copy.
    perf_record -B -- sh -c './app 1000; cp new app; sleep 0.1; ./app 100'
    run -0 --separate-stderr flamefold fold perf.data
    said 'app seems to have been replaced during the recording'
    cp "$KEPT/app.whole" app
    perf_record --buildid-mmap -- sh -c './app; cp new app; ./app'
    flamefold fold perf.data --debug-dir "$KEPT" >named
    between "$(share ';hot;churn ' <named)" 25 45
    between "$(share ';renamed;churn ' <named)" 25 45
}

# bats test_tags=full
@test "a pipe from perf record has this kernel's names" {
    grep -q '^f.* _text$' /proc/kallsyms || skip "the kernel's addresses are hidden"
    perf_record true
    perf record -q -N --no-bpf-event -e cpu-clock -g -o - -- dd if=/dev/zero of=/dev/null bs=1 count=200000 status=none |
        flamefold fold -q >piped
    between "$(share 'vfs_(read|write)' <piped)" 5 100
}

# bats test_tags=full
@test "--offsets on perf.data gives those of perf script" {
    cp "$KEPT/app.whole" app
    perf_record -- ./app 100
    same "$(flamefold fold perf.data --offsets --no-inline | grep -oE '(hot|cold|main)\+0x[0-9a-f]+' | sort -u)" \
        "$(perf script -i perf.data --no-inline -F ip,sym,symoff | grep -oE '(hot|cold|main)\+0x[0-9a-f]+' | sort -u)"
    contains "$(flamefold fold perf.data --offsets)" ';hot+0x'
}

# bats test_tags=full
@test "a chain of junk is blamed on frame pointers, not on the kernel's limit" {
    [[ $(uname -m) == x86_64 ]] || skip "the program is for x86-64"
    cc -O1 -o circle "$PROGRAMS/circle.c"
    perf_record -- ./circle
    run -0 --separate-stderr flamefold fold perf.data
    contains "$output" '[unknown];[unknown];[unknown];main '
    said "broken for lack of frame pointers"
    lacks "${stderr-}" perf_event_max_stack
}

# bats test_tags=full
@test "go tool pprof disassembles a recording, with our costs" {
    need go objdump
    cp "$KEPT/app.whole" app
    flamefold record -q -F 499 -o whole.pb.gz -- ./app
    run -0 --separate-stderr env CGO_ENABLED=0 go tool pprof -sample_index=samples -disasm hot app whole.pb.gz
    same "$(awk '$3 ~ /^[0-9a-f]+:$/ { sum += $1 } END { print sum }' <<<"$output")" \
        "$(flamefold fold whole.pb.gz --weight samples --no-inline | weight ';hot ')"
}

# bats test_tags=full
@test "a stripped Go program that uses cgo has its own names" {
    need go
    for mode in exe pie; do
        CC=cc CGO_ENABLED=1 go build -buildmode=$mode -ldflags=-s -o cgo "$PROGRAMS/cgo.go"
        between "$(flamefold record -q --to folded -o - -- ./cgo | share 'main\.main;main\.leaf')" 70 100
    done
}

@test "a mistyped --debug-dir is named, and annotate says that names are missing" {
    contains "$(flamefold top app.pb.gz --debug-dir symbls 2>&1)" '--debug-dir: cannot find symbls'
    lacks "$(flamefold top app.pb.gz --debug-dir "$KEPT" 2>&1)" 'cannot find'
    run -1 flamefold annotate churn app.pb.gz
    contains "$output" 'some in app have no name without its debug file (--debug-dir)'
}
