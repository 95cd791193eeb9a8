/* The threads being recorded, and what /proc says of each. */
#ifndef FF_RECORD_NATIVE_THREADS_H
#define FF_RECORD_NATIVE_THREADS_H

#include <sys/types.h>

#include "stacks/stacks.h"

/* The scheduler's totals, in nanoseconds. Those of a running thread lag by up to a tick. */
struct ff_thread_clocks {
    int64_t ran, queued;
    int64_t slices; /* times it was given a CPU; -1 where the kernel does not say */
};

/* Times are on CLOCK_MONOTONIC. */
struct ff_task {
    pid_t pid, tid;
    bool named;     /* the stack set knows its name */
    bool described; /* for a first thread: the stack set knows the process's mappings */
    bool gone;
    unsigned seen;           /* in which scan it was last found, or known to be alive */
    int clocks_fd, where_fd; /* or -1 */

    /* CPU time up to `charged` is in the profile, or was used before the recording. */
    int64_t charged, ran;
    bool counts_from_birth; /* so does `counted_at_exit`, which the perf clock reports */
    bool may_count_twice;   /* it may have two such clocks on a CPU */
    int64_t counted_at_exit, pooled;
    bool has_running_place;
    struct ff_stacks_place running_place; /* its last sample on a CPU since it last blocked */

    /* Kept by shared_clocks.c. */
    pid_t starter; /* the thread that started it, or 0 */
    uint32_t exits_of_started;
    bool shares_clocks; /* or did; then its samples follow its CPU time only on average */
    int apart_fd;       /* or -1 */

    /* Kept by stops.c, for the perf engine. */
    int64_t stopped_since; /* when stops took the place of its CPU samples, or 0 */
    int64_t last_sampled;
    size_t stop_copy;      /* bytes of stack to copy at a stop, or 0 for the usual number */
    int64_t stops_charged; /* as `charged`, but counted afresh from `stopped_since` */
    int64_t thinned;       /* the time of dropped samples that a later one will stand for */
    bool cannot_stop;
    bool has_stopped_place;
    struct ff_stacks_place stopped_place; /* where the last stop found that it had run to */

    /* Kept by watch.c. */
    struct ff_thread_clocks clocks;
    int64_t looked, still_since;
    int64_t blocked_owed, queued_owed, blocked_unlogged;
    bool has_blocked_place, place_is_sure;
    struct ff_stacks_place blocked_place;

    /* For a first thread, where no records tell of changes. */
    int64_t described_at;
    ino_t program;
};

/* A thread of which nothing is known, with no files open. */
static inline struct ff_task ff_task_of(pid_t pid, pid_t tid)
{
    return (struct ff_task){
        .pid = pid, .tid = tid, .clocks_fd = -1, .where_fd = -1, .apart_fd = -1};
}

/* Zeroed, it is empty. Adding or sweeping moves the items. */
struct ff_tasks {
    FF_ARRAY(struct ff_task) all;
    struct ff_map index;
    unsigned scan;
};

/* NULL if it is not there. */
struct ff_task *ff_task_find(const struct ff_tasks *tasks, pid_t tid);
/* Replaces an earlier thread with that id. NULL if memory ran out. */
struct ff_task *ff_task_add(struct ff_tasks *tasks, pid_t pid, pid_t tid);
void ff_task_mark_gone(struct ff_task *task);
/* Starts a new scan, and forgets the threads that have been gone since before the last one. */
bool ff_tasks_sweep(struct ff_tasks *tasks);
void ff_tasks_free(struct ff_tasks *tasks);

/* False, with errno set, if the thread cannot be read. */
bool ff_task_read_clocks(struct ff_task *task, struct ff_thread_clocks *clocks);

enum ff_task_state { FF_TASK_UNKNOWN, FF_TASK_RUNNABLE, FF_TASK_BLOCKED };

/* Does not disturb the thread. Sets `sp` and `pc` if it is blocked. */
enum ff_task_state ff_task_where(struct ff_task *task, uint64_t *sp, uint64_t *pc);

/* The CPU time of a whole process and of the children it has reaped; -1 if it is gone. */
int64_t ff_process_cpu_time(pid_t pid);

#endif
