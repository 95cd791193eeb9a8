/* The public functions that profile this process, and the thread that does the collecting. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "filters/transform/transform.h"
#include "library/call.h"
#include "library/collector.h"
#include "library/sampler.h"
#include "library/timers.h"
#include "os/thread.h"
#include "pipeline/events.h"

/* Older headers lack these. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE 2
#endif

#define ROUND (20 * FF_MILLISECOND)
enum { DEFAULT_HERTZ = 99, MAX_HERTZ = 10000, SCAN_SHARE = 100 };

struct flamefold_sampler {
    pid_t owner;
    struct ff_arena strings;
    struct ff_capture *capture;

    pthread_mutex_t control; /* held throughout each start and stop */
    pthread_t thread;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t stopping;
    bool running;
    bool signal_taken; /* by the program, since the last start */
    struct ff_timers timers;
    struct ff_collector collector;
    int64_t process_time; /* on the process's CPU clock, when last settled */
    int64_t next_scan;
};

static const struct ff_option options_table[] = {
    {"frequency|freq", 'F', FF_OPTION_COUNT, offsetof(struct ff_sampler_options, hertz), "HZ",
     NULL},
    {"duration", 'd', FF_OPTION_DURATION, offsetof(struct ff_sampler_options, duration), "TIME",
     NULL},
};

const struct ff_option_group ff_sampler_option_group = {"Sampling", options_table,
                                                        FF_COUNT(options_table)};

static const char *keep(struct flamefold_sampler *sampler, const char *text)
{
    return text ? ff_arena_copy(&sampler->strings, ff_span_of(text)) : NULL;
}

struct flamefold_sampler *ff_sampler_new(struct ff_call *call, long hertz, unsigned wants)
{
    if (hertz > MAX_HERTZ) {
        ff_fail_usage(&call->err, "-F takes at most %d", MAX_HERTZ);
        return NULL;
    }
    struct flamefold_sampler *sampler = malloc(sizeof *sampler);
    if (!sampler) {
        ff_fail_memory(&call->err);
        return NULL;
    }
    *sampler = (struct flamefold_sampler){.owner = getpid(),
                                          .capture = calloc(1, sizeof *sampler->capture),
                                          .control = PTHREAD_MUTEX_INITIALIZER,
                                          .lock = PTHREAD_MUTEX_INITIALIZER};
    ff_init_monotonic_condition(&sampler->stopping);
    sampler->timers = (struct ff_timers){.capture = sampler->capture,
                                         .period = FF_SECOND / (hertz ? hertz : DEFAULT_HERTZ)};
    const struct ff_read_options *read = &call->settings.read;
    struct ff_stacks_options naming = {.symbols = read->symbols,
                                       .pid = read->pid,
                                       .tid = read->tid,
                                       .addrs = read->addrs,
                                       .srcline = read->srcline,
                                       .offsets = read->text.offsets,
                                       .live = true,
                                       .threads = 1};
    naming.symbols.symfs = keep(sampler, read->symbols.symfs);
    naming.symbols.kallsyms = keep(sampler, read->symbols.kallsyms);
    naming.symbols.build_id_dir = keep(sampler, read->symbols.build_id_dir);
    ff_strings *directories = &naming.symbols.debug_dirs;
    directories->items = ff_arena_alloc(&sampler->strings, directories->count * sizeof(char *));
    for (size_t i = 0; directories->items && i < directories->count; i++)
        directories->items[i] = keep(sampler, read->symbols.debug_dirs.items[i]);
    naming.symbols.lines = wants & FF_WANT_LINES;
    if (((sampler->capture && directories->items) || ff_fail_memory(&call->err)) &&
        ff_collector_init(&sampler->collector, &naming, sampler->timers.period, wants, &call->err))
        return sampler;
    flamefold_sampler_free(sampler);
    return NULL;
}

struct flamefold_sampler *flamefold_sampler_new(const struct flamefold_options *options,
                                                struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_sampler_options own = {0};
    bool ok = ff_call_begin(&call, options,
                            &(struct ff_option_binding){&ff_sampler_option_group, &own}) &&
              (!own.duration || ff_fail_usage(&call.err, "-d is only for LD_PRELOAD") ||
               ff_way_out(&call.err, "call flamefold_sampler_stop()"));
    struct flamefold_sampler *sampler =
        ok ? ff_sampler_new(&call, own.hertz, ff_call_wants(&call)) : NULL;
    ff_call_end(&call, sampler != NULL, error);
    return sampler;
}

