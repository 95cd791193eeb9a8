/* A timer on the CPU clock of each thread of this process. One timer for the whole process would
 * favour the main thread on kernels before 6.4. */
#ifndef FF_LIBRARY_TIMERS_H
#define FF_LIBRARY_TIMERS_H

#include <time.h>

#include "library/capture.h"
#include "os/proc.h"

struct ff_timer {
    pid_t tid;
    timer_t id;
};

/* Start with only the first two set. */
struct ff_timers {
    struct ff_capture *capture;
    int64_t period;
    FF_ARRAY(struct ff_timer) all; /* sorted by thread */
    ff_pids threads;
    uint64_t made;
};

/* Gives a timer to each thread that lacks one, but for `except`, and takes those of threads that
 * have ended. False, with errno set, if a living thread could not get one. */
bool ff_timers_update(struct ff_timers *timers, pid_t except);
void ff_timers_release(struct ff_timers *timers);

#endif
