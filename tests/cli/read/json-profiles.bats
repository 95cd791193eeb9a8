#!/usr/bin/env bats
load ../helpers

CPU=$DATA/cpuprofile/node.cpuprofile
HEAP=$DATA/heapprofile/node.heapprofile
THREADS=$DATA/speedscope/two-threads.speedscope.json

# cpuprofile MEMBERS: main calls an anonymous function.
cpuprofile() {
    cat <<JSON
{"nodes": [
  {"id": 1, "callFrame": {"functionName": "(root)", "url": ""}, "children": [2]},
  {"id": 2, "callFrame": {"functionName": "main", "url": "file:///a/app.js", "lineNumber": 0}, "hitCount": 1},
  {"id": 7, "callFrame": {"functionName": "", "url": "file:///a/app.js", "lineNumber": 4}, "hitCount": 3, "parent": 2}],
 "startTime": 1000, "endTime": 1400 $1}
JSON
}

@test "a cpuprofile gives each function the samples that JavaScript counts" {
    need node
    for file in "$DATA"/cpuprofile/*.cpuprofile; do
        same "$(flamefold fold --weight samples "$file" | sed 's/.*;//; s/^(anonymous.*)/(anonymous)/' | flamefold fold)" \
            "$(node -e 'const p = JSON.parse(fs.readFileSync(0));
                const names = new Map(p.nodes.map(n => [n.id, n.callFrame.functionName || "(anonymous)"]));
                for (const id of p.samples) console.log(names.get(id), 1)' <"$file" | flamefold fold)"
    done
}

@test "a sample lasts until the next, and one that steps back lasts no time" {
    run -0 flamefold fold <(cpuprofile ', "samples": [2, 7, 2, 7], "timeDeltas": [10, 100, -20, 80]')
    same "$output" $'main 160000\nmain;(anonymous app.js:5) 53333'
}

@test "without samples, hit counts share the duration" {
    same "$(cpuprofile | flamefold fold)" $'main 100000\nmain;(anonymous app.js:5) 300000'
}

@test "a profile is found inside the inspector's reply, and after Windows saved it" {
    same "$(echo "{\"id\":3,\"result\":{\"profile\":$(<"$CPU")}}" | flamefold fold)" "$(flamefold fold "$CPU")"
    same "$(sed 's/$/\r/' "$THREADS" | iconv -t UTF-16 | flamefold fold)" "$(flamefold fold "$THREADS")"
}

@test "a broken cpuprofile is refused with its place and cause" {
    run -1 --separate-stderr flamefold fold <(cpuprofile ', "samples": [2, 9], "timeDeltas": [1, 1]')
    said "line 5, byte"
    said "a node that is not there"
    run -1 --separate-stderr flamefold fold <(cpuprofile ', "samples": [2, 2], "timeDeltas": [1]')
    said "fewer timeDeltas"
    run -1 --separate-stderr flamefold fold <(cpuprofile | sed 's/"hitCount": 1/&, "parent": 7/')
    said "among its own callers"
    run -1 --separate-stderr flamefold fold <(head -c 20000 "$CPU")
    said "cut off"
    run -1 --separate-stderr flamefold fold <(cat "$CPU" "$CPU")
    said "a file of its own"
}

@test "a heapprofile gives the bytes of each stack, however deep" {
    same "$(flamefold fold "$HEAP" | weight)" "$(grep -o '"selfSize":[0-9]*' "$HEAP" | tr : ' ' | weight)"
    between "$(flamefold fold "$HEAP" | share 'main;buildIndex')" 80 95
    awk 'BEGIN { printf "{\"head\":"
        for (i = 0; i < 100000; i++) printf "{\"callFrame\":{\"functionName\":\"f\"},\"children\":["
        for (i = 0; i < 100000; i++) printf "],\"selfSize\":%d}", i ? 0 : 64
        print "}" }' >deep.json
    same "$(flamefold fold --fold-recursion deep.json)" "f 64"
}

@test "speedscope's sampled and evented profiles are threads with times" {
    same "$(flamefold fold --group-by thread "$THREADS")" 'MainThread;main 10000000
MainThread;main;parse 20000000
worker;main 2500000
worker;main;café 😀 "x" 4500000
worker;parse 4000000'
    same "$(flamefold fold --since 15ms "$THREADS")" "main 10000000"
}

@test "speedscope JSON that contradicts itself is refused" {
    run -1 --separate-stderr flamefold fold <(sed 's/\[0\]\]/[3]]/' "$THREADS")
    said "no frame with this number"
    run -1 --separate-stderr flamefold fold <(sed 's/, 1e-2//' "$THREADS")
    said "fewer weights"
    run -1 --separate-stderr flamefold fold <(sed 's/"C", "frame": 1/"C", "frame": 0/' "$THREADS")
    said "not open"
}

@test "our speedscope JSON keeps events, threads and weights, and says what it loses" {
    local java=$DATA/jfr/asprof-cpu-alloc-lock.jfr event
    run -0 --separate-stderr flamefold convert "$java" -o out.speedscope.json
    said "not their times"
    for event in cpu alloc lock; do
        same "$(flamefold fold -e $event --group-by thread out.speedscope.json)" \
            "$(flamefold fold -e $event --group-by thread "$java")"
    done
    need node
    node -e 'const file = JSON.parse(fs.readFileSync(0));
        for (const p of file.profiles) {
            assert.equal(p.samples.length, p.weights.length);
            assert.equal(p.weights.reduce((a, b) => a + b), p.endValue);
            assert(p.samples.flat().every(i => file.shared.frames[i].name));
        }
        assert.match(file.profiles[file.activeProfileIndex].name, /^main .*cpu$/)' <out.speedscope.json
}

@test "perf script output has a header that FlameScope reads for each sample, and reads back" {
    flamefold convert "$CPU" --to perf-script >out.txt
    same "$(grep -cE '^[^0-9]+ [0-9]+ +[0-9.]+: +[0-9]+ cpu-clock:$' out.txt)" \
        "$(flamefold fold --weight samples "$CPU" | weight)"
    same "$(flamefold fold out.txt | weight 'handleRequest;fib')" \
        "$(flamefold fold "$CPU" | weight 'handleRequest;fib')"
    printf 'my app 7/8 12.000001: 5 cycles:\n\t1 f (/bin/app)\n\t2 main (/bin/app)\n\n' >in.txt
    same "$(flamefold convert in.txt --to perf-script | flamefold fold --tid)" "my_app-7/8;main;f 5"
}

@test "perf script output says that it loses labels" {
    run -0 --separate-stderr flamefold convert "$DATA/pprof/go-before.cpu.pb.gz" -o out.perf
    said "such as route"
    same "$(grep -c cpu-clock: out.perf)" 204
}