static bool is_ours(const struct flamefold_sampler *sampler, struct ff_error *err)
{
    if (!sampler)
        return ff_fail_usage(err, "the sampler is NULL");
    return sampler->owner == getpid() ||
           ff_fail_usage(err, "the sampler belongs to the parent process") ||
           ff_way_out(err, "make a new one after fork()");
}

/* Brings the profile up to now. */
static void settle(struct flamefold_sampler *sampler)
{
    ff_collector_drain(&sampler->collector, sampler->capture);
    int64_t used = ff_now(CLOCK_PROCESS_CPUTIME_ID);
    sampler->collector.unexplained += used - sampler->process_time;
    sampler->process_time = used;
    ff_timeline_include(&sampler->collector.profile.timeline, ff_now(CLOCK_REALTIME));
}

/* After pthread_exit() in main(), the process ends with its last thread, which must not be ours. */
static bool is_last_thread(const struct flamefold_sampler *sampler, size_t own_threads)
{
    struct ff_proc_status status;
    ff_pids threads = {0};
    bool last = ff_proc_status(sampler->owner, &status) && status.state == 'Z' &&
                ff_proc_threads(sampler->owner, &threads) && threads.count == 1 + own_threads;
    free(threads.items);
    return last;
}

static void collect(struct flamefold_sampler *sampler, size_t own_threads)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t own_time = 0, last_cost = 0;
    for (unsigned round = 1; sampler->running; round++) {
        int64_t wake = ff_now(CLOCK_MONOTONIC) + ROUND;
        pthread_cond_timedwait(&sampler->stopping, &sampler->lock,
                               &(struct timespec){wake / FF_SECOND, wake % FF_SECOND});
        int64_t before = ff_now(CLOCK_THREAD_CPUTIME_ID);
        enum ff_signal_state signal = sampler->running ? ff_capture_keep_signal() : FF_SIGNAL_KEPT;
        /* The kernel stops a timer whose signal was once ignored, so they are all made anew. */
        if (signal != FF_SIGNAL_KEPT) {
            ff_timers_release(&sampler->timers);
            sampler->next_scan = 0;
            sampler->signal_taken |= signal == FF_SIGNAL_TAKEN;
        }
        if (sampler->running && signal != FF_SIGNAL_TAKEN && wake >= sampler->next_scan) {
            ff_timers_update(&sampler->timers, gettid());
            /* One slow scan must not hide new threads for long, so the cheaper of two counts. */
            int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
            sampler->next_scan = wake + FF_MIN(cost, last_cost) * SCAN_SHARE;
            last_cost = cost;
        }
        ff_collector_drain(&sampler->collector, sampler->capture);
        int64_t after = ff_now(CLOCK_THREAD_CPUTIME_ID);
        sampler->collector.unexplained -= after - own_time;
        own_time = after;
        if (round % 16 == 0 && is_last_thread(sampler, own_threads))
            break;
    }
    pthread_mutex_unlock(&sampler->lock);
}

/* A program that believes it has one thread may close, or dup2() onto, any descriptor at any time.
 * So the files that we read are opened in a table of our own, which starts empty. */
static void *collect_apart(void *sampler)
{
    syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    collect(sampler, 2);
    return NULL;
}

/* If ours are the last threads, the exit handlers run on this one, which has the program's files.
 */
static void *oversee(void *sampler)
{
    pthread_setname_np(pthread_self(), "flamefold");
    pthread_t collector;
    if (pthread_create(&collector, NULL, collect_apart, sampler) == 0)
        pthread_join(collector, NULL);
    else
        collect(sampler, 1);
    return NULL;
}

bool ff_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                           struct ff_error *err)
{
    return ff_start_background_thread(thread, run, argument) ||
           ff_fail_errno(err, "cannot start a thread");
}

static bool discard(struct flamefold_sampler *sampler, struct ff_error *err)
{
    struct ff_profile old = {0};
    bool ok = ff_collector_take(&sampler->collector, &old, NULL, err) || old.failure;
    ff_profile_free(&old);
    return ok;
}

static bool start(struct flamefold_sampler *sampler, bool afresh, struct ff_error *err)
{
    if (sampler->running)
        return ff_fail_usage(err, "the sampler is running already");
    if (!ff_capture_open(sampler->capture, err))
        return false;
    sampler->process_time = ff_now(CLOCK_PROCESS_CPUTIME_ID);
    sampler->next_scan = 0;
    sampler->signal_taken = false;
    sampler->running =
        (!afresh || discard(sampler, err)) &&
        (ff_timers_update(&sampler->timers, 0) ||
         ff_fail_errno(err, "cannot set a timer on each thread in /proc/self/task")) &&
        ff_start_quiet_thread(&sampler->thread, oversee, sampler, err);
    if (sampler->running) {
        settle(sampler);
    } else {
        ff_timers_release(&sampler->timers);
        ff_capture_close();
    }
    return sampler->running;
}

