#include "record/native/stops.h"

#include <unistd.h>

#include "base/clock.h"
#include "os/thread.h"
#include "record/native/interrupt.h"
#include "record/native/watch.h"

/* Beyond MAX_WATCHED threads, one with no perf sample for this long is left alone until its next.
 */
#define IDLE (2 * FF_SECOND)
#define HELD_UP (25 * FF_MILLISECOND)
#define SWITCH_TIME (30 * FF_MICROSECOND)
#define TIMER_DELAY (150 * FF_MICROSECOND)
enum {
    LET_GO_TRIES = 100,
    MAX_WATCHED = 32,
    /* The time between rounds is at least this multiple of a round's cost. */
    ROUND_SHARE = 5,
    /* Fewer periods than this without a stack are chance, and get no frame of their own. */
    MIN_UNSAMPLED_PERIODS = 8,
};

static int64_t period_of(const struct ff_stops *stops)
{
    const struct ff_native *native = stops->native;
    return native->recording->options.frequency ? native->period
                                                : FF_SECOND / FF_DEFAULT_STOP_HERTZ;
}

static pid_t child_of(const struct ff_stops *stops)
{
    const struct ff_recording *recording = stops->native->recording;
    return recording->launch ? recording->launch->pid : 0;
}

void ff_stops_let_go(struct ff_stops *stops)
{
    for (size_t i = stops->held.count; i-- > 0;)
        if (ff_interrupt_let_go(stops->held.items[i], child_of(stops)))
            stops->held.items[i] = stops->held.items[--stops->held.count];
}

void ff_stops_end(struct ff_stops *stops)
{
    for (int tries = 0; ff_stops_let_go(stops), stops->held.count && tries < LET_GO_TRIES; tries++)
        nanosleep(&(struct timespec){0, FF_MILLISECOND}, NULL);
    free(stops->held.items);
    stops->held = (ff_pids){0};
}

static void let_go_of_gone(struct ff_stops *stops, pid_t pid, pid_t tid)
{
    ff_profile_allocated(&stops->native->recording->profile,
                         FF_PUSH(stops->held, tid) && FF_PUSH(stops->held, pid));
    /* Reap traced threads first: an exec waits for that, and our next attach would wait for the
     * exec. */
    ff_stops_let_go(stops);
}

static void explain_denial(struct ff_stops *stops, const struct ff_task *task)
{
    struct ff_proc_status status;
    if (stops->warned || !ff_proc_status(task->tid, &status) || !status.tracer ||
        status.tracer == gettid())
        return;
    stops->warned = true;
    ff_warn(stops->native->recording->diag,
            "thread %d cannot be sampled%s while process %d, perhaps a debugger, traces it",
            task->tid, task->stopped_since ? " exactly" : "", status.tracer);
}

void ff_stops_sleep_until(struct ff_stops *stops, int64_t time)
{
    stops->due = time;
    stops->slept_at = ff_now(CLOCK_THREAD_CPUTIME_ID);
}

/* A thread that is ready to run but has no CPU stands mostly at the end of a system call: one that
 * has woken, or has let another thread in. It spends no CPU time there. So a stop in a call counts
 * only if the thread was running, or if we took its CPU at the moment that we had chosen. */
static bool was_on_cpu(const struct ff_stops *stops, const struct ff_thread_clocks *before,
                       const struct ff_snapshot *snapshot, int64_t started)
{
    if (!snapshot->in_call || snapshot->clocks.slices == before->slices)
        return true;
    int64_t waited = snapshot->clocks.queued - before->queued;
    int64_t own = snapshot->own_time - stops->slept_at;
    return llabs(waited - own) < SWITCH_TIME && started - own - stops->due < TIMER_DELAY;
}

/* A thread whose stack did not fit, as OpenBLAS's do not, gets a longer copy from then on. Not all
 * do, since a copy runs on into any memory that follows the stack. */
static void fit_copy(const struct ff_native *native, struct ff_task *task, size_t asked,
                     size_t copied)
{
    enum { GROWTH = 4 };
    if (task->running_place.outgrew_copy && copied == asked &&
        !native->recording->options.stack_size)
        task->stop_copy = FF_MIN(GROWTH * asked, FF_DEEP_STACK_SIZE);
}

