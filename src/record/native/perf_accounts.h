/* CPU time that the perf engine's samples do not stand for. */
#ifndef FF_RECORD_NATIVE_PERF_ACCOUNTS_H
#define FF_RECORD_NATIVE_PERF_ACCOUNTS_H

#include "record/native/native.h"

/* Set `native`, and zero the rest. */
struct ff_perf_accounts {
    struct ff_native *native;
    int64_t lost;      /* the part of the threads' missing time that lost samples explain */
    int64_t leftovers; /* what ended threads ran after their last samples, and is not yet shown */
    int64_t stop_leftovers; /* the same, for threads that are sampled by stops */
    int64_t unsampled;      /* shown so, since the start */
};

/* The thread's clock has reached `ran`. Up to `slack` is just the way to its next samples. */
void ff_account_running(struct ff_perf_accounts *accounts, struct ff_task *task, int64_t ran,
                        int64_t slack, int64_t time);
/* A thread that exits reports its time on each CPU. */
void ff_account_exit(struct ff_perf_accounts *accounts, struct ff_task *task, int64_t on_one_cpu,
                     int64_t time);
/* Warns if much of the recording has no stack for this reason. */
void ff_account_advise(const struct ff_perf_accounts *accounts);

#endif
