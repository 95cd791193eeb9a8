/* One call tree that several threads add to at once, so that no trees have to be merged afterwards.
 *
 * Each thread has a lane and a profile of its own for strings, frames, labels, columns and rows.
 * Only nodes go straight into the shared profile, so the lane's rows name the shared nodes. A lane
 * that is the only one may have the shared profile as its own. Until ff_shared_tree_finish(), the
 * shared profile's nodes must not be used in any other way, and the rest of it only under a lock.
 */
#ifndef FF_PROFILE_SHARED_TREE_H
#define FF_PROFILE_SHARED_TREE_H

#include <pthread.h>

#include "profile/merge.h"

struct ff_shared_tree {
    struct ff_profile *profile;
    unsigned lanes;

    pthread_mutex_t names; /* held to add frames and strings */
    /* The node array and its index move when they grow, which waits until no lane is inside. */
    pthread_mutex_t gate;
    pthread_cond_t changed;
    unsigned inside;
    bool growing;
    size_t given, indexed; /* node ids handed out, and nodes in the index; changed atomically */
};

struct ff_tree_lane {
    struct ff_shared_tree *tree;
    struct ff_profile *own;
    struct ff_merger merger; /* from `own` to the shared profile */
    struct ff_node *nodes;   /* the shared array */
    ff_node_id next, end;    /* ids that this lane may use */
    unsigned range;          /* how many it took last */
    unsigned indexed;        /* nodes that it put in the index, and has not yet reported */
};

void ff_shared_tree_init(struct ff_shared_tree *tree, struct ff_profile *profile, unsigned lanes);
void ff_shared_tree_finish(struct ff_shared_tree *tree);

void ff_tree_lane_init(struct ff_tree_lane *lane, struct ff_shared_tree *tree,
                       struct ff_profile *own);
void ff_tree_lane_free(struct ff_tree_lane *lane);
/* A lane adds nodes only between these two calls, and must not wait for another lane there. */
void ff_tree_lane_enter(struct ff_tree_lane *lane);
void ff_tree_lane_leave(struct ff_tree_lane *lane);

ff_frame_id ff_tree_lane_share_frame(struct ff_tree_lane *lane, ff_frame_id own);

struct ff_call {
    ff_frame_id frame; /* of the shared profile */
    ff_node_id node;
};

/* Each of `calls` is made by the one before, and the first by `parent`. Finds or adds the node of
 * the first, and of more if that is quick. Returns how many have their node. A failure is noted in
 * the lane's own profile. */
size_t ff_tree_lane_extend(struct ff_tree_lane *lane, ff_node_id parent, struct ff_call *calls,
                           size_t count);
/* Starts to load what is needed next to find a child, in the `round`th try from 0. False if nothing
 * is left to wait for. */
bool ff_tree_lane_prefetch(const struct ff_tree_lane *lane, ff_node_id parent, ff_frame_id shared,
                           unsigned round);

/* Whether the node after `parent` is its first child and has that frame, as is most often so. */
static inline bool ff_tree_lane_follows(const struct ff_tree_lane *lane, ff_node_id parent,
                                        ff_frame_id shared)
{
    return __atomic_load_n(&lane->nodes[parent].first_child, __ATOMIC_ACQUIRE) == parent + 1 &&
           lane->nodes[parent + 1].frame == shared;
}

/* The shared profile's id for a frame of the lane's own. */
static inline ff_frame_id ff_tree_lane_frame(struct ff_tree_lane *lane, ff_frame_id own)
{
    const ff_id_list *known = &lane->merger.frames;
    if (lane->own == lane->tree->profile)
        return own;
    return own < known->count && known->items[own] != FF_NONE ? known->items[own]
                                                              : ff_tree_lane_share_frame(lane, own);
}

#endif
