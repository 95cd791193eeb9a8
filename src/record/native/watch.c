#include "record/native/watch.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/process.h"

#define QUEUED "[waiting for CPU]"
/* A thread that has not run for this long is trusted to be blocked until its clocks move. */
#define DORMANT (100 * FF_MILLISECOND)
/* Over all threads, dormant ones are looked at and logged at most this often. */
#define DORMANT_LOOK (50 * FF_MICROSECOND)
#define DORMANT_LOG FF_MILLISECOND
/* A thread may block just after an exec, a dlopen or a compilation that the stack set has yet to
 * hear of. So a wait that lasts this long is located a second time, and is not logged before. */
#define SECOND_LOOK (10 * FF_MILLISECOND)
#define CLOCK_LAG (50 * FF_MILLISECOND)
/* A look that is this much overdue cannot stand for the time since the one before. */
#define STALL (200 * FF_MILLISECOND)
enum {
    SLACK_PERIODS = 4,
    /* Checking an idle thread is delayed by at most this fraction of the time it has been idle. */
    STILL_SHARE = 16,
    /* The pause between rounds is at least this multiple of a round's duration. */
    REST = 4,
};

int64_t ff_watch_weight(int64_t period, int64_t elapsed, int64_t owed)
{
    int64_t slack = SLACK_PERIODS * period;
    int64_t weight = FF_MAX(owed - slack, FF_MIN(elapsed, owed + slack));
    return FF_MAX(0, FF_MIN(weight, 2 * elapsed + slack));
}

static ff_node_id add_frame(struct ff_native *native, ff_node_id parent, struct ff_span name,
                            enum ff_kind kind)
{
    struct ff_profile *profile = &native->recording->profile;
    ff_str module = kind == FF_KIND_KERNEL ? ff_intern_text(profile, "[kernel.kallsyms]") : 0;
    struct ff_frame frame = {.name = ff_intern(profile, name), .module = module, .kind = kind};
    return ff_child(profile, parent, ff_intern_frame(profile, frame));
}

/* Leaves in `text` the kernel functions that the thread waits in, one a line, innermost first. Root
 * gets them all, as "[<0>] name+0x12/0x34", and others the innermost. */
static void read_kernel_stack(struct ff_native *native, const struct ff_task *task,
                              struct ff_buf *text)
{
    if (!native->no_kernel_stacks) {
        if (ff_read_small_file(text, "/proc/%d/task/%d/stack", task->pid, task->tid))
            return;
        native->no_kernel_stacks = errno == EACCES;
    }
    ff_read_small_file(text, "/proc/%d/task/%d/wchan", task->pid, task->tid);
}

static ff_node_id add_kernel_frames(struct ff_native *native, ff_node_id node, struct ff_span text)
{
    while ((text = ff_span_trim_end(text)).len) {
        struct ff_span line = ff_span_from(text, ff_span_last_index(text, '\n') + 1);
        text.len -= line.len;
        ff_span_eat(&line, "[<0>] ");
        struct ff_span name = ff_span_split(&line, '+');
        if (name.len && !ff_is_digit(name.ptr[0]))
            node = add_frame(native, node, name, FF_KIND_KERNEL);
    }
    return node;
}

static void log_blocked(struct ff_native *native, struct ff_task *task)
{
    if (task->has_blocked_place)
        ff_native_add_time(native, native->offcpu, task->blocked_place, task->blocked_unlogged,
                           task->looked);
    task->blocked_unlogged = 0;
}

static void log_queued(struct ff_native *native, struct ff_task *task)
{
    struct ff_stacks_place place = task->running_place;
    if (task->has_running_place)
        place.node = add_frame(native, place.node, FF_SPAN(QUEUED), FF_KIND_SYNTHETIC);
    else
        place = ff_native_unseen(native, ff_native_task(native, task->pid, task->tid), QUEUED);
    /* The scheduler reports a wait only once it is over. What `blocked_owed` then lacks has been
     * added as blocked time already, or lies before the recording. */
    int64_t excess =
        FF_MIN(FF_MAX(-task->blocked_owed - SLACK_PERIODS * native->period, 0), task->queued_owed);
    task->blocked_owed += excess;
    ff_native_add_time(native, native->offcpu, place, task->queued_owed - excess, task->looked);
    task->queued_owed = 0;
}

