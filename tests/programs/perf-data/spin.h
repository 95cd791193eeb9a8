#ifndef SPIN_H
#define SPIN_H

#include <time.h>

/* A function that keeps its frame and its name, whatever the optimiser thinks. */
#define KEPT __attribute__((noinline, used))
#define NOT_A_TAIL_CALL() __asm__ volatile("")

static inline long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Burns CPU time in its caller, so that a loaded machine takes as many samples as an idle one. */
static inline __attribute__((always_inline)) void spin(long milliseconds)
{
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (volatile int i = 0; i < 500000; i = i + 1)
            continue;
}

#endif
