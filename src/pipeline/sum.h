/* Adding up profiles that were read apart. */
#ifndef FF_PIPELINE_SUM_H
#define FF_PIPELINE_SUM_H

#include "profile/merge.h"

/* Refuses two profiles whose primary columns have known units that differ, naming both. */
bool ff_check_units(const struct ff_profile *a, const struct ff_profile *b, struct ff_error *err);

/* Adds merger->from to merger->into: primary column to primary column, the others by name. Refuses
 * units that differ, and then leaves `into` as it was. */
bool ff_sum_add(struct ff_merger *merger, struct ff_error *err);
/* Puts the columns in an order that does not depend on the order of the inputs. */
void ff_sum_finish(struct ff_profile *sum);

#endif
