/* Sampling by the kernel, through perf_event_open. */
#include "base/clock.h"
#include "record/access.h"
#include "record/event_names.h"
#include "record/native/perf_accounts.h"
#include "record/native/shared_clocks.h"
#include "record/native/short_copies.h"
#include "record/native/stops.h"
#include "record/native/watch.h"

#define SOONEST_READ (2 * FF_MILLISECOND)
#define SOONEST_CLOCKS (24 * FF_MILLISECOND)
#define LATEST_READ (250 * FF_MILLISECOND)
/* A command line can be read only while its process lives, and brief programs come in bursts. */
#define READ_IN_A_BURST (2 * FF_MILLISECOND)
#define BURST (250 * FF_MILLISECOND)
/* Always on, most of the recorder's time goes into waking, and only news of processes is urgent. */
#define LATEST_QUIET_READ FF_SECOND
#define SCAN_FOR_BLOCKED (100 * FF_MILLISECOND)
enum {
    DEFAULT_HERTZ = 999,
    PERIODS_IN_A_READ = 25,
    /* So long after the last such news, a read may be put off by 1/N of that. */
    QUIET_SHARE = 10,
    /* Reading the threads' CPU clocks may use at most 1/N of the elapsed time. */
    CLOCK_SHARE = 500,
};

struct state {
    struct ff_native native;
    struct ff_perf_events events;
    struct ff_ring_records batch;
    struct ff_map first_ids;  /* (tid, cpu and kind) to the low half of an event's id */
    uint64_t lost, told_lost; /* since the start: in all, and by records */
    int64_t stall;            /* that caused the last overflow of a ring, or 0 */
    int64_t longest_stall;    /* that lost samples of this profile */
    struct ff_perf_accounts accounts;
    struct ff_stops stops;
    struct ff_short_copies copies;
    int64_t next_clocks;
    int64_t burst_ends;
    int64_t last_news;   /* when a process was last found to have started */
    bool root_set_apart; /* the command's first thread, since the last read */
    pid_t amid_exec;     /* its arguments may not have been in place at the last read */
};

/* The words that follow the header of these records. */
struct task_record {
    int32_t pid, parent_pid, tid, parent_tid;
};

struct read_record {
    int32_t pid, tid;
    uint64_t value;
};

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    const char *needs_kernel = NULL;
    for (size_t i = 0; i < recording->event_count; i++) {
        struct perf_event_attr attr = {0};
        if (!ff_is_time_event(recording->events[i]) &&
            !ff_event_named(recording->events[i], &attr, why))
            return FF_FIT_NO;
        if (ff_event_needs_kernel(&attr))
            needs_kernel = recording->events[i];
    }
    bool process = recording->pid || recording->launch;
    if (!ff_may_use_perf(recording->pid, process ? FF_SCOPE_USER : FF_SCOPE_CPU, why))
        return FF_FIT_DENIED;
    if (needs_kernel && !ff_may_use_perf(0, FF_SCOPE_KERNEL, why)) {
        ff_error_prefix(why, "%s happens in the kernel", needs_kernel);
        return FF_FIT_DENIED;
    }
    if ((ff_recording_has_event(recording, "wall") ||
         ff_recording_has_event(recording, "offcpu")) &&
        !ff_may_inspect(recording->pid, why)) {
        ff_error_prefix(why, "cannot see blocked threads");
        return FF_FIT_DENIED;
    }
    return FF_FIT_YES;
}

static bool prepare(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    state->native.tracked = true;
    state->accounts.native = state->stops.native = &state->native;
    state->copies.native = &state->native;
    state->copies.events = &state->events;
    return ff_native_prepare(&state->native, recording, DEFAULT_HERTZ, err);
}

static bool start(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    ff_allow_many_files();
    if (!ff_perf_events_open(&state->events, &state->native, err))
        return false;
    ff_native_start(&state->native);
    state->last_news = ff_now(CLOCK_MONOTONIC);
    return ff_profile_ok(&recording->profile, err);
}

