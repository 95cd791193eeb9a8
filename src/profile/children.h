/* The tree seen from the top: each node's children, among the nodes that have weight. */
#ifndef FF_PROFILE_CHILDREN_H
#define FF_PROFILE_CHILDREN_H

#include "profile/profile.h"

#define FF_ALL_COLUMNS FF_NONE

/* Each node's weight in `column`, its callees' included. With FF_ALL_COLUMNS it is the number of
 * rows instead, so that every stack counts, even one that weighs nothing. The caller frees the
 * array; NULL if memory ran out. */
double *ff_node_sizes(const struct ff_profile *profile, ff_column_id column);

/* Lists linked in no particular order and ended by 0. */
struct ff_children {
    ff_node_id *first, *next;
};

/* Links the nodes whose size is above 0. False if memory ran out. */
bool ff_children_link(struct ff_children *children, const struct ff_profile *profile,
                      const double *sizes);
void ff_children_free(struct ff_children *children);

#endif
