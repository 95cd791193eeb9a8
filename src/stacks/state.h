/* The inside of a stack set, for the files of this directory. */
#ifndef FF_STACKS_STATE_H
#define FF_STACKS_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "stacks/builder.h"
#include "stacks/queue.h"
#include "stacks/walker.h"

struct ff_stacks_event {
    struct ff_span name; /* empty if it has no column */
    struct ff_span core; /* the kind of core that it counts on, or empty */
    ff_column_id column; /* FF_NONE until it is needed */
};

/* While `running`, its thread owns the builder, the profile and `batch`, and the events stay as
 * they are. */
struct ff_stacks_relay {
    bool enabled, growing, threaded, has_begun, running;
    atomic_bool done;
    pthread_t thread;
    struct ff_stacks_batch batch;
};

struct ff_stacks {
    struct ff_stacks_options options;
    struct ff_arena arena;
    FF_ARRAY(struct ff_stacks_event) events;

    enum ff_clock clock;
    int64_t clock_offset;
    uint64_t last_time; /* of a recorded sample */
    bool untimed, sampled, failed;
    size_t exits_seen; /* by ff_stacks_refresh() */

    struct ff_stacks_modules modules;
    struct ff_stacks_tasks tasks;
    struct ff_stacks_queue *queue; /* of the samples that wait to be walked, or NULL */
    struct ff_stacks_walker walker;
    struct ff_stacks_batch batch;
    struct ff_stacks_relay relay;
    struct ff_stacks_builder builder;
    struct ff_stacks_build_lane *build_lanes; /* kept from batch to batch, or NULL */
    uint64_t throttles;
};

/* Walks a sample, whose time has been passed to the walker, and sends it on to the builder. */
void ff_stacks_walk_sample(struct ff_stacks *stacks, const struct ff_stacks_sample *sample,
                           uint32_t event, uint64_t weight);
/* Builds the stacks of the batch that the builder has begun, and adds their samples. */
void ff_stacks_add_batch(struct ff_stacks *stacks, const struct ff_stacks_batch *batch);
void ff_stacks_build_lanes_free(struct ff_stacks_build_lane *lanes);

/* Call it before adding an item to the stack set's batch. False if memory ran out. */
bool ff_stacks_relay_cut(struct ff_stacks *stacks);
/* Call it after adding items to the stack set's batch. */
void ff_stacks_relay(struct ff_stacks *stacks);
/* Waits for the other thread, after which the builder and the events may be touched. */
void ff_stacks_relay_wait(struct ff_stacks *stacks);
/* The same, and builds what is left. */
void ff_stacks_relay_drain(struct ff_stacks *stacks);

#endif