/* A thread that started while we attached may have two events of one kind on a CPU: an inherited
 * one and its own. Keep the samples of whichever reported first, and drop the other's. */
static bool is_repeat(struct state *state, const struct ff_perf_sample *sample, uint32_t kind)
{
    if (!state->events.latecomers.count)
        return false;
    uint64_t tid = (uint32_t)sample->stack.tid, where = (uint64_t)sample->cpu << 32 | kind;
    uint32_t id = sample->id & INT32_MAX, first = ff_map_get(&state->first_ids, tid, where);
    if (first == FF_NONE)
        ff_profile_allocated(&state->native.recording->profile,
                             ff_map_put(&state->first_ids, tid, where, id));
    return first != FF_NONE && first != id;
}

/* Returns the sample's kind, or FF_NONE. */
static uint32_t parse_sample(const struct state *state, const struct ff_perf_record *record,
                             struct ff_perf_sample *sample)
{
    const struct ff_perf_events *events = &state->events;
    uint32_t kind =
        ff_map_get(&events->kind_of_id, ff_perf_record_id(&events->kinds[0].attr, record), 0);
    if (kind == FF_NONE || !ff_perf_parse_sample(&events->kinds[kind].attr, record, sample))
        return FF_NONE;
    /* In the midst of exec or exit, the user stack is gone and only the kernel's is left. */
    if (!sample->stack.size && sample->stack.depth)
        sample->stack.registers = NULL;
    sample->stack.time = (int64_t)sample->time;
    return kind;
}

static void on_sample(struct state *state, const struct ff_perf_record *record)
{
    struct ff_native *native = &state->native;
    struct ff_perf_sample sample;
    uint32_t kind = parse_sample(state, record, &sample);
    if (kind == FF_NONE || is_repeat(state, &sample, kind) ||
        (!kind && !ff_short_copies_counts(&state->copies, sample.id, sample.stack.time)))
        return;
    struct ff_task *task =
        sample.stack.tid > 0 ? ff_native_task(native, sample.stack.pid, sample.stack.tid) : NULL;
    int64_t weight =
        !kind && task ? ff_stops_weigh(&state->stops, task, (int64_t)sample.time) : native->period;
    if (!weight)
        return;
    struct ff_stacks_place place = ff_stacks_locate(native->stacks, &sample.stack);
    if (!kind)
        ff_short_copies_learn(&state->copies, sample.stack.size, place);
    if (kind) {
        const struct ff_core_type *core = ff_core_type_for(
            &state->events.core_types, &state->events.kinds[kind].attr, sample.cpu);
        if (core)
            place.labels =
                ff_stacks_label_core(native->stacks, place.labels, ff_span_of(core->name));
        ff_stacks_add(native->stacks, place, ff_stacks_event_column(native->stacks, kind),
                      sample.period, 1, sample.time);
        ff_native_count(native, place, 1);
        return;
    }
    ff_native_add_periods(native, native->cpu, place, weight, weight, (int64_t)sample.time);
    if (task) {
        task->charged += weight;
        task->running_place = place;
        task->has_running_place = true;
    }
}

/* `total` is since the start. */
static void count_losses(struct state *state, uint64_t total)
{
    uint64_t count = FF_MAX(total, state->lost) - state->lost;
    state->lost += count;
    state->accounts.lost += (int64_t)count * state->native.period;
    state->native.recording->counts.lost += count;
    if (!count || !state->stall)
        return;
    state->native.recording->counts.lost_in_stalls += count;
    state->longest_stall = FF_MAX(state->longest_stall, state->stall);
}

/* The kernel reports lost samples only when it next writes a record, which may never happen. */
static void ask_for_losses(struct state *state)
{
    count_losses(state, ff_perf_events_lost(&state->events));
}

