/* The tree seen from the top: each node's weight and children. */
#ifndef FF_PROFILE_CHILDREN_H
#define FF_PROFILE_CHILDREN_H

#include "profile/profile.h"

#define FF_ALL_COLUMNS FF_NONE

/* Each node's weight in `column`, its callees' included. With FF_ALL_COLUMNS it is the number of
 * rows instead, so that every stack counts, even one that weighs nothing. The caller frees the
 * array; NULL if memory ran out. */
double *ff_node_sizes(const struct ff_profile *profile, ff_column_id column);

/* By node: the next child of its parent, or 0. The lists start at `first_child`, are in no
 * particular order, and include unused nodes. The caller frees the array; NULL if memory ran out.
 */
ff_node_id *ff_next_siblings(const struct ff_profile *profile);

#endif