/* `charged` is how far the thread's clock has been accounted for. */
static enum ff_interruption sample(struct ff_stops *stops, struct ff_task *task, int64_t elapsed,
                                   int64_t charged, const struct ff_thread_clocks *before)
{
    struct ff_native *native = stops->native;
    size_t copy = FF_MAX(native->stack_size, task->stop_copy);
    struct ff_snapshot snapshot = {.stacks = native->stacks,
                                   .stack = {.bytes = native->stack, .size = copy}};
    /* On the target's CPU, we would otherwise get our turn mostly at its system calls. */
    if (!stops->is_prompt)
        ff_wake_promptly();
    stops->is_prompt = true;
    int64_t started = ff_now(CLOCK_MONOTONIC);
    enum ff_interruption result = ff_interrupt(task, child_of(stops), &snapshot);
    if (result == FF_INTERRUPT_GONE)
        let_go_of_gone(stops, task->pid, task->tid);
    if (result == FF_INTERRUPT_DENIED)
        explain_denial(stops, task);
    if (result != FF_INTERRUPT_TAKEN)
        return result;
    bool counts = was_on_cpu(stops, before, &snapshot, started);
    int64_t now = ff_now(CLOCK_MONOTONIC), owed = snapshot.clocks.ran - charged;
    int64_t weight = counts ? FF_MIN(ff_watch_weight(period_of(stops), elapsed, owed), owed) : 0;
    task->charged += weight;
    task->stops_charged += weight;
    native->charged += weight;
    task->running_place = ff_native_locate(native, task, &snapshot.stack);
    task->has_running_place = true;
    fit_copy(native, task, copy, snapshot.stack.size);
    if (weight > 0) {
        task->stopped_place = task->running_place;
        task->has_stopped_place = true;
    }
    ff_native_add_periods(native, native->cpu, task->running_place, weight, period_of(stops), now);
    return result;
}

void ff_stops_sample(struct ff_stops *stops, struct ff_task *task, int64_t elapsed)
{
    sample(stops, task, elapsed, task->charged, &task->clocks);
}

static void begin_at(struct ff_stops *stops, struct ff_task *task, int64_t time, int64_t ran)
{
    task->stopped_since = task->last_sampled = time;
    task->stops_charged = ran;
    if (!stops->next_round)
        stops->last_round = stops->next_round = ff_now(CLOCK_MONOTONIC);
}

static void begin(struct ff_stops *stops, struct ff_task *task)
{
    struct ff_thread_clocks clocks;
    if (!task->gone && !task->cannot_stop && ff_task_read_clocks(task, &clocks))
        begin_at(stops, task, ff_now(CLOCK_MONOTONIC), clocks.ran);
}

void ff_stops_note_birth(struct ff_stops *stops, struct ff_task *thread, int64_t time)
{
    struct ff_native *native = stops->native;
    /* An older thread has had perf samples while we were held up, which must not be dropped. */
    if (ff_native_wants_on_cpu(native) && ff_now(CLOCK_MONOTONIC) - time < HELD_UP &&
        ff_stacks_needs_stops(native->stacks, thread->pid))
        begin_at(stops, thread, time, 0);
}

struct newcomer {
    struct ff_native *native;
    struct ff_program program;
};

static bool warm_up(void *context)
{
    struct newcomer *newcomer = context;
    ff_native_warm_up(newcomer->native, &newcomer->program);
    return true;
}

void ff_stops_note_exec(struct ff_stops *stops, pid_t pid)
{
    struct ff_native *native = stops->native;
    if (!native->recording->launch || native->recording->stopped ||
        ff_recording_other_event(native->recording, "cpu"))
        return;
    struct newcomer newcomer = {.native = native};
    if (ff_program_path_of_process(&newcomer.program, pid) &&
        ff_program_is_python(&newcomer.program) && !ff_native_is_warm(native, &newcomer.program) &&
        ff_interrupt_for(pid, child_of(stops), warm_up, &newcomer) == FF_INTERRUPT_GONE)
        let_go_of_gone(stops, pid, pid);
    ff_program_free(&newcomer.program);
}

static void charge_missed(struct ff_stops *stops, struct ff_task *task)
{
    struct ff_native *native = stops->native;
    struct ff_thread_clocks clocks;
    int64_t missed =
        !task->gone && ff_task_read_clocks(task, &clocks) ? clocks.ran - task->stops_charged : 0;
    if (missed < MIN_UNSAMPLED_PERIODS * period_of(stops))
        return;
    task->charged += missed;
    task->stops_charged += missed;
    ff_native_add_periods(native, native->cpu, ff_native_unseen(native, task, FF_UNSAMPLED), missed,
                          period_of(stops), ff_now(CLOCK_MONOTONIC));
}

