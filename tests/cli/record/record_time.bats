#!/usr/bin/env bats
# Recorded time stays within real time, and samples that the kernel held back are reported.
# bats file_tags=full
load ../helpers
load ../record

@test "an idle process gets no more wall time than the recording lasted" {
    allowed 'wall and offcpu'
    need node
    start_ready node -e 'console.log("ready"); setInterval(() => {}, 1e6)'
    flamefold record --engine perf -e wall -p "$PID" -d 500ms --label "tid=$PID" -o out.pb.gz
    local start end
    read -r start end < <(zcat out.pb.gz | grep -aoE 'start=[0-9]+ end=[0-9]+' | tr -dc '0-9 \n')
    between "$(flamefold convert out.pb.gz --to folded | weight)" 400000000 $((end - start + 20000000))
}

@test "throttling in a perf.data is reported" {
    need python3
    python3 - >perf.data <<'END'
import struct, sys
def record(kind, body):
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body
attr = struct.pack("<IIQQQ", 1, 64, 0, 1000, 3).ljust(64, b"\0")
throttle = record(5, struct.pack("<QQQ", 1, 1, 1))
sys.stdout.buffer.write(b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr + struct.pack("<Q", 1))
                        + record(9, struct.pack("<QII", 4096, 7, 7)) + throttle * 2)
END
    run --separate-stderr flamefold convert perf.data --to folded
    same "$status" 0
    said 'the kernel throttled sampling 2 times'
}
