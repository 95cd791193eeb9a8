/* Orders that depend on content alone, and so not on thread timing. */
#ifndef FF_PROFILE_ORDER_H
#define FF_PROFILE_ORDER_H

#include "profile/profile.h"

/* By name, then module, file, line, symbol, kind and location. */
int ff_frame_compare(const struct ff_profile *profile, ff_frame_id a, ff_frame_id b);
int ff_labels_compare(const struct ff_profile *profile, ff_labels_id a, ff_labels_id b);

/* The order of ff_sorted_rows(). It walks up both stacks, so it suits a few rows only. */
int ff_row_compare(const struct ff_profile *profile, ff_row_id a, ff_row_id b);
/* Every row, sorted by stack, labels and column. Stacks are compared from the root, with
 * ff_frame_compare(). The caller frees the array; NULL if memory ran out. */
ff_row_id *ff_sorted_rows(const struct ff_profile *profile);

/* For samples of one time and row. */
static inline int ff_sample_size_compare(const struct ff_sample *a, const struct ff_sample *b)
{
    return a->weight != b->weight ? FF_ORDER(a->weight, b->weight) : FF_ORDER(a->count, b->count);
}

/* The place of each of the ids 0 to count - 1 in `sorted`, which may be NULL. The caller frees
 * it; NULL if memory ran out. */
uint32_t *ff_places_in(const uint32_t *sorted, size_t count);

#endif
