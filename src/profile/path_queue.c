#include "profile/path_queue.h"

enum { MAX_WALKS = 16 };

/* The part of a path that has no nodes yet. */
struct walk {
    ff_ticket caller, next, end;
    unsigned waits; /* how often it has given up its turn for this call */
};

void ff_path_queue_clear(struct ff_path_queue *queue)
{
    queue->calls.count = queue->paths.count = 0;
    ff_path_queue_known(queue, FF_ROOT);
}

void ff_path_queue_free(struct ff_path_queue *queue)
{
    free(queue->calls.items);
    free(queue->paths.items);
}

ff_ticket ff_path_queue_known(struct ff_path_queue *queue, ff_node_id node)
{
    ff_ticket ticket = (ff_ticket)queue->calls.count;
    queue->failed |= !FF_PUSH(queue->paths, (struct ff_queued_path){ticket, ticket}) ||
                     !FF_PUSH(queue->calls, (struct ff_call){0, node});
    return queue->failed ? FF_ROOT_TICKET : ticket;
}

static struct walk walk_of(const struct ff_path_queue *queue, size_t index)
{
    const struct ff_queued_path *path = &queue->paths.items[index];
    ff_ticket end = index + 1 < queue->paths.count ? path[1].first : (ff_ticket)queue->calls.count;
    return (struct walk){path->caller, path->first + (path->caller == path->first), end, 0};
}

/* Goes on until it would have to wait, for memory or for another walk. True at the end. */
static bool advance(struct walk *walk, struct ff_call *calls, struct ff_tree_lane *lane)
{
    ff_node_id parent = calls[walk->caller].node;
    ff_ticket next = walk->next;
    if (parent == FF_NONE)
        return false;
    while (next < walk->end) {
        if (ff_tree_lane_follows(lane, parent, calls[next].frame)) {
            calls[next++].node = ++parent;
            continue;
        }
        if (ff_tree_lane_prefetch(lane, parent, calls[next].frame, walk->waits)) {
            *walk = (struct walk){next == walk->next ? walk->caller : next - 1, next, walk->end,
                                  walk->waits + 1};
            return false;
        }
        walk->waits = 0;
        next += (ff_ticket)ff_tree_lane_extend(lane, parent, calls + next, walk->end - next);
        parent = calls[next - 1].node;
    }
    return true;
}

void ff_path_queue_settle(struct ff_path_queue *queue, struct ff_tree_lane *lane)
{
    if (!ff_profile_allocated(lane->own, !queue->failed))
        return;
    struct walk walks[MAX_WALKS];
    size_t active = 0, started = 0;
    ff_tree_lane_enter(lane);
    /* A walk only waits for an earlier one, so the earliest can always go on. */
    while (active || started < queue->paths.count) {
        while (active < MAX_WALKS && started < queue->paths.count)
            walks[active++] = walk_of(queue, started++);
        for (size_t i = 0; i < active;)
            if (!advance(&walks[i], queue->calls.items, lane))
                i++;
            else if (started < queue->paths.count)
                walks[i] = walk_of(queue, started++);
            else
                walks[i] = walks[--active];
    }
    ff_tree_lane_leave(lane);
    queue->paths.count = 0;
}
