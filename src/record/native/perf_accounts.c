#include "record/native/perf_accounts.h"

#include "base/clock.h"

#define KERNEL_TIME "[kernel]"
/* The most time that one stop may stand for. */
#define MAX_STOP_POOL (40 * FF_MILLISECOND)

/* A period or two of unsampled time is normal, and gets no frame of its own. */
enum { MIN_PERIODS = 4, WARNING_PERCENT = 10 };
enum { MANY_SAMPLES = 32, DEVIATIONS = 2 };

static void show(struct ff_perf_accounts *accounts, const struct ff_task *task, bool in_kernel,
                 int64_t missing, int64_t time)
{
    struct ff_native *native = accounts->native;
    int64_t lost = FF_MIN(missing, accounts->lost);
    accounts->lost -= lost;
    accounts->unsampled += in_kernel ? 0 : missing - lost;
    ff_native_add_time(native, native->cpu,
                       ff_native_unseen(native, task, in_kernel ? KERNEL_TIME : FF_UNSAMPLED),
                       missing - lost, time);
}

/* Where only user space may be sampled, the time that no sample stands for was the kernel's. */
void ff_account_running(struct ff_perf_accounts *accounts, struct ff_task *task, int64_t ran,
                        int64_t slack, int64_t time)
{
    int64_t missing = ran - task->charged;
    if (missing < slack)
        return;
    task->charged = ran;
    show(accounts, task, !accounts->native->samples_kernel, missing, time);
}

/* Stops catch only some brief threads, each for less than a period. One that was caught stands for
 * those that were missed since the last. */
static void pool_for_stops(struct ff_perf_accounts *accounts, struct ff_task *task, int64_t more,
                           int64_t time)
{
    struct ff_native *native = accounts->native;
    int64_t pool = accounts->stop_leftovers += more;
    if (pool <= 0 || (!task->has_stopped_place && pool < MAX_STOP_POOL))
        return;
    if (pool < MAX_STOP_POOL)
        ff_native_add_periods(native, native->cpu, task->stopped_place, pool, pool, time);
    else
        show(accounts, task, false, pool, time);
    task->has_stopped_place = false;
    accounts->stop_leftovers = 0;
}

/* Threads that share their clocks get some of each other's samples. */
static bool is_chance(const struct ff_native *native, const struct ff_task *task, int64_t leftover)
{
    int64_t samples = task->charged / native->period, off = leftover / native->period;
    return task->shares_clocks && !task->stopped_since && samples >= MANY_SAMPLES &&
           off * off <= DEVIATIONS * DEVIATIONS * samples;
}

/* A thread's first sample comes after a whole period, so a brief one has none. What they all leave
 * is pooled and given to the one that fills the pool, which is fair to each name in the long run.
 */
void ff_account_exit(struct ff_perf_accounts *accounts, struct ff_task *task, int64_t on_one_cpu,
                     int64_t time)
{
    struct ff_native *native = accounts->native;
    task->counted_at_exit += on_one_cpu;
    if (!native->samples_kernel && !task->stopped_since)
        ff_account_running(accounts, task, task->counted_at_exit, 2 * native->period, time);
    int64_t leftover = task->counted_at_exit - task->charged;
    if (is_chance(native, task, leftover))
        leftover = 0;
    int64_t more = leftover - task->pooled;
    task->pooled = leftover;
    if (task->stopped_since) {
        pool_for_stops(accounts, task, more, time);
        return;
    }
    accounts->leftovers += more;
    if (accounts->leftovers < MIN_PERIODS * native->period)
        return;
    show(accounts, task, false, accounts->leftovers, time);
    accounts->leftovers = 0;
}

void ff_account_advise(const struct ff_perf_accounts *accounts)
{
    const struct ff_native *native = accounts->native;
    int64_t percent = accounts->unsampled / (native->total_time / 100 + 1);
    if (percent >= WARNING_PERCENT)
        ff_warn(native->recording->diag,
                "%d%% of the time has no stack and is shown as " FF_UNSAMPLED ", since threads or "
                "processes ended between samples or ran in very brief turns; raise -F, or record "
                "their cgroup with --cgroup",
                (int)percent);
}
