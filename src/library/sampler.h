/* The sampler's insides that LD_PRELOAD and Java share with the public functions. */
#ifndef FF_LIBRARY_SAMPLER_H
#define FF_LIBRARY_SAMPLER_H

#include <pthread.h>

#include "library/call.h"

struct ff_sampler_options {
    long hertz;
    int64_t duration;
};

extern const struct ff_option_group ff_sampler_option_group;

/* Both report through the call, and take their other options from it. */
struct flamefold_sampler *ff_sampler_new(struct ff_call *call, long hertz, unsigned wants);
bool ff_sampler_take(struct flamefold_sampler *sampler, struct ff_call *call,
                     struct ff_profile *profile);
/* Like ff_sampler_take(), but the sampler keeps its samples. */
bool ff_sampler_copy(struct flamefold_sampler *sampler, struct ff_call *call,
                     struct ff_profile *profile);
/* Starts sampling, and discards the earlier samples. */
bool ff_sampler_start_afresh(struct flamefold_sampler *sampler, struct ff_error *err);

/* Starts a thread that none of the program's signals are delivered to. */
bool ff_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                           struct ff_error *err);

#endif