int64_t ff_stops_weigh(struct ff_stops *stops, struct ff_task *task, int64_t time)
{
    struct ff_native *native = stops->native;
    if (!ff_stacks_needs_stops(native->stacks, task->pid)) {
        task->stopped_since = 0;
        return native->period;
    }
    if (!task->stopped_since)
        begin(stops, task);
    task->last_sampled = time;
    if (task->stopped_since && time >= task->stopped_since)
        return 0;
    /* Thin the rest to the rate of the stops, so that all of a process's samples weigh alike. */
    task->thinned += native->period;
    int64_t weight = 2 * task->thinned > period_of(stops) ? period_of(stops) : 0;
    task->thinned -= weight;
    return weight;
}

/* False once the thread is left to the perf engine again. */
static bool look(struct ff_stops *stops, struct ff_task *task, int64_t now, int64_t elapsed)
{
    uint64_t sp, pc;
    struct ff_thread_clocks clocks;
    bool needs_stops = ff_stacks_needs_stops(stops->native->stacks, task->pid);
    if (needs_stops && ff_task_where(task, &sp, &pc) == FF_TASK_RUNNABLE &&
        ff_task_read_clocks(task, &clocks))
        task->cannot_stop = sample(stops, task, FF_MIN(elapsed, now - task->stopped_since),
                                   task->stops_charged, &clocks) == FF_INTERRUPT_DENIED;
    if (needs_stops && !task->cannot_stop &&
        (stops->watched <= MAX_WATCHED || now - task->last_sampled < IDLE))
        return true;
    if (needs_stops)
        charge_missed(stops, task);
    task->stopped_since = 0;
    stops->watched--;
    return false;
}

/* A perf sample would come too late for the start of a process, or for the one request that wakes
 * a worker. So idle threads are watched too, while there are few. */
static void watch_more(struct ff_stops *stops)
{
    struct ff_native *native = stops->native;
    struct ff_task *first = native->tasks.all.items, *end = first + native->tasks.all.count;
    stops->watched = 0;
    for (const struct ff_task *task = first; task < end; task++)
        stops->watched += task->stopped_since && !task->gone;
    if (native->recording->options.all || !ff_native_wants_on_cpu(native))
        return;
    for (struct ff_task *task = first; task < end && stops->watched < MAX_WATCHED; task++) {
        if (task->stopped_since || task->gone || !ff_stacks_needs_stops(native->stacks, task->pid))
            continue;
        begin(stops, task);
        stops->watched += task->stopped_since != 0;
    }
}

static void run_round_if_due(struct ff_stops *stops)
{
    struct ff_native *native = stops->native;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (!stops->next_round || now < stops->next_round)
        return;
    int64_t cpu_before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    bool any = false, held_up = now - stops->next_round > HELD_UP;
    for (size_t i = 0; i < native->tasks.all.count; i++) {
        struct ff_task *task = &native->tasks.all.items[i];
        if (!task->stopped_since || task->gone)
            continue;
        /* One stop cannot stand for a long gap, as when symbols were loaded. Starting again leaves
         * the gap to the perf samples that were taken in it. */
        if (held_up)
            begin(stops, task);
        any |= held_up || look(stops, task, now, now - stops->last_round);
    }
    ff_stops_let_go(stops);
    /* One round can be slow because it loaded symbols, so the cheaper of two counts. */
    int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    int64_t interval = FF_MAX(period_of(stops), ROUND_SHARE * FF_MIN(cost, stops->last_cost));
    stops->last_cost = cost;
    stops->last_round = now;
    stops->next_round = any || stops->held.count ? now + ff_watch_vary(native, interval) : 0;
}

int64_t ff_stops_poll(struct ff_stops *stops)
{
    if (stops->held.count && !stops->next_round)
        ff_stops_let_go(stops);
    if (stops->next_round || stops->native->expects_stops)
        watch_more(stops);
    run_round_if_due(stops);
    if (!stops->next_round)
        return INT64_MAX;
    ff_stops_sleep_until(stops, stops->next_round);
    return stops->next_round;
}

void ff_stops_flush(struct ff_stops *stops)
{
    struct ff_tasks *tasks = &stops->native->tasks;
    for (size_t i = 0; i < tasks->all.count; i++)
        if (tasks->all.items[i].stopped_since)
            charge_missed(stops, &tasks->all.items[i]);
}
