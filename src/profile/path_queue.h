/* Stacks that wait to enter a shared tree together.
 *
 * Finding a stack's node is a series of cache misses, each of which needs the one before. The queue
 * walks several stacks in turns, so that their misses overlap. Until then, a *ticket* stands for
 * each node. */
#ifndef FF_PROFILE_PATH_QUEUE_H
#define FF_PROFILE_PATH_QUEUE_H

#include "profile/shared_tree.h"

typedef uint32_t ff_ticket;

#define FF_ROOT_TICKET ((ff_ticket)0)

/* A run of calls, each made by the one before. If the first has its node already, it stands as its
 * own caller. */
struct ff_queued_path {
    ff_ticket caller, first;
};

/* Start it zeroed, and clear it before each use. */
struct ff_path_queue {
    FF_ARRAY(struct ff_call) calls; /* by ticket */
    FF_ARRAY(struct ff_queued_path) paths;
    bool failed; /* memory ran out, and tickets may stand for the wrong nodes */
};

/* Forgets all tickets but the root's. */
void ff_path_queue_clear(struct ff_path_queue *queue);
void ff_path_queue_free(struct ff_path_queue *queue);

/* The ticket for `frame`, of the shared profile, called from `caller`. */
static inline ff_ticket ff_path_queue_call(struct ff_path_queue *queue, ff_ticket caller,
                                           ff_frame_id frame)
{
    ff_ticket ticket = (ff_ticket)queue->calls.count;
    if ((caller + 1 == ticket || FF_PUSH(queue->paths, (struct ff_queued_path){caller, ticket})) &&
        FF_PUSH(queue->calls, (struct ff_call){frame, FF_NONE}))
        return ticket;
    queue->failed = true;
    return FF_ROOT_TICKET;
}

/* A ticket for a node that is known already. */
ff_ticket ff_path_queue_known(struct ff_path_queue *queue, ff_node_id node);

/* Finds or adds the nodes of all tickets. The lane must not have entered the tree. A failure is
 * noted in its own profile. */
void ff_path_queue_settle(struct ff_path_queue *queue, struct ff_tree_lane *lane);

static inline ff_node_id ff_ticket_node(const struct ff_path_queue *queue, ff_ticket ticket)
{
    return queue->failed ? FF_ROOT : queue->calls.items[ticket].node;
}

#endif
