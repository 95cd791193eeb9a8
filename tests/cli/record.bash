# For the tests of `record`. Each starts in a directory that any user may write to, with the
# programs of tests/programs/record on PATH.

setup_file() {
    export RECORD_BIN
    RECORD_BIN=$(mktemp -d /tmp/flamefold-test.XXXXXX)
    chmod 755 "$RECORD_BIN"
    local from=$ROOT/tests/programs/record
    cc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o "$RECORD_BIN/target" "$from/target.c"
    cc -o "$RECORD_BIN/deny" "$from/deny.c"
    # Another user may not be able to reach the checkout.
    cp "$FF_BUILD/flamefold" "$from/busy.js" "$from/until-run" "$RECORD_BIN"
    [[ ! -d $FF_BUILD/modules ]] || cp -r "$FF_BUILD/modules" "$RECORD_BIN"
}

teardown_file() {
    rm -rf "$RECORD_BIN"
}

setup() {
    PATH=$RECORD_BIN:$PATH
    cd "$(mktemp -d "$RECORD_BIN/test.XXXXXX")" && chmod 777 .
    STARTED=()
    STOLEN_BEFORE=$(stolen)
}

teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        # Only while it is still ours: the id of a process that has been reaped may be another's.
        if jobs -p | grep -qx "$pid"; then
            kill -KILL -- "-$pid" "$pid" 2>/dev/null || true
            wait "$pid" 2>/dev/null || true
        fi
    done
    [[ -z ${CGROUP-} ]] || eventually rmdir "$CGROUP"
}

# What to put before a command to run it without privileges, which it lacks anyway unless we are
# root. `deny`, from tests/programs/record, runs one without perf events.
NOBODY=(env)
((EUID != 0)) || NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

as_nobody() {
    "${NOBODY[@]}" "$@"
}

without_perf() {
    as_nobody deny "$@"
}

need_root() {
    ((EUID == 0)) || skip "it needs root"
}

# allowed TEXT [PREFIX...]: skips the test unless `doctor` says yes to the line with this text.
allowed() {
    local report=$RECORD_BIN/doctor-${2-}
    [[ -e $report ]] || "${@:2}" flamefold doctor >"$report" || true
    grep -q "^  yes .*$1" "$report" || skip "this machine does not allow: $1"
}

# eventually COMMAND...: waits up to 30 seconds for it to succeed.
eventually() {
    local end=$((SECONDS + 30))
    until "$@" 2>/dev/null; do
        ((SECONDS < end)) || {
            echo "gave up waiting for: $*"
            return 1
        }
        sleep 0.02
    done
}

# start COMMAND...: runs it in the background, in a process group that ends with the test. Sets PID.
start() {
    setsid "$@" </dev/null 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# start_ready COMMAND...: the same, and waits for it to print "ready" to the file `said`.
start_ready() {
    rm -f said
    start "$@" >said
    eventually grep -q ready said
}

# cpu_ticks PID: the CPU time that it has used, in hundredths of a second.
cpu_ticks() {
    sed 's/.*) //' "/proc/$1/stat" | awk '{ print $12 + $13 }'
}

has_run() {
    (($(cpu_ticks "$1") >= $2))
}

# let_it_run PID TICKS: waits until it has used so much more CPU time, however busy the machine is.
let_it_run() {
    eventually has_run "$1" $(($(cpu_ticks "$1") + $2))
}

# has_chunks DIRECTORY COUNT: at least so many.
has_chunks() {
    (($(find "$1" -name 'flamefold-*.pb.gz' | wc -l) >= $2))
}

# cpu_used FILE: in milliseconds, from what bash's time wrote there with TIMEFORMAT='%3U %3S'.
cpu_used() {
    tr -d ., <"$1" | awk '{ print $1 + $2 }'
}

# stolen: the milliseconds that a virtual machine's host has taken from its processors.
stolen() {
    awk '$1 == "cpu" { printf "%.0f\n", $9 * 10 }' /proc/stat
}

# lasted MILLISECONDS LOW HIGH: `between` for a recorded time. The kernel's sampling clock runs on
# while the host has the processor, so what that took during this test may come on top.
lasted() {
    between "$1" "$2" $(($3 + $(stolen) - STOLEN_BEFORE))
}

# near MILLISECONDS TRUTH PERCENT
near() {
    lasted "$1" $(($2 * (100 - $3) / 100)) $(($2 * (100 + $3) / 100))
}

# now: the time in milliseconds, to bound a recorded time by the time that really passed.
now() {
    echo $((${EPOCHREALTIME/[.,]/} / 1000))
}

# milliseconds [REGEX] < FOLDED
milliseconds() {
    echo $(($(weight "${1:-}") / 1000000))
}

# Makes strange/bin/java, a working JVM whose frames cannot be read: it misnames one of its fields.
make_strange_jdk() {
    local home file
    home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
    cp -rs "$home" strange
    for file in bin/java lib/libjli.so lib/server/libjvm.so; do
        [[ -e $home/$file ]] || continue
        rm "strange/$file"
        LC_ALL=C sed 's/_scopes_pcs_offset/_scopes_pcs_hidden/g' "$home/$file" >"strange/$file"
        chmod 755 "strange/$file"
    done
}

# Makes strange/node, a working Node whose frames cannot be read: it misnames one of its symbols.
make_strange_node() {
    mkdir -p strange
    grep -q v8dbg_TaggedSize "$(command -v node)" || skip "this Node has its V8 in a library"
    LC_ALL=C sed 's/v8dbg_TaggedSize/v8dbg_HiddenSize/g' "$(command -v node)" >strange/node
    chmod 755 strange/node
}
