/* Fork and join. */
#ifndef FF_BASE_PARALLEL_H
#define FF_BASE_PARALLEL_H

#include <pthread.h>

enum { FF_MAX_THREADS = 64, FF_CACHE_LINE = 128 };

/* `requested` if it is positive, otherwise the processors this process may use, up to 16. */
unsigned ff_thread_count(long requested);

/* Calls work(context, i) once for each i below `count` (at most FF_MAX_THREADS) and waits for all.
 * Where no thread can be started, the calls run one after another, so they must not wait for each
 * other. */
void ff_parallel(unsigned count, void (*work)(void *context, unsigned index), void *context);

/* pthread_mutex_lock() for a lock that is held briefly: it tries for a while before it sleeps. */
void ff_lock_soon(pthread_mutex_t *lock);

#endif
