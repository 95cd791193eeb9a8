#!/usr/bin/env bats
# bats file_tags=full
load helpers
load record

# serve ARGUMENT...: starts a server on a free loopback port. Sets URL, without a final slash, and
# SERVER.
serve() {
    need curl jq
    [[ -e $FF_BUILD/modules/http.so ]] || skip "the http module is not built"
    rm -f url
    start flamefold serve --listen 0 "$@" >url 2>log
    SERVER=$PID
    eventually grep -q / url
    URL=$(sed 's|/?token=.*||; s|/$||' url)
}

# Stopping this way lets the sanitizers report.
stop() {
    kill -TERM "$SERVER"
    wait "$SERVER" || { cat log && false; }
}

get() {
    curl -fsS --noproxy '*' -g "$URL$1" "${@:2}"
}

# refused STATUS TEXT PATH [CURL OPTION...]
refused() {
    same "$(curl -sS --noproxy '*' -g -o body -w '%{http_code}' "$URL$3" "${@:4}")" "$1"
    contains "$(cat body)" "$2"
}

status_is() {
    get /api/status | jq -e "$1" >/dev/null
}

serves() {
    [[ $(get "$1") == "$2" ]]
}

has_weight() {
    (($(get "$1" | weight "$2") > 0))
}

chunks() {
    need node
    node "$ROOT/tests/programs/chunks.js" day "$1" "$2" 10 5
}

