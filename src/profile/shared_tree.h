/* One call tree that several threads add to at once, so that no trees have to be merged afterwards.
 *
 * Each thread has a lane and a profile of its own for strings, frames, labels, columns and rows.
 * Only nodes go straight into the shared profile, so the lane's rows name the shared nodes. Until
 * ff_shared_tree_finish(), the shared profile's nodes must not be used in any other way, and the
 * rest of it only under a lock. */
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
ff_node_id ff_tree_lane_find_or_add(struct ff_tree_lane *lane, ff_node_id parent,
                                    ff_frame_id shared);

/* ff_child() in the shared tree. A failure is noted in the lane's own profile. */
static inline ff_node_id ff_tree_lane_shared_child(struct ff_tree_lane *lane, ff_node_id parent,
                                                   ff_frame_id shared)
{
    ff_node_id first = __atomic_load_n(&lane->nodes[parent].first_child, __ATOMIC_ACQUIRE);
    return first && lane->nodes[first].frame == shared
               ? first
               : ff_tree_lane_find_or_add(lane, parent, shared);
}

/* The same for a frame of the lane's own profile. */
static inline ff_node_id ff_tree_lane_child(struct ff_tree_lane *lane, ff_node_id parent,
                                            ff_frame_id own)
{
    const ff_id_list *known = &lane->merger.frames;
    ff_frame_id frame = own < known->count && known->items[own] != FF_NONE
                            ? known->items[own]
                            : ff_tree_lane_share_frame(lane, own);
    return ff_tree_lane_shared_child(lane, parent, frame);
}

#endif
