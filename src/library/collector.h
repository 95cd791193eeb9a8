/* Turns captured stacks into a profile. It is for one thread at a time. */
#ifndef FF_LIBRARY_COLLECTOR_H
#define FF_LIBRARY_COLLECTOR_H

#include "library/capture.h"
#include "stacks/stacks.h"

/* It must not move. */
struct ff_collector {
    struct ff_profile profile;
    struct ff_stacks *stacks;
    ff_column_id column;
    int64_t period;
    int64_t maps_read_at;
    int64_t maps_cost; /* the CPU time that reading them took */
    struct ff_buf maps;
    int64_t unexplained; /* CPU time that the program used, less that of the samples */
    uint64_t advised;    /* how many samples there were at the last copy */
};

/* Release it even after a failure. */
bool ff_collector_init(struct ff_collector *collector, const struct ff_stacks_options *naming,
                       int64_t period, unsigned wants, struct ff_error *err);
/* Empties the full slots. */
void ff_collector_drain(struct ff_collector *collector, struct ff_capture *capture);
/* Moves the samples so far into `profile`, which must be zeroed. */
bool ff_collector_take(struct ff_collector *collector, struct ff_profile *profile,
                       const struct ff_diag *diag, struct ff_error *err);
/* The same, but the collector keeps them too. */
bool ff_collector_copy(struct ff_collector *collector, struct ff_profile *profile,
                       const struct ff_diag *diag, struct ff_error *err);
void ff_collector_release(struct ff_collector *collector);

#endif