@test "serve prints a loopback URL, and opens a browser only with --open" {
    echo 'a;b 1' >in.folded
    printf '#!/bin/sh\necho "$@" >>opened\n' >browser
    chmod +x browser
    export BROWSER=$PWD/browser
    serve in.folded
    [[ $URL == http://127.0.0.1:[1-9]* ]]
    contains "$(get /)" "connect-src 'self'"
    stop
    serve in.folded --open
    eventually test -s opened
    same "$(cat opened)" "$URL/"
    stop
}

@test "the API gives the command line's bytes for a filter and a format" {
    printf 'main;parse;lex 5\nmain;parse;parse;read 3\nmain;idle 9\nmain;gc_1 2\n' >in.folded
    serve in.folded
    same "$(get /api/profile)" "$(flamefold fold in.folded)"
    same "$(get '/api/profile?X=idle&focus=parse|gc&fold-recursion&replace=_%5Cd%3D')" \
        "$(flamefold fold in.folded -X idle --focus 'parse|gc' --fold-recursion --replace '_\d=')"
    for format in svg json html pprof; do
        get "/api/profile?to=$format&hide=lex&title=T" |
            cmp - <(flamefold convert -q in.folded --to $format --hide lex --title T)
    done
    contains "$(get '/api/profile?to=svg' -I)" 'Content-Type: image/svg+xml'
    stop
}

@test "a file is followed as it changes, and a bad version leaves the last good one" {
    echo 'a 1' >in.folded
    serve in.folded -X noise
    printf 'b 2\nnoise 7\n' >>in.folded
    eventually serves /api/profile $'a 1\nb 2'
    mv in.folded moved
    eventually status_is '.error | contains("in.folded")'
    serves /api/profile $'a 1\nb 2'
    echo 'c 3' >in.folded
    eventually serves /api/profile 'c 3'
    status_is '.error == ""'
    stop
}

@test "what comes through a pipe is read once, and kept" {
    echo 'a 1' >in.folded
    serve <(cat in.folded) --files-from <(echo in.folded)
    # Nothing should happen, so there is no condition to wait for: let it look for changes.
    sleep 0.7
    serves /api/profile 'a 2'
    status_is '.version == 1 and .error == ""'
    stop
}

@test "a directory of chunks is followed from empty, and ranges read only their chunks" {
    mkdir day
    serve day
    chunks 0 40
    eventually status_is '.chunks.read == 40 and .chunks.end - .chunks.start == 400e9'
    for range in '--since 15s --until 42s' '--since -25s --until -5s' \
        '--since 2025-03-01T00:01:00Z --until 2025-03-01T00:01:30Z'; do
        read -ra words <<<"$range"
        same "$(get "/api/profile?since=${words[1]}&until=${words[3]}")" "$(flamefold fold day "${words[@]}")"
    done
    same "$(get /api/profile | weight)" 20000000000
    # Sending the whole recording for one chunk's range would take many times the bytes.
    start=$(get /api/status | grep -o '"start":[-0-9]*' | cut -d: -f2)
    (($(get "/api/data?range=$((start + 1000))~$((start + 2000))" | wc -c) * 3 < $(get /api/data | wc -c)))
    same "$(get "/api/heatmap?start=$start&step=200000000000&cells=3" | jq -c '.weights | map(round)')" \
        '[10000000000,10000000000,0]'
    rm day/flamefold-20250301T000000*
    chunks 40 2
    eventually status_is '.chunks.read == 41'
    same "$(get '/api/profile?since=-10s' | weight phase1)" 500000000
    stop
}

@test "a damaged chunk is reported once and hides no other" {
    chunks 0 3
    truncate -s 100 day/flamefold-20250301T000010*
    serve day
    same "$(get /api/profile | weight)" 1000000000
    stop
    same "$(grep -c 'skipped.*T000010' log)" 1
}

@test "files saved among chunks are passed over, by every command alike" {
    mkdir day
    echo 'Profiles of the shop.' >day/README.md
    serve day
    chunks 0 3
    eventually status_is '.chunks.read == 3'
    flamefold fold day -o day/incident.folded
    echo 'Ask Operations.' >day/notes.txt
    eventually grep -q 'passed over day/' log
    status_is '.chunks.count == 3 and .error == ""'
    same "$(get /api/profile | weight)" 1500000000
    stop
    run -0 --separate-stderr flamefold fold day
    same "$(weight <<<"$output")" 1500000000
    contains "${stderr-}" 'passed over day/incident.folded and 1 more'
    same "$(flamefold fold -q day day/incident.folded | weight)" 3000000000
}

@test "a range of chunks is not called a share of the few that were opened" {
    chunks 0 20
    lacks "$(flamefold top day --since 15s --until 25s)" unfiltered
    lacks "$(flamefold render day --since 15s --until 25s)" 'filters left'
    contains "$(flamefold top day -I phase3)" '10.00% of the unfiltered'
    serve day
    lacks "$(get '/api/profile?since=15s&until=25s&to=text')" unfiltered
    get '/api/profile?view=sandwich&focus=phase3&to=svg' |
        cmp - <(flamefold render day --view sandwich --focus phase3 | sed 's/20 files/day/')
    stop
}

@test "source is given only for functions, from files that look like source, unless it is turned off" {
    need python3
    seq -f 'line %g' 9 | tee app.c >secret.txt
    echo 'main:app.c:5;leak:secret.txt:2 7' | python3 "$ROOT/tests/programs/annotate/write_pprof.py" >app.pb
    serve app.pb
    contains "$(get '/api/source?of=main')" 'line 5'
    contains "$(get '/api/source?of=leak')" 'does not look like a source file'
    lacks "$(get '/api/source?of=leak')" 'line 2'
    refused 400 'cannot set' '/api/source?of=main&source-dir=.'
    refused 400 'cannot set' '/api/profile?to=html&source'
    get '/api/profile?to=html' | cmp - <(flamefold render app.pb --to html)
    stop
    serve app.pb --no-source
    refused 400 'no-source' '/api/source?of=main'
    stop
}

@test "a request names no path, and takes only the options that are safe" {
    echo 'a 1' >in.folded
    serve in.folded
    for option in output=made o=made files-from=in.folded nameattr=in.folded symfs=. cp scale=99; do
        refused 400 'a request cannot set' "/api/profile?$option"
    done
    [[ ! -e made && ! -e palette.map ]]
    refused 404 'no such page' /in.folded
    refused 400 'did you mean' '/api/profile?exclud=a'
    refused 400 'needs a value' '/api/profile?exclude'
    refused 400 'bad regular expression' '/api/profile?exclude=('
    refused 400 'needs a time' '/api/profile?since=1s'
    refused 400 'width is at most' '/api/profile?to=png&width=900000'
    refused 400 'at most 64 parameters' "/api/profile?$(printf 'X=b&%.0s' {1..65})"
    refused 400 'cells' '/api/heatmap?start=0&step=1&cells=999999999'
    stop
}

@test "patterns that are costly on one name, or in their sum, are refused" {
    { printf 'a%.0s' {1..40} && echo '! 1' && seq -f 'bbbbbbbbbbbbbbbbb!%g 1' 60000; } >in.folded
    serve in.folded
    refused 400 '(a+)+' '/api/profile' -G --data-urlencode 'include=^(a+)+$'
    refused 400 'take too long' '/api/profile' -G --data-urlencode 'include=^(b+)+$'
    stop
}

@test "a pattern that is costly at every place in a long name is refused" {
    printf 'x%.0s' {1..900} | sed 's/$/ 1/' >in.folded
    serve in.folded
    refused 400 'backtracks too much' '/api/profile' -G --data-urlencode 'include=(?:|){18}(?!)'
    stop
}

@test "other hosts and origins are refused" {
    echo 'a 1' >in.folded
    serve in.folded
    refused 400 'no body' /api/start -d event=cpu
    refused 403 'Host header' /api/profile -H 'Host: rebound.test'
    refused 403 'Host header' /api/profile -H 'Host: localhost.rebound.test:80'
    refused 403 'another origin' /api/profile -H 'Origin: http://other.test'
    refused 403 'another origin' /api/profile -H 'Origin: null'
    refused 403 'another origin' /api/profile -H 'Sec-Fetch-Site: cross-site'
    same "$(get /api/profile -H 'Host: localhost:8000' -H 'Origin: http://localhost:8000')" 'a 1'
    stop
}

@test "an address other than loopback needs a token, and a token is then required" {
    echo 'a 1' >in.folded
    echo 0123456789abcdef >token
    serve in.folded --token-file token
    same "$(cat url)" "$URL/?token=0123456789abcdef"
    refused 401 token /
    refused 401 token '/api/profile?token=0123456789abcdeX'
    same "$(get '/api/profile?token=0123456789abcdef')" 'a 1'
    same "$(get /api/profile -H 'Authorization: Bearer 0123456789abcdef' -H 'Host: web1.test')" 'a 1'
    run -1 --separate-stderr flamefold serve in.folded --listen "${URL#http://}"
    said 'cannot listen on'
    stop
    run -2 --separate-stderr flamefold serve in.folded --listen 0.0.0.0:0
    said 'needs a token'
    FLAMEFOLD_TOKEN=short run -2 --separate-stderr flamefold serve in.folded --listen 0
    said 'a token is 16 to'
}

@test "connections are limited, and the server recovers" {
    echo 'a 1' >in.folded
    serve in.folded
    (
        for _ in {1..64}; do
            # shellcheck disable=SC2034 # it only has to stay open
            exec {held}<>"/dev/tcp/127.0.0.1/${URL##*:}"
        done
        run ! get /api/profile --max-time 1
    )
    eventually serves /api/profile 'a 1'
    stop
}

@test "without -p nothing can be recorded" {
    echo 'a 1' >in.folded
    serve in.folded
    refused 403 'does not record' '/debug/pprof/profile?seconds=1'
    refused 403 'does not record' /api/start -X POST
    stop
    run -2 --separate-stderr flamefold serve in.folded -p $$
    said 'not both'
}

@test "with -p it starts, stops and changes event, and outlives its target" {
    allowed 'perf\|ptrace'
    start target split 300
    local target=$PID
    serve -p "$target"
    eventually has_weight /api/profile 'main;'
    refused 405 'takes POST' /api/stop
    get /api/stop -X POST | jq -e '.recorder.running == false'
    local stopped
    stopped=$(get /api/profile)
    let_it_run "$target" 10
    serves /api/profile "$stopped"
    refused 400 'not among the events' '/api/start?event=syscalls:sys_enter_write' -X POST
    refused 400 'cannot name a process' "/api/start?pid=$SERVER" -X POST
    get '/api/start?event=wall' -X POST | jq -e '.recorder.running and .recorder.event == "wall"'
    eventually has_weight /api/profile 'main;'
    same "$(get '/api/profile?to=json' | jq -r .event)" wall
    kill "$target"
    wait "$target" || true
    eventually status_is '.recorder.running == false and (.error | contains("has exited"))'
    refused 409 'has exited' /api/start -X POST
    has_weight /api/profile 'main;'
    stop
}

@test "a refused scrape leaves the profile of a process that exited long ago" {
    allowed 'perf\|ptrace'
    [[ -z ${FF_SANITIZE-} ]] || skip "the sanitizers must be preloaded first"
    cc -D_GNU_SOURCE -shared -fPIC -o later.so "$ROOT/tests/programs/record/later.c"
    start target split 300
    local target=$PID
    LD_PRELOAD=$PWD/later.so serve -p "$target"
    eventually has_weight /api/profile 'main;'
    kill "$target"
    wait "$target" || true
    eventually status_is '.error | contains("has exited")'
    touch a-day-later
    refused 409 'has exited' '/debug/pprof/profile?seconds=1'
    has_weight /api/profile 'main;'
    stop
}

@test "a wall scrape through Flight Recorder has all its seconds, and no more" {
    need java javac
    javac -d . "$ROOT/tests/programs/jvm/Service.java"
    start_ready java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m -cp . Service
    local jvm=$PID
    serve -p "$jvm" --engine jfr -e wall
    eventually has_weight /api/profile Service.hang
    local began took
    began=$(now)
    get '/debug/pprof/profile?seconds=2' -o wall.pb.gz
    took=$(($(now) - began))
    between "$(flamefold fold wall.pb.gz | milliseconds Service.hang)" 1700 "$took"
    stop
    kill "$jvm"
    wait "$jvm" || true
}

@test "go tool pprof scrapes a paused server, which then pauses again" {
    need go
    allowed 'perf\|ptrace'
    start target split 300
    serve -p "$PID" --paused -F 999
    serves /api/profile ''
    refused 400 'at most 300' '/debug/pprof/profile?seconds=301'
    get '/debug/pprof/profile?seconds=1' -o beside.pb.gz &
    local beside=$!
    run -0 env PPROF_TMPDIR="$PWD" no_proxy='*' go tool pprof -top "$URL/debug/pprof/profile?seconds=1"
    contains "$output" 'Type: cpu'
    contains "$output" 'Duration: 1s'
    contains "$output" ' main'
    wait $beside
    lasted "$(flamefold fold beside.pb.gz | milliseconds)" 1 1200
    status_is '.recorder.running == false'
    # A scrape that is under way does not hold up the end.
    get '/debug/pprof/profile?seconds=300' -o /dev/null 2>/dev/null &
    local version
    version=$(get /api/status | jq .version)
    eventually status_is ".version > $version + 1"
    stop
}

@test "clients that trickle a request do not lock others out" {
    need python3
    echo 'a 1' >in.folded
    serve in.folded
    start_ready python3 -uc '
import contextlib, socket, sys, time
clients = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))) for _ in range(70)]
print("ready")
for _ in range(120):
    for client in clients:
        with contextlib.suppress(OSError):
            client.send(b"G")
    time.sleep(0.5)' "${URL##*:}"
    eventually get /api/status --max-time 2
    stop
}

@test "an answer is refused once it passes its limit" {
    printf '%s 30001\nother 1\n' "$(seq -s ';' -f f%g 500)" >in.folded
    serve in.folded
    refused 400 'limit of 256 MiB' '/api/profile?to=perf-script'
    stop
}

@test "a scrape passes Pyroscope's validation" {
    need python3
    allowed cpu
    start awk 'BEGIN { for (;;) i++ }'
    serve -p "$PID" -e page-faults
    get '/debug/pprof/profile?seconds=0.2' -o scrape.pb.gz
    python3 "$ROOT/tests/programs/pyroscope_mock.py" scrape.pb.gz
    stop
}
