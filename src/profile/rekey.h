/* Moving samples between rows: what every transform ends with. */
#ifndef FF_PROFILE_REKEY_H
#define FF_PROFILE_REKEY_H

#include "profile/profile.h"

/* Lets `edit` change each row, or drop it by returning false, then adds up rows that have become
 * alike and brings the column totals and the log into line. `edit` may add strings, frames, nodes
 * and labels. Where it changes a weight, the row's logged samples are scaled to match. */
void ff_profile_edit_rows(struct ff_profile *profile,
                          bool (*edit)(void *context, struct ff_row *row), void *context);
/* Moves the samples of each node to `moved[node]`; FF_NONE drops them. */
void ff_profile_move_nodes(struct ff_profile *profile, const ff_node_id *moved);
/* Puts the frame that `root_of` gives for each row's labels above its stack. */
void ff_profile_add_roots(struct ff_profile *profile,
                          ff_frame_id (*root_of)(void *context, ff_labels_id labels),
                          void *context);
/* Moves each column i to `places[i]`. `primary` stays the number it was. */
void ff_profile_order_columns(struct ff_profile *profile, const ff_column_id *places);
/* Where the input first has a column: the offset of a block, then the order within that block. */
struct ff_column_arrival {
    uint64_t offset;
    size_t order;
};
/* Gives columns that several threads have added an order that does not depend on timing: by
 * `arrivals`, one for each column, then by name and unit. `primary` stays the number it was; the
 * result is the new place of the column that it named. */
ff_column_id ff_profile_sort_columns(struct ff_profile *profile,
                                     const struct ff_column_arrival *arrivals);
/* Drops every column but one. */
void ff_profile_keep_column(struct ff_profile *profile, ff_column_id column);
/* Drops the logged samples outside [from, to) and sums the rows again. */
void ff_profile_keep_time(struct ff_profile *profile, int64_t from, int64_t to);

#endif
