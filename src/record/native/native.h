/* What the perf and ptrace engines share: the stack set that unwinds and names stacks, the threads,
 * and the events that are measured in time. */
#ifndef FF_RECORD_NATIVE_NATIVE_H
#define FF_RECORD_NATIVE_NATIVE_H

#include "os/proc.h"
#include "perf/session.h"
#include "profile/kind.h"
#include "record/native/threads.h"
#include "record/perf_maps/perf_maps.h"
#include "record/program.h"

/* Without --stack-size: the copy that a sample takes, and how far a live stack is read beyond it.
 */
enum { FF_DEFAULT_STACK_SIZE = 64 << 10, FF_DEEP_STACK_SIZE = 1 << 20 };

struct ff_native {
    struct ff_recording *recording;
    struct ff_stacks *stacks;
    struct ff_perf_session *session; /* for the perf engine's records */
    struct ff_runtimes runtimes;
    struct ff_tasks tasks;
    struct ff_buf cgroup; /* its directory, or empty */

    int64_t period;                 /* nanoseconds between samples */
    ff_column_id cpu, wall, offcpu; /* or FF_NONE */
    bool tracked;                   /* perf records tell of mappings and names as they change */
    bool samples_kernel;
    bool expects_stops; /* the target is a Python, whose time is sampled by stopping it */
    struct ff_map warm; /* by a hash of the path: the interpreters whose symbols are loaded */
    int64_t next_scan;
    int64_t start_time, stop_time; /* on CLOCK_MONOTONIC; 0 until ff_native_note_time() sets them */
    int64_t
        charged; /* by the ptrace engine, as ff_process_cpu_time() of the target would count it */
    int64_t total_time; /* added since the start, over all chunks */

    /* Kept by watch.c. */
    char *stack; /* has room for FF_DEEP_STACK_SIZE bytes, even if `stack_size` is less */
    size_t stack_size;
    int64_t last_cost, interval;
    int64_t longest_stall;
    uint64_t rounds;
    bool no_kernel_stacks, warned_of_threads;

    struct ff_buf text; /* scratch */
};

/* Makes the stack set and prepares the runtimes. `hertz` is the rate to use without -F. */
bool ff_native_prepare(struct ff_native *native, struct ff_recording *recording, long hertz,
                       struct ff_error *err);
/* The last part of that. `program` is the target's, or zeroed; or one that a command starts. */
void ff_native_warm_up(struct ff_native *native, struct ff_program *program);
/* Whether that has been done for the program, or for another process of the same file. */
bool ff_native_is_warm(const struct ff_native *native, const struct ff_program *program);
/* Learns the processes and threads that are there at the start. */
void ff_native_start(struct ff_native *native);
/* These two serve the engine functions of the same names. */
void ff_native_renew(struct ff_native *native);
void ff_native_release(struct ff_native *native);
/* The end of an engine's flush(). */
void ff_native_flush(struct ff_native *native);

/* The processes of the target, as they are now. False if memory ran out. */
bool ff_native_processes(struct ff_native *native, ff_pids *found);
/* Finds new threads and drops old ones, if `interval` has passed and it has not been too costly. */
void ff_native_scan(struct ff_native *native, int64_t interval);
/* Notes when the recording started or stopped. Call it before any work that may take long. */
void ff_native_note_time(struct ff_native *native);
/* Call it before locating each batch of stacks. */
void ff_native_refresh(struct ff_native *native);

/* Adds a thread whose CPU time and off-CPU time count from its birth at `time`. */
struct ff_task *ff_native_add_task(struct ff_native *native, pid_t pid, pid_t tid, int64_t time);
/* Adds a thread whose birth was not seen: its time counts from now. */
struct ff_task *ff_native_add_found(struct ff_native *native, pid_t pid, pid_t tid);
/* Finds or adds a thread, and makes sure that the stack set knows it and its process. NULL if
 * memory ran out. A thread that is there already is not moved, nor are the others. */
struct ff_task *ff_native_task(struct ff_native *native, pid_t pid, pid_t tid);
/* Locates a stack of `task`, first learning what the stack set lacks. */
struct ff_stacks_place ff_native_locate(struct ff_native *native, struct ff_task *task,
                                        const struct ff_raw_stack *stack);
/* A frame that stands for time without a stack, directly under the thread. */
struct ff_stacks_place ff_native_unseen(struct ff_native *native, const struct ff_task *task,
                                        const char *name);

void ff_native_count(struct ff_native *native, struct ff_stacks_place place, uint32_t count);
/* Adds time to `column`, which is `cpu` or `offcpu`, and to `wall`, where they are recorded. */
void ff_native_add_time(struct ff_native *native, ff_column_id column, struct ff_stacks_place place,
                        int64_t weight, int64_t time);
/* The same, for a sample that was taken at another rate than the engine's. */
void ff_native_add_periods(struct ff_native *native, ff_column_id column,
                           struct ff_stacks_place place, int64_t weight, int64_t period,
                           int64_t time);

static inline bool ff_native_wants_off_cpu(const struct ff_native *native)
{
    return native->wall != FF_NONE || native->offcpu != FF_NONE;
}

static inline bool ff_native_wants_on_cpu(const struct ff_native *native)
{
    return native->wall != FF_NONE || native->cpu != FF_NONE;
}

#endif
