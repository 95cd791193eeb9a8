/* Which stacks are time off the CPU. */
#ifndef FF_ANALYSIS_WAITING_H
#define FF_ANALYSIS_WAITING_H

#include "profile/profile.h"

enum ff_waits {
    FF_WAITS_NEVER,
    FF_WAITS_ALWAYS,    /* off-CPU time, or time spent waiting for locks */
    FF_WAITS_SOMETIMES, /* wall time, or CPU and off-CPU time side by side */
};

enum ff_waits ff_column_waits(const struct ff_profile *profile, ff_column_id column);

/* For each node, whether a sample of `column` that ends there was off the CPU. Wall profiles do not
 * record that, so there the name of the leaf decides. The caller frees it; NULL if memory ran out.
 */
bool *ff_waiting_nodes(const struct ff_profile *profile, ff_column_id column);

#endif
