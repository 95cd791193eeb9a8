/* Samples that are taken by stopping a running thread for an instant: all of the ptrace engine's,
 * and the perf engine's for a runtime whose frames cannot be read afterwards. */
#ifndef FF_RECORD_NATIVE_STOPS_H
#define FF_RECORD_NATIVE_STOPS_H

#include "record/native/native.h"

/* A stop costs the thread several times what a perf sample does, so the default rate is lower. */
enum { FF_DEFAULT_STOP_HERTZ = 199 };

/* Set `native`, and zero the rest. */
struct ff_stops {
    struct ff_native *native;
    ff_pids held; /* threads that may still have us as their tracer */
    bool warned, is_prompt;
    size_t watched; /* threads whose `stopped_since` is set */
    int64_t last_round, next_round, last_cost;
    int64_t due, slept_at; /* when we meant to wake, and our CPU time when we went to sleep */
};

/* Samples a thread that is running or ready to, for the `elapsed` time since it was last looked at.
 */
void ff_stops_sample(struct ff_stops *stops, struct ff_task *task, int64_t elapsed);
/* Call it after each round of samples. */
void ff_stops_let_go(struct ff_stops *stops);
/* Call it last before sleeping. */
void ff_stops_sleep_until(struct ff_stops *stops, int64_t time);
/* Waits a little for the threads that are still held, and frees the rest. */
void ff_stops_end(struct ff_stops *stops);

/* For the perf engine, whose CPU samples tell which threads are worth stopping. */

/* A brief thread ends before its first CPU sample, so one that starts at `time` is stopped from
 * then. */
void ff_stops_note_birth(struct ff_stops *stops, struct ff_task *thread, int64_t time);
/* Call it when a process has called exec. If a command has started a Python whose symbols are not
 * loaded, that waits for them, as it would have if it were the command. Stops cannot be made
 * meanwhile, and a short script would be over. */
void ff_stops_note_exec(struct ff_stops *stops, pid_t pid);
/* Notes a sample that the thread had at `time`, and returns the time that it stands for: 0 if stops
 * do that instead. */
int64_t ff_stops_weigh(struct ff_stops *stops, struct ff_task *task, int64_t time);
/* Samples those threads if it is time to. Returns when to call again, or INT64_MAX. */
int64_t ff_stops_poll(struct ff_stops *stops);
/* Adds the CPU time that the stops missed. */
void ff_stops_flush(struct ff_stops *stops);

#endif
