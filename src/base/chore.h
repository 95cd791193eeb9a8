/* One piece of clearing up that a thread of its own does while a command goes on. */
#ifndef FF_BASE_CHORE_H
#define FF_BASE_CHORE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Zeroed, it is free. */
struct ff_chore {
    atomic_bool taken;
    bool running;
    pthread_t thread;
};

/* Any thread may call it. If `chore` is NULL or taken, the work is done at once. */
static inline void ff_chore_give(struct ff_chore *chore, void *(*work)(void *argument),
                                 void *argument)
{
    if (chore && !atomic_exchange(&chore->taken, true) &&
        pthread_create(&chore->thread, NULL, work, argument) == 0)
        chore->running = true;
    else
        work(argument);
}

static inline void ff_chore_wait(struct ff_chore *chore)
{
    if (chore->running)
        pthread_join(chore->thread, NULL);
    chore->running = false;
}

#endif
