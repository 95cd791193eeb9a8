/* Fork and join. */
#ifndef FF_BASE_PARALLEL_H
#define FF_BASE_PARALLEL_H

#include <pthread.h>
#include <stdbool.h>

enum { FF_MAX_THREADS = 64, FF_CACHE_LINE = 128 };

/* `requested` if it is positive, otherwise the processors this process may use, up to 16. */
unsigned ff_thread_count(long requested);

/* Calls work(context, i) once for each i below `count` (at most FF_MAX_THREADS) and waits for all.
 * Where no thread can be started, the calls run one after another, so they must not wait for each
 * other. */
void ff_parallel(unsigned count, void (*work)(void *context, unsigned index), void *context);

/* Shares the numbers below `count` evenly among `threads` calls, which get those from `start` up to
 * `end`. */
struct ff_share {
    unsigned index;
    size_t start, end;
};
void ff_parallel_shares(unsigned threads, size_t count,
                        void (*work)(void *context, struct ff_share share), void *context);

/* Calls both and waits for them, with the second on another thread if `at_once`. */
void ff_do_both(void (*first)(void *context), void (*second)(void *context), void *context,
                bool at_once);

/* Adds up `count` things, pair by pair so that many take few rounds. Each call adds thing `from` to
 * thing `into`, and the sum ends in thing 0. */
void ff_parallel_sum(unsigned count, void (*add)(void *context, unsigned into, unsigned from),
                     void *context);

/* pthread_mutex_lock() for a lock that is held briefly: it tries for a while before it sleeps. */
void ff_lock_soon(pthread_mutex_t *lock);
/* Likewise pthread_cond_wait(), in a loop that counts its rounds from 0. */
void ff_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, unsigned round);

#endif