/* Otherwise the samples and the reports of exiting threads account for all the time. */
static bool needs_clocks(const struct state *state)
{
    return state->events.kinds[0].attr.inherit_stat &&
           (!state->native.samples_kernel || state->events.cannot_keep_apart);
}

static void check_clock(struct state *state, struct ff_task *task, int64_t ran, int64_t time)
{
    /* A thread has a timer on each CPU, and any of them may be nearly due. */
    int64_t periods =
        2 + (state->native.samples_kernel ? (int64_t)state->events.rings.all.count : 0);
    if (!task->counted_at_exit && !task->stopped_since)
        ff_account_running(&state->accounts, task, ran, periods * state->native.period, time);
}

static void on_read(struct state *state, const struct ff_perf_record *record)
{
    struct read_record read;
    memcpy(&read, record + 1, sizeof read);
    struct ff_task *task = ff_task_find(&state->native.tasks, read.tid);
    if (task && task->counts_from_birth)
        ff_account_exit(&state->accounts, task, (int64_t)read.value,
                        (int64_t)ff_perf_record_time(&state->events.kinds[0].attr, record));
}

static bool may_count_twice(const struct state *state, pid_t tid)
{
    const struct ff_task *task = ff_task_find(&state->native.tasks, tid);
    return ff_map_get(&state->events.latecomers, (uint64_t)tid, 0) != FF_NONE ||
           (task && task->may_count_twice);
}

static void on_fork(struct state *state, const struct ff_perf_record *record)
{
    struct ff_native *native = &state->native;
    struct task_record fork;
    memcpy(&fork, record + 1, sizeof fork);
    state->copies.forked = true;
    if (fork.parent_tid > 0)
        ff_native_task(native, fork.parent_pid, fork.parent_tid);
    ff_perf_feed(native->session, record);
    struct ff_task *task = ff_task_find(&native->tasks, fork.tid);
    if (task && task->gone && state->first_ids.count)
        ff_map_free(&state->first_ids);
    if (!task || task->gone) {
        int64_t time = (int64_t)ff_perf_record_time(&state->events.kinds[0].attr, record);
        if (!(task = ff_native_add_task(native, fork.pid, fork.tid, time)))
            return;
        task->may_count_twice =
            may_count_twice(state, fork.tid) || may_count_twice(state, fork.parent_tid);
        task->counts_from_birth = !task->may_count_twice;
        struct ff_task *starter = ff_task_find(&native->tasks, fork.parent_tid);
        if (starter && ff_clocks_are_shared(native))
            ff_shared_clocks_note_birth(starter, task);
        if (fork.pid != fork.tid && task->counts_from_birth && native->recording->pid)
            ff_stops_note_birth(&state->stops, task, time);
    }
    task->named = task->described = true;
    if (fork.pid != fork.tid)
        return;
    ff_runtimes_process(&native->runtimes, native->recording, fork.pid);
}

static void on_exit_record(struct state *state, const struct ff_perf_record *record)
{
    struct task_record exit;
    memcpy(&exit, record + 1, sizeof exit);
    struct ff_task *task = ff_task_find(&state->native.tasks, exit.tid);
    struct ff_thread_clocks clocks;
    if (task && needs_clocks(state) && ff_task_read_clocks(task, &clocks)) {
        if (task->tid == state->native.recording->pid)
            ask_for_losses(state);
        check_clock(state, task, clocks.ran,
                    (int64_t)ff_perf_record_time(&state->events.kinds[0].attr, record));
    }
    if (task) {
        struct ff_task *starter = ff_shared_clocks_note_exit(&state->native.tasks, task);
        /* Any other thread reports at its exit what was lost while it shared. */
        state->root_set_apart |= starter && !starter->counts_from_birth;
        ff_watch_forget(&state->native, task);
        task->seen = state->native.tasks.scan;
    }
    ff_perf_feed(state->native.session, record);
}

