/* A thread's tables of samples and allocations. */
#ifndef FF_READ_FIREFOX_SAMPLES_H
#define FF_READ_FIREFOX_SAMPLES_H

#include "filters/read/firefox/stacks.h"

/* What a profile's "meta" says of its samples. Times are in nanoseconds. */
struct ff_firefox_sampling {
    int64_t start, interval;
    int64_t cpu_scale;  /* what threadCPUDelta counts in; 0 if that is no time */
    ff_str event, unit; /* in our own files */
    bool counted;       /* likewise */
    bool timed;
    uint64_t negative; /* samples left out for their weight */
};

struct ff_firefox_thread {
    struct ff_firefox_context *context;
    struct ff_firefox_sampling *sampling;
    struct ff_firefox_stacks *stacks;
    ff_labels_id labels;
};

/* Adds the table at `place`, which may be NULL. `allocations` names its event if it is such a
 * table, and is NULL for the samples. */
void ff_firefox_add_samples(const struct ff_firefox_thread *thread, const char *place,
                            const char *allocations);

#endif
