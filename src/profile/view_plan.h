/* The first step to a view: which profile nodes share a view node, and in what order. It deals in
 * runs of view nodes, so that it is small, and each subtree's place is known before it is filled.
 */
#ifndef FF_PROFILE_VIEW_PLAN_H
#define FF_PROFILE_VIEW_PLAN_H

#include "base/parallel.h"
#include "profile/stems.h"

/* A profile node, and the stem that it lies in. */
struct ff_member {
    ff_node_id node;
    uint32_t stem;
};

/* View nodes that follow each other without branching. The nth stands for the nth node from each
 * member on. */
struct ff_run {
    uint32_t parent; /* a run of the same list; FF_NONE for the first of a subtree */
    uint32_t first_member, member_count;
    uint32_t length;
};

/* Runs in preorder. */
struct ff_run_list {
    FF_ARRAY(struct ff_run) runs;
    FF_ARRAY(struct ff_member) members;
    char apart[FF_CACHE_LINE]; /* from the next list, which another thread writes to */
};

/* A subtree that one thread has planned. In the trunk, one run of its whole length stands for it.
 */
struct ff_subtree {
    uint32_t in_trunk;
    uint32_t list, first_run, run_count;
};

struct ff_view_plan {
    struct ff_run_list trunk, lists[FF_MAX_THREADS];
    FF_ARRAY(struct ff_subtree) subtrees; /* in the order of the trunk */
};

/* Takes the arguments of ff_view_build(). False if memory ran out. Free the plan either way. */
bool ff_view_plan_make(struct ff_view_plan *plan, const struct ff_profile *profile,
                       const struct ff_stems *stems, double min_size);
void ff_view_plan_free(struct ff_view_plan *plan);

#endif