/* Leaves no place if the thread ran while it was being read. */
static void locate_with(struct ff_native *native, struct ff_task *task, struct ff_raw_stack stack,
                        size_t size)
{
    stack.bytes = native->stack;
    if (stack.sp)
        stack.size = ff_process_read(task->tid, stack.sp, native->stack, size);
    stack.captured = stack.size && ff_stacks_capture(native->stacks, task->pid, task->tid);
    struct ff_buf kernel = {0};
    read_kernel_stack(native, task, &kernel);
    struct ff_thread_clocks after;
    /* A zombie has no stack of either kind. */
    if (ff_task_read_clocks(task, &after) && after.slices == task->clocks.slices &&
        (stack.size || (!native->recording->pid && kernel.len > 1))) {
        task->blocked_place = ff_native_locate(native, task, &stack);
        task->blocked_place.node =
            add_kernel_frames(native, task->blocked_place.node, ff_buf_view(&kernel));
        task->has_blocked_place = true;
    }
    ff_buf_free(&kernel);
}

/* A blocked thread can be read again, so a deep stack need not be cut. JDK 11, for one, waits for a
 * socket under a buffer of 64 KB. */
static void locate_blocked(struct ff_native *native, struct ff_task *task, uint64_t sp, uint64_t pc)
{
    struct ff_raw_stack stack = {.pid = task->pid, .tid = task->tid, .pc = pc, .sp = sp};
    locate_with(native, task, stack, native->stack_size);
    if (task->has_blocked_place && task->blocked_place.outgrew_copy &&
        !native->recording->options.stack_size)
        locate_with(native, task, stack, FF_DEEP_STACK_SIZE);
}

void ff_watch_forget(struct ff_native *native, struct ff_task *task)
{
    log_blocked(native, task);
    ff_task_mark_gone(task);
}

/* After a thread could not be read. */
static void explain(struct ff_native *native, const struct ff_task *task)
{
    bool denied = errno == EACCES || errno == EPERM;
    struct ff_proc_status status;
    /* The files of a thread that is exiting are root's. */
    if (native->warned_of_threads || !(denied || errno == EMFILE) ||
        (denied && (!ff_proc_status(task->tid, &status) || status.uid == geteuid())))
        return;
    native->warned_of_threads = true;
    ff_warn(native->recording->diag, "thread %d, and perhaps others, cannot be read: %s", task->tid,
            denied ? "it runs as another user; record as root"
                   : "too many open files; raise `ulimit -Hn`");
}

static void add_lost_time(struct ff_native *native, struct ff_task *task, ff_column_id column,
                          int64_t weight)
{
    struct ff_record_counts *counts = &native->recording->counts;
    uint64_t samples = counts->samples;
    ff_native_add_time(
        native, column,
        ff_native_unseen(native, ff_native_task(native, task->pid, task->tid), FF_UNSAMPLED),
        weight, task->looked);
    counts->lost += counts->samples - samples;
    counts->lost_in_stalls += counts->samples - samples;
    counts->samples = samples;
}

/* The thread ran while the recorder did not, so nothing is known of where it was. */
static void write_off(struct ff_native *native, struct ff_task *task, int64_t elapsed, int64_t ran)
{
    int64_t on_cpu = !native->tracked && ff_native_wants_on_cpu(native)
                         ? FF_MIN(ran, task->clocks.ran - task->charged)
                         : 0;
    int64_t blocked = ff_native_wants_off_cpu(native) ? FF_MIN(task->blocked_owed, elapsed) : 0;
    if (on_cpu >= native->period) {
        add_lost_time(native, task, native->cpu, on_cpu);
        task->charged += on_cpu;
        native->charged += on_cpu;
    }
    if (blocked >= native->period) {
        add_lost_time(native, task, native->offcpu, blocked);
        task->blocked_owed -= blocked;
    }
    if (FF_MAX(on_cpu, blocked) >= native->period)
        native->longest_stall = FF_MAX(native->longest_stall, elapsed);
    task->has_running_place = false;
}

/* The time since the last look that lies within the recording. Loading symbols before its start,
 * and the last round after its end, take long on a busy machine. */
static int64_t time_within(const struct ff_native *native, int64_t from, int64_t to)
{
    to = native->stop_time ? FF_MIN(to, native->stop_time) : to;
    return FF_MAX(to - FF_MAX(from, native->start_time), 0);
}

