/* How often a thread is sampled, for profiles whose weights are not times. */
#ifndef FF_ANALYSIS_INTERVAL_H
#define FF_ANALYSIS_INTERVAL_H

#include "profile/profile.h"

/* The median nanoseconds between one sample of a thread and its next; 0 if no thread has two. False
 * if memory ran out. */
bool ff_find_interval(const struct ff_profile *profile, ff_column_id column, uint64_t *interval);

#endif
