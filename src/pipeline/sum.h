/* Adding up profiles that were read apart. */
#ifndef FF_PIPELINE_SUM_H
#define FF_PIPELINE_SUM_H

#include "pipeline/settings.h"
#include "profile/merge.h"

/* Applies --prefix-source and --normalize to one input. */
void ff_sum_prepare(struct ff_profile *input, struct ff_span name,
                    const struct ff_merge_options *options);

/* Refuses two profiles whose primary columns have known units that differ, naming both. */
bool ff_check_units(const struct ff_profile *a, const struct ff_profile *b, struct ff_error *err);

/* "cpu" and "cpu-clock" mean the same, as do "cycles:u" and "cycles:ppp". No name is like any. */
bool ff_events_are_alike(struct ff_span a, struct ff_span b);

/* Adds merger->from to merger->into: primary column to primary column, the others by name. Refuses
 * units that differ, and then leaves `into` as it was. */
bool ff_sum_add(struct ff_merger *merger, struct ff_error *err);
/* Names the sum after its inputs, as in "12 files", and puts the columns in an order that does not
 * depend on theirs. */
void ff_sum_finish(struct ff_profile *sum, size_t inputs, const char *noun);

#endif
