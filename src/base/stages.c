#include "base/stages.h"

#include <stddef.h>

#include "base/parallel.h"

/* Part n is in lane n % lanes. */
struct job {
    const struct ff_stages *stages;
    unsigned lanes;

    pthread_mutex_t taking;
    size_t taken;
    bool exhausted;

    pthread_mutex_t lock;
    pthread_cond_t freed; /* only the thread that is taking waits for it */
    size_t finished;
    bool finishing, stopped;
    bool ready[FF_LANES_FOR_A_THREAD * FF_MAX_THREADS];
};

/* False once the work has been stopped. */
static bool wait_for_lane(struct job *job)
{
    ff_lock_soon(&job->lock);
    for (unsigned round = 0; !job->stopped && job->taken - job->finished == job->lanes; round++)
        ff_wait_briefly(&job->freed, &job->lock, round);
    bool going = !job->stopped;
    pthread_mutex_unlock(&job->lock);
    return going;
}

static bool take(struct job *job, unsigned *lane)
{
    ff_lock_soon(&job->taking);
    *lane = (unsigned)(job->taken % job->lanes);
    bool taken =
        !job->exhausted && wait_for_lane(job) && job->stages->take(job->stages->context, *lane);
    job->exhausted = !taken;
    job->taken += taken;
    pthread_mutex_unlock(&job->taking);
    return taken;
}

/* One thread finishes all that is ready, so that none waits for its turn. */
static void finish_ready(struct job *job)
{
    job->finishing = true;
    for (unsigned lane;
         !job->stopped && job->ready[lane = (unsigned)(job->finished % job->lanes)];) {
        pthread_mutex_unlock(&job->lock);
        bool going = job->stages->finish(job->stages->context, lane);
        ff_lock_soon(&job->lock);
        job->stopped = !going;
        job->ready[lane] = false;
        job->finished++;
        pthread_cond_signal(&job->freed);
    }
    job->finishing = false;
}

static void run(void *context, unsigned thread)
{
    (void)thread;
    struct job *job = context;
    for (unsigned lane; take(job, &lane);) {
        job->stages->work(job->stages->context, lane);
        ff_lock_soon(&job->lock);
        job->ready[lane] = true;
        if (!job->finishing)
            finish_ready(job);
        pthread_mutex_unlock(&job->lock);
    }
}

void ff_run_stages(const struct ff_stages *stages, unsigned threads)
{
    struct job job = {.stages = stages,
                      .lanes = ff_lanes_for(threads),
                      .taking = PTHREAD_MUTEX_INITIALIZER,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .freed = PTHREAD_COND_INITIALIZER};
    ff_parallel(threads, run, &job);
}
