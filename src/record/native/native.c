#include "record/native/native.h"

#include "base/clock.h"
#include "record/event_names.h"
#include "record/native/stops.h"
#include "record/native/watch.h"

/* A server pays about as much for the hooks of --async as for 999 samples a second. */
enum { ASYNC_HERTZ = 499 };

static ff_column_id time_column(struct ff_recording *recording, const char *name)
{
    return ff_recording_has_event(recording, name)
               ? ff_column(&recording->profile, ff_span_of(name), "nanoseconds", true)
               : FF_NONE;
}

static void begin_profile(struct ff_native *native)
{
    native->cpu = time_column(native->recording, "cpu");
    native->wall = time_column(native->recording, "wall");
    native->offcpu = time_column(native->recording, "offcpu");
    ff_stacks_set_clock(native->stacks, FF_CLOCK_WALL,
                        ff_now(CLOCK_REALTIME) - ff_now(CLOCK_MONOTONIC));
}

static bool prepare_for(struct ff_native *native, struct ff_recording *recording,
                        const struct ff_program *program, long hertz, struct ff_error *err)
{
    const struct ff_record_options *options = &recording->options;
    native->recording = recording;
    native->expects_stops =
        ff_program_is_python(program) && !ff_recording_other_event(recording, FF_TIME_EVENTS);
    /* Stops replace the kernel's samples, so more of those would only be thrown away. */
    if (native->expects_stops)
        hertz = FF_DEFAULT_STOP_HERTZ;
    if (options->engine.async)
        hertz = FF_MIN(hertz, ASYNC_HERTZ);
    native->period = FF_SECOND / (options->frequency ? options->frequency : hertz);
    native->stack_size = options->stack_size ? (size_t)options->stack_size : FF_DEFAULT_STACK_SIZE;
    if (options->cgroup && !ff_find_cgroup(options->cgroup, &native->cgroup, err))
        return false;
    struct ff_stacks_options naming = options->naming;
    naming.live = true;
    naming.rename_jit = ff_runtimes_rename_jit;
    naming.context = &native->runtimes;
    if (!(native->stack = malloc(FF_MAX(native->stack_size, FF_DEEP_STACK_SIZE))) ||
        !(native->stacks = ff_stacks_new(&recording->profile, &naming)) ||
        !(native->session = ff_perf_session_new(native->stacks)))
        return ff_fail_memory(err);
    recording->stacks = native->stacks;
    begin_profile(native);
    return ff_runtimes_prepare(&native->runtimes, recording, err);
}

bool ff_native_prepare(struct ff_native *native, struct ff_recording *recording, long hertz,
                       struct ff_error *err)
{
    struct ff_program program = {0};
    if (recording->launch)
        ff_program_of_command(&program, recording->launch);
    else if (recording->pid)
        ff_program_of_process(&program, recording->pid);
    bool ok = prepare_for(native, recording, &program, hertz, err);
    if (ok)
        ff_native_warm_up(native, &program);
    ff_program_free(&program);
    return ok;
}

void ff_native_note_time(struct ff_native *native)
{
    if (!native->start_time)
        native->start_time = ff_now(CLOCK_MONOTONIC);
    if (!native->stop_time && native->recording->stopped)
        native->stop_time = ff_now(CLOCK_MONOTONIC);
}

void ff_native_refresh(struct ff_native *native)
{
    ff_native_note_time(native);
    ff_runtimes_before_names(&native->runtimes, native->recording);
    ff_stacks_refresh(native->stacks);
}

void ff_native_count(struct ff_native *native, struct ff_stacks_place place, uint32_t count)
{
    struct ff_record_counts *counts = &native->recording->counts;
    counts->samples += count;
    counts->truncated += place.truncated || place.broken ? count : 0;
    counts->unnamed += place.unnamed ? count : 0;
}

void ff_native_add_time(struct ff_native *native, ff_column_id column, struct ff_stacks_place place,
                        int64_t weight, int64_t time)
{
    ff_native_add_periods(native, column, place, weight, native->period, time);
}

void ff_native_add_periods(struct ff_native *native, ff_column_id column,
                           struct ff_stacks_place place, int64_t weight, int64_t period,
                           int64_t time)
{
    if (weight <= 0)
        return;
    native->total_time += weight;
    int64_t periods = (weight + period / 2) / period;
    uint32_t count = (uint32_t)FF_MAX(FF_MIN(periods, INT32_MAX), 1);
    if (column != FF_NONE)
        ff_stacks_add(native->stacks, place, column, (uint64_t)weight, count, (uint64_t)time);
    if (native->wall != FF_NONE)
        ff_stacks_add(native->stacks, place, native->wall, (uint64_t)weight, count, (uint64_t)time);
    ff_native_count(native, place, count);
}

struct ff_stacks_place ff_native_unseen(struct ff_native *native, const struct ff_task *task,
                                        const char *name)
{
    struct ff_stacks_place place = ff_stacks_locate(
        native->stacks, &(struct ff_raw_stack){.pid = task->pid, .tid = task->tid, .leaf = name});
    return (struct ff_stacks_place){.node = place.node, .labels = place.labels};
}

void ff_native_flush(struct ff_native *native)
{
    struct ff_recording *recording = native->recording;
    struct ff_profile *profile = &recording->profile;
    ff_watch_flush(native);
    profile->timeline.timed = true;
    profile->had_labels = true;
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (ff_span_is(ff_string(profile, profile->columns.items[id].name), recording->events[0]))
            profile->primary = id;
    if (native->longest_stall)
        ff_warn(recording->diag,
                "the recorder was stopped or starved for up to %jd ms; what threads did meanwhile "
                "is shown as " FF_UNSAMPLED " and counted as lost",
                (intmax_t)(native->longest_stall / FF_MILLISECOND));
    native->longest_stall = 0;
    if (recording->stopped)
        ff_stacks_advise(native->stacks, NULL, recording->diag);
}

void ff_native_renew(struct ff_native *native)
{
    ff_stacks_switch_profile(native->stacks, &native->recording->profile);
    begin_profile(native);
    for (size_t i = 0; i < native->tasks.all.count; i++) {
        struct ff_task *task = &native->tasks.all.items[i];
        task->has_blocked_place = task->has_running_place = task->has_stopped_place = false;
    }
}

void ff_native_release(struct ff_native *native)
{
    ff_perf_session_free(native->session);
    ff_stacks_free(native->stacks);
    if (native->recording) {
        native->recording->stacks = NULL;
        ff_runtimes_release(&native->runtimes, native->recording);
    }
    ff_tasks_free(&native->tasks);
    ff_map_free(&native->warm);
    ff_buf_free(&native->cgroup);
    ff_buf_free(&native->text);
    free(native->stack);
}