static void on_exec(struct state *state, const struct ff_perf_record *record)
{
    struct ff_native *native = &state->native;
    int32_t pid;
    memcpy(&pid, record + 1, sizeof pid);
    ff_perf_feed(native->session, record);
    struct ff_task *task = ff_task_find(&native->tasks, pid);
    if (!task || task->gone)
        task = ff_native_add_found(native, pid, pid);
    if (task)
        task->named = task->described = true;
    ff_runtimes_process(&native->runtimes, native->recording, pid);
}

static bool is_exec(const struct ff_perf_record *record)
{
    return record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* This goes ahead of the samples, which may wait for a large file's symbols. */
static void meet_new_processes(struct state *state)
{
    struct ff_recording *recording = state->native.recording;
    if (state->amid_exec)
        ff_command_lines_read(&recording->command_lines, state->amid_exec);
    state->amid_exec = 0;
    for (size_t at = 0; at < state->batch.len;) {
        const struct ff_perf_record *record = (const void *)(state->batch.data + at);
        at += record->size;
        if (record->type != PERF_RECORD_FORK && !is_exec(record))
            continue;
        struct task_record task; /* an exec record starts with the pid too */
        memcpy(&task, record + 1, sizeof task);
        if (!is_exec(record) && task.pid != task.tid)
            continue;
        if (!ff_command_lines_read(&recording->command_lines, task.pid) && is_exec(record))
            state->amid_exec = task.pid;
        if (is_exec(record))
            ff_stops_note_exec(&state->stops, task.pid);
        state->last_news = ff_now(CLOCK_MONOTONIC);
        /* On a whole machine the bursts might never end. The command itself is none. */
        if (is_exec(record) && recording->pid && task.pid != recording->pid)
            state->burst_ends = state->last_news + BURST;
    }
}

static void on_record(struct state *state, const struct ff_perf_record *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        on_sample(state, record);
    else if (record->type == PERF_RECORD_FORK)
        on_fork(state, record);
    else if (record->type == PERF_RECORD_EXIT)
        on_exit_record(state, record);
    else if (record->type == PERF_RECORD_READ)
        on_read(state, record);
    else if (is_exec(record))
        on_exec(state, record);
    else if (record->type == PERF_RECORD_LOST)
        count_losses(state, state->told_lost += ((const ff_perf_u64 *)(record + 1))[1]);
    else
        ff_perf_feed(state->native.session, record);
}

static void read_records(struct state *state)
{
    state->batch = ff_rings_take(&state->events.rings);
    if (!ff_profile_allocated(&state->native.recording->profile, !state->batch.failed))
        return;
    if (state->batch.overflowed)
        state->stall = state->batch.stall;
    meet_new_processes(state);
    if (!state->batch.len)
        return;
    ff_native_refresh(&state->native);
    for (size_t at = 0; at < state->batch.len;) {
        const struct ff_perf_record *record = (const void *)(state->batch.data + at);
        on_record(state, record);
        at += record->size;
    }
}

/* The clocks are read before the records, so that every sample up to their time is counted. */
static void read_clocks_and_records(struct state *state)
{
    struct ff_tasks *tasks = &state->native.tasks;
    int64_t now = ff_now(CLOCK_MONOTONIC), before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < tasks->all.count; i++) {
        struct ff_task *task = &tasks->all.items[i];
        struct ff_thread_clocks clocks;
        if (!task->gone && ff_task_read_clocks(task, &clocks))
            task->ran = clocks.ran;
    }
    int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
    state->next_clocks = now + FF_MAX(SOONEST_CLOCKS, cost * CLOCK_SHARE);
    read_records(state);
    if (state->native.recording->stopped)
        ask_for_losses(state);
    for (size_t i = 0; i < tasks->all.count; i++)
        check_clock(state, &tasks->all.items[i], tasks->all.items[i].ran, now);
}

