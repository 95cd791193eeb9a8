/* Each stack as the packed location ids of a sample, leaf first.
 *
 * A node mostly follows its parent directly, so the tree is made of long chains. Each chain is
 * encoded once, and a stack is copied from the few that it passes through. */
#ifndef FF_WRITE_PPROF_STACKS_H
#define FF_WRITE_PPROF_STACKS_H

#include "filters/write/pprof/locations.h"

/* Zeroed, it is the empty stack. */
struct ff_pprof_stack {
    uint32_t chain;
    uint32_t size; /* of its part in that chain, which ends where the chain does */
};

struct ff_pprof_chain {
    const char *end;
    struct ff_pprof_stack caller;
    uint32_t caller_size; /* of the whole stack */
};

struct ff_pprof_stacks {
    char *bytes;
    FF_ARRAY(struct ff_pprof_chain) chains;
    struct ff_pprof_stack *by_node; /* set where a sample has a location that ends there */
};

/* False if memory ran out; the caller frees `stacks` either way. */
bool ff_pprof_encode_stacks(struct ff_pprof_stacks *stacks,
                            const struct ff_pprof_locations *locations);
void ff_pprof_stacks_free(struct ff_pprof_stacks *stacks);

static inline uint32_t ff_pprof_stack_size(const struct ff_pprof_stacks *stacks,
                                           struct ff_pprof_stack stack)
{
    return stack.size + stacks->chains.items[stack.chain].caller_size;
}

static inline void ff_pprof_copy_stack(const struct ff_pprof_stacks *stacks,
                                       struct ff_pprof_stack stack, char *into)
{
    while (stack.size) {
        const struct ff_pprof_chain *chain = &stacks->chains.items[stack.chain];
        memcpy(into, chain->end - stack.size, stack.size);
        into += stack.size;
        stack = chain->caller;
    }
}

#endif
