/* Samples by looking at each thread in turn. A blocked thread is read without being woken. */
#ifndef FF_RECORD_NATIVE_WATCH_H
#define FF_RECORD_NATIVE_WATCH_H

#include "record/native/native.h"

/* Called for a thread that is running or ready to, `elapsed` after the last look at it. */
typedef void ff_on_runnable(struct ff_native *native, struct ff_task *task, int64_t elapsed);

/* Looks once at the threads, adding their time off the CPU if it is recorded. `on_runnable` may be
 * NULL. Returns when to look next, on CLOCK_MONOTONIC. */
int64_t ff_watch(struct ff_native *native, ff_on_runnable *on_runnable);
/* The thread has exited, or left the target. */
void ff_watch_forget(struct ff_native *native, struct ff_task *task);
/* Adds the time that has been held back. */
void ff_watch_flush(struct ff_native *native);

/* A look stands for the time since the one before. That is right on average unless looks come at
 * special moments, as they do on a busy machine, where we run when the target lets go of a CPU. So
 * the weight is held to within a few periods of `owed`, which the scheduler's clocks give. */
int64_t ff_watch_weight(int64_t period, int64_t elapsed, int64_t owed);
/* `interval` on average, but varied so that sampling does not fall in step with the target's
 * timers. */
int64_t ff_watch_vary(struct ff_native *native, int64_t interval);

#endif