static void look(struct ff_native *native, struct ff_task *task, ff_on_runnable *on_runnable)
{
    struct ff_thread_clocks before = task->clocks, clocks;
    if (!ff_task_read_clocks(task, &clocks)) {
        if (errno == EMFILE)
            explain(native, task);
        else
            ff_watch_forget(native, task);
        return;
    }
    int64_t now = ff_now(CLOCK_MONOTONIC), elapsed = time_within(native, task->looked, now);
    bool moved = clocks.ran != before.ran || clocks.slices != before.slices;
    bool stalled = moved && elapsed > STALL + 2 * FF_MAX(native->interval, native->period) +
                                          (int64_t)native->tasks.all.count * DORMANT_LOOK;
    if (moved || clocks.slices < 0) {
        log_blocked(native, task);
        task->has_blocked_place = false;
        task->still_since = now;
    }
    /* A thread that calls exec brings its own clocks to the first thread's id. */
    if (clocks.ran < before.ran || clocks.ran - before.ran > now - task->looked + CLOCK_LAG) {
        before = clocks;
        task->charged = clocks.ran;
    }
    task->clocks = clocks;
    task->looked = now;
    task->queued_owed += clocks.queued - before.queued;
    task->blocked_owed += elapsed - (clocks.ran - before.ran) - (clocks.queued - before.queued);
    if (stalled) {
        write_off(native, task, elapsed, clocks.ran - before.ran);
        elapsed = native->period;
    }

    bool off_cpu = ff_native_wants_off_cpu(native), dormant = now - task->still_since > DORMANT;
    uint64_t sp = 0, pc = 0;
    enum ff_task_state state =
        dormant && ((task->has_blocked_place && task->place_is_sure) || !off_cpu)
            ? FF_TASK_BLOCKED
            : ff_task_where(task, &sp, &pc);
    if (state == FF_TASK_UNKNOWN)
        explain(native, task);
    if (state == FF_TASK_RUNNABLE && on_runnable)
        on_runnable(native, task, elapsed);
    if (off_cpu && task->queued_owed >= native->period)
        log_queued(native, task);
    if (!off_cpu || state != FF_TASK_BLOCKED)
        return;
    task->has_running_place = false;
    if (!task->has_blocked_place ||
        (!task->place_is_sure && now - task->still_since >= SECOND_LOOK)) {
        task->place_is_sure = task->has_blocked_place || dormant;
        locate_blocked(native, task, sp, pc);
    }
    if (!task->has_blocked_place)
        return;
    int64_t weight = ff_watch_weight(native->period, elapsed, task->blocked_owed);
    task->blocked_owed -= weight;
    task->blocked_unlogged += weight;
    int64_t enough = FF_MIN((int64_t)native->tasks.all.count * DORMANT_LOG, FF_SECOND);
    if (task->place_is_sure && (!dormant || task->blocked_unlogged >= enough))
        log_blocked(native, task);
}

int64_t ff_watch(struct ff_native *native, ff_on_runnable *on_runnable)
{
    ff_native_note_time(native);
    int64_t start = ff_now(CLOCK_MONOTONIC), cpu_before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    int64_t longest = (int64_t)native->tasks.all.count * DORMANT_LOOK;
    for (size_t i = 0; i < native->tasks.all.count; i++) {
        struct ff_task *task = &native->tasks.all.items[i];
        int64_t put_off = FF_MIN((task->looked - task->still_since) / STILL_SHARE, longest);
        if (!task->gone && (start - task->looked >= put_off || native->recording->stopped))
            look(native, task, on_runnable);
    }
    /* One round can be slow because it loaded symbols, so it does not predict the next round's
     * cost. */
    int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    int64_t interval = FF_MAX(native->period, (REST + 1) * FF_MIN(cost, native->last_cost));
    native->last_cost = cost;
    native->interval = interval;
    return start + ff_watch_vary(native, interval);
}

int64_t ff_watch_vary(struct ff_native *native, int64_t interval)
{
    uint64_t jitter = (ff_hash_pair(native->rounds++, 0) >> 16) % ((uint64_t)interval | 1);
    return interval / 2 + (int64_t)jitter;
}

void ff_watch_flush(struct ff_native *native)
{
    for (size_t i = 0; i < native->tasks.all.count; i++)
        log_blocked(native, &native->tasks.all.items[i]);
}
