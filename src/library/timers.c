#include "library/timers.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

/* musl has this name, and glibc only since 2.41. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* As pthread_getcpuclockid() makes it, which needs a pthread_t that we do not have. */
static clockid_t cpu_clock_of(pid_t tid)
{
    enum { PER_THREAD_SCHEDULER_TIME = 6 };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD_SCHEDULER_TIME);
}

static struct timespec as_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / FF_SECOND, nanoseconds % FF_SECOND};
}

static bool start_timer(struct ff_timers *timers, struct ff_timer *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = FF_CAPTURE_SIGNAL,
                             .sigev_value.sival_ptr = timers->capture};
    event.sigev_notify_thread_id = timer->tid;
    if (timer_create(cpu_clock_of(timer->tid), &event, &timer->id) != 0)
        return false;
    /* With a first tick at a random point, a thread that runs for less than a period counts too. */
    uint64_t phase = ff_hash_pair((uint64_t)ff_now(CLOCK_MONOTONIC), timers->made++) >> 16;
    struct itimerspec times = {as_timespec(timers->period),
                               as_timespec(1 + (int64_t)phase % timers->period)};
    timer_settime(timer->id, 0, &times, NULL);
    return true;
}

/* Both a pid_t and a timer start with the thread's id. */
static int compare_threads(const void *a, const void *b)
{
    return FF_ORDER(*(const pid_t *)a, *(const pid_t *)b);
}

static bool lists(const void *items, size_t count, size_t size, pid_t tid)
{
    return count && bsearch(&tid, items, count, size, compare_threads);
}

bool ff_timers_update(struct ff_timers *timers, pid_t except)
{
    ff_pids *threads = &timers->threads;
    threads->count = 0;
    if (!ff_proc_threads(getpid(), threads) || !threads->count ||
        !FF_RESERVE(timers->all, timers->all.count + threads->count))
        return false;
    qsort(threads->items, threads->count, sizeof *threads->items, compare_threads);
    size_t kept = 0;
    for (size_t i = 0; i < timers->all.count; i++) {
        if (lists(threads->items, threads->count, sizeof *threads->items, timers->all.items[i].tid))
            timers->all.items[kept++] = timers->all.items[i];
        else
            timer_delete(timers->all.items[i].id);
    }
    timers->all.count = kept;
    int failure = 0;
    for (size_t i = 0; i < threads->count; i++) {
        struct ff_timer timer = {.tid = threads->items[i]};
        if (timer.tid == except || lists(timers->all.items, kept, sizeof timer, timer.tid))
            continue;
        if (start_timer(timers, &timer))
            timers->all.items[timers->all.count++] = timer;
        else if (errno != EINVAL) /* which says that the thread has just ended */
            failure = errno;
    }
    if (timers->all.count > kept)
        qsort(timers->all.items, timers->all.count, sizeof *timers->all.items, compare_threads);
    errno = failure;
    return !failure;
}

void ff_timers_release(struct ff_timers *timers)
{
    for (size_t i = 0; i < timers->all.count; i++)
        timer_delete(timers->all.items[i].id);
    free(timers->all.items);
    free(timers->threads.items);
    *timers = (struct ff_timers){.capture = timers->capture, .period = timers->period};
}
