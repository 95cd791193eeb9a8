/* Keeps a stack set up to date with /proc/PID/maps. */
#ifndef FF_RECORD_MAPS_H
#define FF_RECORD_MAPS_H

#include "stacks/stacks.h"

/* Takes the next executable mapping from `maps`; false at its end. */
bool ff_next_code_mapping(struct ff_span *maps, struct ff_stacks_mapping *mapping);
/* Tells the stack set of every executable mapping. */
void ff_add_proc_mappings(struct ff_stacks *stacks, int32_t pid, struct ff_span maps);

/* For samplers that get no record when a process maps code. */
struct ff_maps_refresh {
    int64_t read_at;     /* when the mappings were last read, on CLOCK_MONOTONIC */
    int64_t retry_after; /* a broken stack is unwound again only if they are at least this old */
    bool outdated;       /* the caller knows that they have changed */
    void (*reread)(void *context);
    void *context;
};

/* Locates a stack whose innermost address is `pc`. Rereads the mappings first if they are old or do
 * not cover `pc`, and afterwards if the stack could not be unwound to its end. */
struct ff_stacks_place ff_locate_with_fresh_maps(struct ff_stacks *stacks,
                                                 const struct ff_raw_stack *stack, uint64_t pc,
                                                 const struct ff_maps_refresh *refresh);

/* Whether the runtime could follow a running process, for choosing an engine. It changes nothing.
 * `why` is set with FF_RUNTIME_FAILED. */
enum ff_runtime_state ff_probe_runtime(int32_t pid, const struct ff_runtime *runtime,
                                       struct ff_error *why);

#endif
