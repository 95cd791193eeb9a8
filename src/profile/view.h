/* The tree as a flame graph shows it: frames of one name under one caller are one node, whatever
 * their module, line or kind. A view depends on the profile's content alone, not on its ids. */
#ifndef FF_PROFILE_VIEW_H
#define FF_PROFILE_VIEW_H

#include "profile/stems.h"

/* In preorder, siblings sorted bytewise by name. Index 0 is the root. The children of node i are
 * `for (c = i + 1; c < nodes[i].end; c = nodes[c].end)`. */
struct ff_view_node {
    uint32_t parent;
    uint32_t end; /* the index after its last descendant */
    uint32_t depth;
    ff_frame_id frame; /* the largest of those that share the name */
};

/* Where a row's stack ends in a view. */
struct ff_place {
    uint32_t node : 31;
    uint32_t whole : 1; /* otherwise its last frames were left out, and `node` is their caller */
};

struct ff_view {
    FF_ARRAY(struct ff_view_node) nodes;
    struct ff_place *rows; /* by row */
    /* Only from ff_view_build_all(). By profile node: its place here, or FF_NONE if it is unused.
     */
    uint32_t *index;
    uint32_t depth; /* the greatest */
};

/* Leaves out the nodes whose stem's size is 0, or less than `min_size`. */
bool ff_view_build(struct ff_view *view, const struct ff_profile *profile,
                   const struct ff_stems *stems, double min_size, struct ff_error *err);
/* The view of every stack of every column. */
bool ff_view_build_all(struct ff_view *view, const struct ff_profile *profile,
                       struct ff_error *err);
void ff_view_free(struct ff_view *view);

/* Totals include the callees that the view left out. */
struct ff_cost {
    ff_value self, total;
    uint64_t self_count, total_count;
};

/* One cost for each view node. The caller frees the array; NULL if memory ran out. */
struct ff_cost *ff_view_costs(const struct ff_view *view, const struct ff_profile *profile,
                              ff_column_id column);

#endif
