/* Sampling by stopping each running thread for an instant, for where perf events are denied. */
#include "base/clock.h"
#include "record/access.h"
#include "record/event_names.h"
#include "record/native/stops.h"
#include "record/native/watch.h"

#define SCAN (20 * FF_MILLISECOND)
/* /proc gives a process's CPU time in ticks, for each of four parts. */
#define CPU_TIME_NOISE (40 * FF_MILLISECOND)

struct state {
    struct ff_native native; /* first, so that a callback finds the rest */
    struct ff_stops stops;
};

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    const char *other = ff_recording_other_event(recording, FF_TIME_EVENTS);
    if (other) {
        ff_fail_usage(why, "it records cpu, wall and offcpu, but not %s", other);
        return FF_FIT_NO;
    }
    if (!recording->pid && !recording->launch) {
        ff_fail_usage(why, "it records one process and its children");
        ff_way_out(why, "use -p PID or a command");
        return FF_FIT_NO;
    }
    return ff_may_ptrace(recording->pid, why) ? FF_FIT_YES : FF_FIT_DENIED;
}

static bool prepare(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    state->stops.native = &state->native;
    return ff_native_prepare(&state->native, recording, FF_DEFAULT_STOP_HERTZ, err);
}

static bool start(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    ff_allow_many_files();
    ff_native_start(&state->native);
    for (size_t i = 0; i < state->native.tasks.all.count; i++) {
        const struct ff_task *task = &state->native.tasks.all.items[i];
        int64_t before = task->pid == task->tid ? ff_process_cpu_time(task->pid) : 0;
        state->native.charged += FF_MAX(before, 0);
    }
    return ff_profile_ok(&recording->profile, err);
}

static void sample(struct ff_native *native, struct ff_task *task, int64_t elapsed)
{
    ff_stops_sample(&((struct state *)native)->stops, task, elapsed);
}

static bool poll_threads(struct ff_recording *recording, int64_t *next, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    struct ff_native *native = &state->native;
    ff_native_scan(native, SCAN);
    ff_native_refresh(native);
    *next = ff_watch(native, ff_native_wants_on_cpu(native) ? sample : NULL);
    ff_stops_let_go(&state->stops);
    ff_stops_sleep_until(&state->stops, *next);
    return true;
}

/* Threads and children that live for a moment, or run only in short bursts, can escape every look.
 * Their time is still on the target's clocks. */
static void charge_unsampled(struct state *state)
{
    struct ff_native *native = &state->native;
    pid_t pid = native->recording->pid;
    int64_t missing = ff_process_cpu_time(pid) - state->native.charged;
    if (!ff_native_wants_on_cpu(native) || missing <= CPU_TIME_NOISE + 4 * native->period)
        return;
    const struct ff_task *process = ff_native_task(native, pid, pid);
    if (!process)
        return;
    ff_native_add_time(native, native->cpu, ff_native_unseen(native, process, FF_UNSAMPLED),
                       missing, ff_now(CLOCK_MONOTONIC));
    state->native.charged += missing;
    for (size_t i = 0; i < native->tasks.all.count; i++) {
        struct ff_task *task = &native->tasks.all.items[i];
        if (task->pid == pid)
            task->charged = FF_MAX(task->charged, task->clocks.ran);
    }
}

static bool stop(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    ff_watch(&state->native, NULL);
    charge_unsampled(state);
    ff_stops_end(&state->stops);
    return true;
}

static bool flush(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    if (!recording->stopped)
        charge_unsampled(state);
    ff_native_flush(&state->native);
    return true;
}

static void renew(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_native_renew(&state->native);
}

static void release(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_stops_end(&state->stops);
    ff_native_release(&state->native);
}

const struct ff_engine ff_ptrace_engine = {
    .name = "ptrace",
    .summary = "stops running threads for an instant; for where perf events are denied",
    .state_size = sizeof(struct state),
    .fit = fit,
    .prepare = prepare,
    .start = start,
    .poll = poll_threads,
    .stop = stop,
    .flush = flush,
    .renew = renew,
    .release = release,
};
