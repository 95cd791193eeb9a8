#ifndef FF_OS_THREAD_H
#define FF_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with every signal blocked, so that signals keep going to the threads that expect
 * them. False with errno set on failure. */
bool ff_start_background_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Asks that the calling thread run as soon as it wakes, ahead of one that is running on its CPU.
 * It gets no more CPU time for that. Before Linux 6.12 this does nothing. */
void ff_wake_promptly(void);

/* Makes a condition whose pthread_cond_timedwait() goes by CLOCK_MONOTONIC. */
void ff_init_monotonic_condition(pthread_cond_t *condition);

#endif
