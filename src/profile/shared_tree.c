#include "profile/shared_tree.h"

#include "base/parallel.h"

/* A lane takes this many node ids at a time. Those that it leaves over become unused nodes. */
enum { RANGE = 64 };

void ff_shared_tree_init(struct ff_shared_tree *tree, struct ff_profile *profile, unsigned lanes)
{
    *tree = (struct ff_shared_tree){.profile = profile,
                                    .lanes = lanes,
                                    .names = PTHREAD_MUTEX_INITIALIZER,
                                    .gate = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER,
                                    .given = profile->nodes.count,
                                    .indexed = profile->node_index.count};
}

void ff_shared_tree_finish(struct ff_shared_tree *tree)
{
    tree->profile->nodes.count = tree->given;
    tree->profile->node_index.count = (uint32_t)tree->indexed;
}

void ff_tree_lane_init(struct ff_tree_lane *lane, struct ff_shared_tree *tree,
                       struct ff_profile *own)
{
    *lane = (struct ff_tree_lane){
        .tree = tree, .own = own, .merger = {.into = tree->profile, .from = own}};
}

void ff_tree_lane_free(struct ff_tree_lane *lane)
{
    if (lane->tree)
        lane->tree->indexed += lane->indexed;
    ff_merger_free(&lane->merger);
}

void ff_tree_lane_enter(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    ff_lock_soon(&tree->gate);
    while (tree->growing)
        pthread_cond_wait(&tree->changed, &tree->gate);
    tree->inside++;
    lane->nodes = tree->profile->nodes.items;
    pthread_mutex_unlock(&tree->gate);
}

void ff_tree_lane_leave(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    ff_lock_soon(&tree->gate);
    if (--tree->inside == 0 && tree->growing)
        pthread_cond_broadcast(&tree->changed);
    pthread_mutex_unlock(&tree->gate);
}

ff_frame_id ff_tree_lane_share_frame(struct ff_tree_lane *lane, ff_frame_id own)
{
    ff_lock_soon(&lane->tree->names);
    ff_frame_id frame = ff_merger_frame(&lane->merger, own);
    if (!lane->own->failure)
        lane->own->failure = lane->tree->profile->failure;
    pthread_mutex_unlock(&lane->tree->names);
    return frame;
}

/* How many entries the index must be able to take: every lane may be adding a whole range. */
static size_t index_need(struct ff_shared_tree *tree)
{
    return __atomic_load_n(&tree->indexed, __ATOMIC_RELAXED) + (size_t)tree->lanes * RANGE;
}

static bool grow(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    struct ff_profile *profile = tree->profile;
    bool ok = true;
    ff_tree_lane_leave(lane);
    pthread_mutex_lock(&tree->gate);
    if (!tree->growing) {
        tree->growing = true;
        while (tree->inside)
            pthread_cond_wait(&tree->changed, &tree->gate);
        ok = FF_RESERVE(profile->nodes, tree->given + (size_t)tree->lanes * RANGE) &&
             ff_index_reserve(&profile->node_index, index_need(tree));
        tree->growing = false;
        pthread_cond_broadcast(&tree->changed);
    }
    pthread_mutex_unlock(&tree->gate);
    ff_tree_lane_enter(lane);
    return ff_profile_allocated(lane->own, ok);
}

static bool take_range(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    const struct ff_profile *profile = tree->profile;
    __atomic_fetch_add(&tree->indexed, lane->indexed, __ATOMIC_RELAXED);
    lane->indexed = 0;
    for (;;) {
        size_t start = __atomic_load_n(&tree->given, __ATOMIC_RELAXED);
        if (!ff_profile_may_add_nodes(lane->own, start + RANGE))
            return false;
        if (start + RANGE > profile->nodes.capacity ||
            !ff_index_can_hold(&profile->node_index, index_need(tree))) {
            if (!grow(lane))
                return false;
        } else if (__atomic_compare_exchange_n(&tree->given, &start, start + RANGE, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            memset(lane->nodes + start, 0, RANGE * sizeof *lane->nodes);
            lane->next = (ff_node_id)start;
            lane->end = lane->next + RANGE;
            return true;
        }
    }
}

/* Looks `node` up in the index, and puts `id` there if it is absent. */
static ff_node_id find_or_index(struct ff_tree_lane *lane, struct ff_node node, ff_node_id id)
{
    const struct ff_index *index = &lane->tree->profile->node_index;
    struct ff_probe probe = ff_index_probe(ff_hash_pair(node.parent, node.frame));
    struct ff_index_slot ours = {probe.tag, id + 1}, seen;
    for (;; probe.at++) {
        struct ff_index_slot *slot = &index->slots[probe.at & index->mask];
        __atomic_load(slot, &seen, __ATOMIC_ACQUIRE);
        if (!seen.id_plus_one && __atomic_compare_exchange(slot, &seen, &ours, false,
                                                           __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            lane->indexed++;
            return id;
        }
        const struct ff_node *other = &lane->nodes[seen.id_plus_one - 1];
        if (seen.tag == probe.tag && other->parent == node.parent && other->frame == node.frame)
            return seen.id_plus_one - 1;
    }
}

/* The node is written first and then offered, since another lane may be adding the same one. */
ff_node_id ff_tree_lane_find_or_add(struct ff_tree_lane *lane, ff_node_id parent,
                                    ff_frame_id shared)
{
    /* A parent must precede its children, and may come from a later range of another lane. */
    if ((lane->next == lane->end || lane->next < parent) && !take_range(lane))
        return FF_ROOT;
    struct ff_node *nodes = lane->nodes, node = {parent, shared, 0};
    ff_node_id id = lane->next,
               found = __atomic_load_n(&nodes[parent].first_child, __ATOMIC_ACQUIRE);
    nodes[id] = node;
    if (!found && __atomic_compare_exchange_n(&nodes[parent].first_child, &found, id, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return lane->next++;
    if (nodes[found].frame != shared)
        found = find_or_index(lane, node, id);
    if (found == id)
        return lane->next++;
    nodes[id] = (struct ff_node){0};
    return found;
}
