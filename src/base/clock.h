/* Times, in nanoseconds. */
#ifndef FF_BASE_CLOCK_H
#define FF_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define FF_MICROSECOND INT64_C(1000)
#define FF_MILLISECOND INT64_C(1000000)
#define FF_SECOND INT64_C(1000000000)

/* 0 if the clock cannot be read. */
static inline int64_t ff_now(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * FF_SECOND + now.tv_nsec : 0;
}

#endif
