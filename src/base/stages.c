#include "base/stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/parallel.h"

struct job {
    const struct ff_stages *stages;
    atomic_bool stopped;

    pthread_mutex_t taking;
    size_t taken;
    bool exhausted;

    pthread_mutex_t finishing;
    size_t finished;
    /* By a part's number, so that only the lane whose turn has come is woken. */
    pthread_cond_t turns[FF_MAX_THREADS];
};

static bool take(struct job *job, unsigned lane, size_t *part)
{
    pthread_mutex_lock(&job->taking);
    bool taken = !job->exhausted && !job->stopped && job->stages->take(job->stages->context, lane);
    job->exhausted = !taken;
    *part = job->taken++;
    pthread_mutex_unlock(&job->taking);
    return taken;
}

static void finish_in_turn(struct job *job, unsigned lane, size_t part)
{
    pthread_mutex_lock(&job->finishing);
    while (job->finished < part)
        pthread_cond_wait(&job->turns[part % FF_MAX_THREADS], &job->finishing);
    if (!job->stopped && !job->stages->finish(job->stages->context, lane))
        job->stopped = true;
    job->finished++;
    pthread_mutex_unlock(&job->finishing);
    pthread_cond_broadcast(&job->turns[(part + 1) % FF_MAX_THREADS]);
}

static void run_lane(void *context, unsigned lane)
{
    struct job *job = context;
    for (size_t part; take(job, lane, &part);) {
        job->stages->work(job->stages->context, lane);
        finish_in_turn(job, lane, part);
    }
}

void ff_run_stages(const struct ff_stages *stages, unsigned lanes)
{
    struct job job = {.stages = stages,
                      .taking = PTHREAD_MUTEX_INITIALIZER,
                      .finishing = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < FF_MAX_THREADS; i++)
        job.turns[i] = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    ff_parallel(lanes, run_lane, &job);
}
