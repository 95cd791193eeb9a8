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

void ff_lock_soon(pthread_mutex_t *lock)
{
    enum { MAX_TRIES = 200 };
    for (int i = 0; i < MAX_TRIES; i++)
        if (pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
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

void ff_parallel(unsigned count, void (*work)(void *context, unsigned index), void *context)
{
    struct task tasks[FF_MAX_THREADS];
    for (unsigned i = 0; i < count; i++) {
        tasks[i] = (struct task){.work = work, .context = context, .index = i};
        tasks[i].started = i > 0 && pthread_create(&tasks[i].thread, NULL, run, &tasks[i]) == 0;
    }
    for (unsigned i = 0; i < count; i++) {
        if (tasks[i].started)
            pthread_join(tasks[i].thread, NULL);
        else
            work(context, i);
    }
}
