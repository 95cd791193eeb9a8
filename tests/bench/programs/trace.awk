# Prints a Chrome trace of about `megabytes` MB, with the events of eight threads in turns, and
# writes the nanoseconds that they cover to the file `total`. Half of the threads write complete
# events as clang does, each after those within it. The others write begin and end events.
function put(text) {
    print text ","
    bytes += length(text) + 2
}

function call(thread, id, depth,    start, head, calls) {
    start = now[thread]
    head = sprintf("{\"pid\":4242,\"tid\":%d,\"cat\":\"app\",\"name\":\"module%d::step%d\"", 4242 + thread, id % 37, id)
    if (thread % 2)
        put(sprintf("%s,\"ph\":\"B\",\"ts\":%.3f,\"args\":{\"size\":%d}}", head, start / 1000, rand() * 4096))
    for (calls = depth < 8 ? int(rand() * 3.4) : 0; calls > 0; calls--) {
        now[thread] += int(rand() * 9000)
        call(thread, (id * 31 + int(rand() * 3)) % 2003, depth + 1)
    }
    now[thread] += 1 + int(rand() * 40000)
    if (thread % 2)
        put(sprintf("%s,\"ph\":\"E\",\"ts\":%.3f}", head, now[thread] / 1000))
    else
        put(sprintf("%s,\"ph\":\"X\",\"ts\":%.3f,\"dur\":%.3f,\"args\":{\"size\":%d}}", head, start / 1000,
            (now[thread] - start) / 1000, rand() * 4096))
    return now[thread] - start
}

BEGIN {
    srand(1)
    print "{\"traceEvents\":["
    for (turn = 0; bytes < megabytes * 1e6; turn++) {
        now[turn % 8] += 1000
        covered += call(turn % 8, int(rand() * 4), 0)
    }
    print "{\"pid\":4242,\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"app\"}}]}"
    printf "%.0f\n", covered >total
}
