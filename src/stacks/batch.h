/* Samples on their way from the walker, which knows addresses, to the builder, which knows names.
 * The two share nothing else that changes, and so can run on different threads. */
#ifndef FF_STACKS_BATCH_H
#define FF_STACKS_BATCH_H

#include "stacks/lookups.h"
#include "stacks/runtimes.h"

/* A thread's consecutive stacks share most of their callers, so only the difference is sent. A lane
 * holds the previous stack. Threads share lanes by their id, which bounds the memory. */
enum { FF_STACKS_LANES = 256 };

/* A place in a module. Sites are numbered in the order in which they are sent. */
struct ff_stacks_site {
    struct ff_stacks_module *module;
    union {
        uint64_t place;
        const struct ff_stacks_description *description; /* in a RUNTIME module */
    };
    bool returns;         /* it is a return address, so the call before it is named */
    uint32_t jit_address; /* with --offsets, its low half, since `place` may be a line of the map */
};

struct ff_stacks_item {
    uint64_t weight, time;
    uint32_t event;
    uint32_t kept, added; /* the lane's outermost sites that stay, and how many follow them */
    uint32_t user_depth;  /* how many of all those are outside the kernel */
    uint16_t lane;
    uint8_t fault;   /* enum ff_stacks_fault: suspected, until the builder sees the names */
    bool new_thread; /* the lane passes to the batch's next thread */
};

/* A place in a batch: an item, and where its sites and its thread are. */
struct ff_stacks_cursor {
    size_t item, path, thread;
};

/* A zeroed batch is empty. */
struct ff_stacks_batch {
    FF_ARRAY(struct ff_stacks_item) items;
    FF_ARRAY(uint32_t) path; /* the sites that the items add, outermost first */
    FF_ARRAY(struct ff_stacks_identity) threads;
    FF_ARRAY(struct ff_stacks_site) sites; /* those met for the first time */
    ff_stacks_lookups lookups;             /* of those; empty until the batch is complete */
    /* From each of these on, no item relies on an earlier one, so another thread can build them. */
    FF_ARRAY(struct ff_stacks_cursor) cuts;
};

static inline struct ff_stacks_cursor ff_stacks_batch_end(const struct ff_stacks_batch *batch)
{
    return (struct ff_stacks_cursor){batch->items.count, batch->path.count, batch->threads.count};
}

static inline size_t ff_stacks_batch_bytes(const struct ff_stacks_batch *batch)
{
    return batch->items.count * sizeof *batch->items.items +
           batch->path.count * sizeof *batch->path.items +
           batch->threads.count * sizeof *batch->threads.items;
}

static inline void ff_stacks_batch_clear(struct ff_stacks_batch *batch)
{
    batch->items.count = batch->path.count = batch->threads.count = batch->sites.count = 0;
    batch->cuts.count = 0;
    if (batch->lookups.items)
        ff_stacks_lookups_free(&batch->lookups);
}

static inline void ff_stacks_batch_free(struct ff_stacks_batch *batch)
{
    free(batch->items.items);
    free(batch->path.items);
    free(batch->threads.items);
    free(batch->sites.items);
    free(batch->cuts.items);
    ff_stacks_lookups_free(&batch->lookups);
}

#endif
