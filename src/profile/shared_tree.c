#include "profile/shared_tree.h"

#include "base/parallel.h"

/* A lane takes a range of node ids at a time. Those that it leaves over become unused nodes, so its
 * ranges grow only while it uses them up. */
enum { MIN_RANGE = 64, MAX_RANGE = 1024 };
/* A lane puts at most this many nodes in the index before it says so. */
enum { MAX_UNREPORTED = 64 };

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
    struct ff_shared_tree *tree = lane->tree;
    if (tree) {
        tree->indexed += lane->indexed;
        tree->given = tree->given == lane->end ? lane->next : tree->given;
    }
    ff_merger_free(&lane->merger);
}

void ff_tree_lane_enter(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    ff_lock_soon(&tree->gate);
    for (unsigned round = 0; tree->growing; round++)
        ff_wait_briefly(&tree->changed, &tree->gate, round);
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

/* How many entries the index must be able to take: every lane may be adding some. */
static size_t index_need(struct ff_shared_tree *tree)
{
    return __atomic_load_n(&tree->indexed, __ATOMIC_RELAXED) + (size_t)tree->lanes * MAX_UNREPORTED;
}

/* All lanes wait while the nodes move, so a small array grows in few, large steps. */
static bool reserve_nodes(struct ff_profile *profile, size_t need)
{
    enum { SMALL = 1 << 20, STEP = 4 };
    return need <= profile->nodes.capacity ||
           FF_RESERVE(profile->nodes, need < SMALL ? STEP * need : need);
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
        for (unsigned round = 0; tree->inside; round++)
            ff_wait_briefly(&tree->changed, &tree->gate, round);
        ok = reserve_nodes(profile, tree->given + MAX_RANGE) &&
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
    bool used_up = lane->range && lane->next == lane->end;
    size_t range = lane->range = used_up ? FF_MIN(2 * lane->range, MAX_RANGE) : MIN_RANGE;
    for (;;) {
        size_t start = __atomic_load_n(&tree->given, __ATOMIC_RELAXED);
        if (!ff_profile_may_add_nodes(lane->own, start + range))
            return false;
        if (start + range > tree->profile->nodes.capacity) {
            if (!grow(lane))
                return false;
        } else if (__atomic_compare_exchange_n(&tree->given, &start, start + range, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            memset(lane->nodes + start, 0, range * sizeof *lane->nodes);
            lane->next = (ff_node_id)start;
            lane->end = (ff_node_id)(start + range);
            return true;
        }
    }
}

static bool make_room_in_index(struct ff_tree_lane *lane)
{
    struct ff_shared_tree *tree = lane->tree;
    __atomic_fetch_add(&tree->indexed, lane->indexed, __ATOMIC_RELAXED);
    lane->indexed = 0;
    while (!ff_index_can_hold(&tree->profile->node_index, index_need(tree)))
        if (!grow(lane))
            return false;
    return true;
}

/* Makes sure that the lane has an id for a child of `parent`, and a place in the index. */
static bool make_room(struct ff_tree_lane *lane, ff_node_id parent)
{
    if ((!lane->range || lane->indexed == MAX_UNREPORTED) && !make_room_in_index(lane))
        return false;
    /* A parent must precede its children, and may come from a later range of another lane. */
    return (lane->next < lane->end && lane->next > parent) || take_range(lane);
}

/* Looks `node` up in the index. If it is absent, the result is `offer`, which is put there unless
 * it is 0. */
static ff_node_id find_in_index(struct ff_tree_lane *lane, struct ff_node node, ff_node_id offer)
{
    const struct ff_index *index = &lane->tree->profile->node_index;
    struct ff_probe probe = ff_index_probe(ff_hash_pair(node.parent, node.frame));
    struct ff_index_slot ours = {probe.tag, offer + 1}, seen;
    for (; index->slots; probe.at++) {
        struct ff_index_slot *slot = &index->slots[probe.at & index->mask];
        __atomic_load(slot, &seen, __ATOMIC_ACQUIRE);
        if (!seen.id_plus_one &&
            (!offer || __atomic_compare_exchange(slot, &seen, &ours, false, __ATOMIC_ACQ_REL,
                                                 __ATOMIC_ACQUIRE)))
            break;
        const struct ff_node *other = &lane->nodes[seen.id_plus_one - 1];
        if (seen.tag == probe.tag && other->parent == node.parent && other->frame == node.frame)
            return seen.id_plus_one - 1;
    }
    lane->indexed += offer != 0;
    return offer;
}

/* 0 if there is none yet. */
static ff_node_id find_child(struct ff_tree_lane *lane, ff_node_id parent, ff_frame_id frame)
{
    ff_node_id first = __atomic_load_n(&lane->nodes[parent].first_child, __ATOMIC_ACQUIRE);
    if (!first || lane->nodes[first].frame == frame)
        return first;
    return find_in_index(lane, (struct ff_node){parent, frame, 0}, 0);
}

/* The callees of a new node are new too. They are all written first and then offered at once, since
 * another lane may be adding the same. Returns how many were added, which is 0 if it has. */
static size_t add_stem(struct ff_tree_lane *lane, ff_node_id parent, struct ff_call *calls,
                       size_t count)
{
    struct ff_node *nodes = lane->nodes;
    ff_node_id head = lane->next;
    count = FF_MIN(count, lane->end - head);
    for (ff_node_id i = 0; i < count; i++)
        nodes[head + i] = (struct ff_node){head + i - 1, calls[i].frame, head + i + 1};
    nodes[head].parent = parent;
    nodes[head + count - 1].first_child = 0;
    ff_node_id found = __atomic_load_n(&nodes[parent].first_child, __ATOMIC_ACQUIRE);
    if (!found && __atomic_compare_exchange_n(&nodes[parent].first_child, &found, head, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        found = head;
    else if (nodes[found].frame != calls->frame)
        found = find_in_index(lane, nodes[head], head);
    if (found != head) {
        memset(nodes + head, 0, count * sizeof *nodes);
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        calls[i].node = lane->next++;
    return count;
}

size_t ff_tree_lane_extend(struct ff_tree_lane *lane, ff_node_id parent, struct ff_call *calls,
                           size_t count)
{
    while (!(calls->node = find_child(lane, parent, calls->frame)) && make_room(lane, parent)) {
        size_t added = add_stem(lane, parent, calls, count);
        if (added)
            return added;
    }
    return 1;
}

bool ff_tree_lane_prefetch(const struct ff_tree_lane *lane, ff_node_id parent, ff_frame_id shared,
                           unsigned round)
{
    const struct ff_index *index = &lane->tree->profile->node_index;
    ff_node_id first = __atomic_load_n(&lane->nodes[parent].first_child, __ATOMIC_ACQUIRE);
    uint64_t hash = ff_hash_pair(parent, shared);
    if (!first || round > 1)
        return false;
    if (!round) {
        ff_prefetch(&lane->nodes[first]);
        ff_index_prefetch(index, hash);
        return true;
    }
    if (lane->nodes[first].frame == shared || !index->slots)
        return false;
    struct ff_index_slot seen;
    for (struct ff_probe probe = ff_index_probe(hash);; probe.at++) {
        __atomic_load(&index->slots[probe.at & index->mask], &seen, __ATOMIC_RELAXED);
        if (!seen.id_plus_one || seen.tag == probe.tag)
            break;
    }
    if (seen.id_plus_one) {
        ff_prefetch(&lane->nodes[seen.id_plus_one - 1]);
        ff_prefetch((const char *)&lane->nodes[seen.id_plus_one - 1] + 64);
    }
    return seen.id_plus_one;
}