static bool lock_and_start(struct flamefold_sampler *sampler, bool afresh, struct ff_error *err)
{
    if (!is_ours(sampler, err))
        return false;
    pthread_mutex_lock(&sampler->control);
    pthread_mutex_lock(&sampler->lock);
    bool ok = start(sampler, afresh, err);
    pthread_mutex_unlock(&sampler->lock);
    pthread_mutex_unlock(&sampler->control);
    return ok;
}

bool ff_sampler_start_afresh(struct flamefold_sampler *sampler, struct ff_error *err)
{
    return lock_and_start(sampler, true, err);
}

int flamefold_sampler_start(struct flamefold_sampler *sampler, struct flamefold_error *error)
{
    struct ff_call call;
    bool ok = ff_call_begin(&call, NULL, NULL) && lock_and_start(sampler, false, &call.err);
    return ff_call_end(&call, ok, error) ? 0 : -1;
}

static void stop(struct flamefold_sampler *sampler)
{
    pthread_mutex_lock(&sampler->control);
    pthread_mutex_lock(&sampler->lock);
    bool was_running = sampler->running;
    if (was_running) {
        sampler->running = false;
        ff_timers_release(&sampler->timers);
        ff_capture_close();
        int64_t before = ff_now(CLOCK_THREAD_CPUTIME_ID);
        settle(sampler);
        sampler->collector.unexplained -= ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
        pthread_cond_signal(&sampler->stopping);
    }
    pthread_mutex_unlock(&sampler->lock);
    /* Exit handlers run on our thread if it was the last. */
    if (was_running && !pthread_equal(sampler->thread, pthread_self()))
        pthread_join(sampler->thread, NULL);
    pthread_mutex_unlock(&sampler->control);
}

int flamefold_sampler_stop(struct flamefold_sampler *sampler, struct flamefold_error *error)
{
    struct ff_call call;
    bool ok = ff_call_begin(&call, NULL, NULL) && is_ours(sampler, &call.err);
    if (ok)
        stop(sampler);
    return ff_call_end(&call, ok, error) ? 0 : -1;
}

static bool hand_over(struct flamefold_sampler *sampler, struct ff_call *call,
                      struct ff_profile *profile, bool copy)
{
    if (!is_ours(sampler, &call->err))
        return false;
    pthread_mutex_lock(&sampler->lock);
    if (sampler->running)
        settle(sampler);
    bool ok = (copy ? ff_collector_copy : ff_collector_take)(&sampler->collector, profile,
                                                             &call->diag, &call->err);
    if (ok && !copy && sampler->running)
        ff_timeline_include(&sampler->collector.profile.timeline, profile->timeline.end);
    bool signal_taken = sampler->signal_taken;
    pthread_mutex_unlock(&sampler->lock);
    if (signal_taken)
        ff_warn(&call->diag, "sampling stopped early: " FF_CAPTURE_SIGNAL_TAKEN);
    return ok && ff_choose_event(profile, &call->settings.read, &call->err) &&
           ff_transform(profile, &call->settings.filter, &call->diag, &call->err);
}

bool ff_sampler_take(struct flamefold_sampler *sampler, struct ff_call *call,
                     struct ff_profile *profile)
{
    return hand_over(sampler, call, profile, false);
}

bool ff_sampler_copy(struct flamefold_sampler *sampler, struct ff_call *call,
                     struct ff_profile *profile)
{
    return hand_over(sampler, call, profile, true);
}

struct flamefold_profile *flamefold_sampler_dump(struct flamefold_sampler *sampler,
                                                 const struct flamefold_options *options,
                                                 struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0};
    bool ok = ff_call_begin(&call, options, NULL) && ff_sampler_take(sampler, &call, &made);
    return ff_call_yield(&call, ok, &made, error);
}

void flamefold_sampler_free(struct flamefold_sampler *sampler)
{
    /* In a forked child, the parent's thread may have been half-way through a change. */
    if (!sampler || sampler->owner != getpid())
        return;
    stop(sampler);
    ff_collector_release(&sampler->collector);
    ff_arena_free(&sampler->strings);
    free(sampler->capture);
    free(sampler);
}
