#include "base/parallel.h"

#include <sched.h>

#include "base/span.h"

unsigned ff_thread_count(long requested)
{
    if (requested > 0)
        return (unsigned)FF_MIN(requested, FF_MAX_THREADS);
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 16;
    return (unsigned)FF_MIN(count, 16);
}

/* Waking a processor that has gone to sleep takes as long as this many yields, above all in a
 * virtual machine. A yield costs nothing to threads that are waiting for a processor. */
enum { MAX_YIELDS = 100 };

void ff_lock_soon(pthread_mutex_t *lock)
{
    enum { MAX_SPINS = 100 };
    for (int i = 0; i < MAX_SPINS + MAX_YIELDS; i++) {
        if (pthread_mutex_trylock(lock) == 0)
            return;
        if (i >= MAX_SPINS)
            sched_yield();
    }
    pthread_mutex_lock(lock);
}

void ff_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, unsigned round)
{
    if (round >= MAX_YIELDS) {
        pthread_cond_wait(condition, lock);
        return;
    }
    pthread_mutex_unlock(lock);
    sched_yield();
    ff_lock_soon(lock);
}

struct task {
    void (*work)(void *context, unsigned index);
    void *context;
    pthread_t thread;
    unsigned index;
    bool started;
};

static void *run(void *argument)
{
    struct task *task = argument;
    task->work(task->context, task->index);
    return NULL;
}

static void join(pthread_t thread)
{
    for (int i = 0; i < MAX_YIELDS; i++) {
        if (pthread_tryjoin_np(thread, NULL) == 0)
            return;
        sched_yield();
    }
    pthread_join(thread, NULL);
}

void ff_parallel(unsigned count, void (*work)(void *context, unsigned index), void *context)
{
    struct task tasks[FF_MAX_THREADS];
    for (unsigned i = 0; i < count; i++) {
        tasks[i] = (struct task){.work = work, .context = context, .index = i};
        tasks[i].started = i > 0 && pthread_create(&tasks[i].thread, NULL, run, &tasks[i]) == 0;
    }
    for (unsigned i = 0; i < count; i++) {
        if (tasks[i].started)
            join(tasks[i].thread);
        else
            work(context, i);
    }
}

struct sharing {
    void (*work)(void *context, struct ff_share share);
    void *context;
    size_t count, threads;
};

static void do_share(void *context, unsigned index)
{
    const struct sharing *s = context;
    s->work(s->context, (struct ff_share){index, s->count * index / s->threads,
                                          s->count * (index + 1) / s->threads});
}

void ff_parallel_shares(unsigned threads, size_t count,
                        void (*work)(void *context, struct ff_share share), void *context)
{
    ff_parallel(threads, do_share, &(struct sharing){work, context, count, threads});
}

struct pair {
    void (*jobs[2])(void *context);
    void *context;
};

static void do_one(void *context, unsigned index)
{
    const struct pair *pair = context;
    pair->jobs[index](pair->context);
}

void ff_do_both(void (*first)(void *context), void (*second)(void *context), void *context,
                bool at_once)
{
    if (at_once) {
        ff_parallel(2, do_one, &(struct pair){{first, second}, context});
    } else {
        first(context);
        second(context);
    }
}

struct round {
    void (*add)(void *context, unsigned into, unsigned from);
    void *context;
    unsigned distance;
};

static void add_pair(void *context, unsigned index)
{
    const struct round *round = context;
    unsigned into = 2 * round->distance * index;
    round->add(round->context, into, into + round->distance);
}

void ff_parallel_sum(unsigned count, void (*add)(void *context, unsigned into, unsigned from),
                     void *context)
{
    for (unsigned distance = 1; distance < count; distance *= 2)
        ff_parallel((count + distance - 1) / (2 * distance), add_pair,
                    &(struct round){add, context, distance});
}