static int64_t time_between_reads(const struct state *state, int64_t now)
{
    const struct ff_native *native = &state->native;
    int64_t wait = FF_MAX(SOONEST_READ, FF_MIN(PERIODS_IN_A_READ * native->period, LATEST_READ));
    bool thrifty = native->recording->options.interval && wait == LATEST_READ;
    int64_t quiet = now - state->last_news;
    if (thrifty)
        wait = FF_MIN(FF_MAX(wait, quiet / QUIET_SHARE), LATEST_QUIET_READ);
    /* A command that starts others mostly does so at once. */
    if (native->recording->launch)
        wait = FF_MIN(wait, FF_MAX(READ_IN_A_BURST, quiet / 2));
    int64_t allowed =
        thrifty ? ff_stacks_thrifty_delay(native->stacks) : ff_stacks_max_delay(native->stacks);
    /* However urgent samples are, most reads should find one. */
    wait = FF_MIN(wait, FF_MAX(allowed, native->period / 2));
    if (ff_short_copies_in_use(&state->copies))
        wait = FF_MIN(wait, FF_SHORT_COPY_DELAY);
    return now < state->burst_ends ? FF_MIN(wait, READ_IN_A_BURST) : wait;
}

/* Shows the time that the command's first thread lost while it shared its clocks. */
static void settle_root(struct state *state, int64_t now)
{
    struct ff_task *root = ff_task_find(&state->native.tasks, state->native.recording->pid);
    struct ff_thread_clocks clocks;
    state->root_set_apart = false;
    if (!root || root->gone || !ff_task_read_clocks(root, &clocks))
        return;
    read_records(state);
    if ((root = ff_task_find(&state->native.tasks, state->native.recording->pid)))
        check_clock(state, root, clocks.ran, now);
}

static bool poll_events(struct ff_recording *recording, int64_t *next, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    struct ff_native *native = &state->native;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (needs_clocks(state) && now >= state->next_clocks)
        read_clocks_and_records(state);
    else
        read_records(state);
    if (state->root_set_apart)
        settle_root(state, now);
    ff_short_copies_adjust(&state->copies, state->told_lost);
    bool off_cpu = ff_native_wants_off_cpu(native);
    ff_native_scan(native, off_cpu ? SCAN_FOR_BLOCKED : FF_SECOND);
    if (off_cpu && !state->batch.len)
        ff_native_refresh(native);
    *next = off_cpu ? ff_watch(native, NULL) : now + time_between_reads(state, now);
    int64_t next_stops = ff_stops_poll(&state->stops);
    *next = FF_MIN(*next, next_stops);
    return true;
}

static bool stop(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    if (needs_clocks(state))
        read_clocks_and_records(state);
    ff_perf_events_disable(&state->events);
    read_records(state);
    ask_for_losses(state);
    if (ff_native_wants_off_cpu(&state->native))
        ff_watch(&state->native, NULL);
    ff_stops_end(&state->stops);
    ff_account_advise(&state->accounts);
    return true;
}

static bool flush(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    if (!recording->stopped)
        read_records(state);
    ff_stops_flush(&state->stops);
    if (state->longest_stall && !state->native.longest_stall &&
        recording->counts.lost_in_stalls > recording->counts.samples / 100)
        ff_warn(recording->diag,
                "the recorder was stopped or starved for %jd ms or more, so samples came faster "
                "than they could be read, and are counted as lost",
                (intmax_t)(state->longest_stall / FF_MILLISECOND));
    state->longest_stall = 0;
    ff_native_flush(&state->native);
    return true;
}

static void renew(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_native_renew(&state->native);
    ff_map_free(&state->first_ids);
}

static void release(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_stops_end(&state->stops);
    ff_perf_events_close(&state->events);
    ff_native_release(&state->native);
    ff_map_free(&state->first_ids);
}

const struct ff_engine ff_perf_engine = {
    .name = "perf",
    .summary = "the kernel samples any program; every event, at the least cost",
    .state_size = sizeof(struct state),
    .fit = fit,
    .prepare = prepare,
    .start = start,
    .poll = poll_events,
    .stop = stop,
    .flush = flush,
    .renew = renew,
    .release = release,
};
