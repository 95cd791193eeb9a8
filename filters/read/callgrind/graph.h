/* A call graph with costs, from which stacks are estimated. */
#ifndef FF_READ_CALLGRIND_GRAPH_H
#define FF_READ_CALLGRIND_GRAPH_H

#include "profile/profile.h"

/* The cost of a place in a function: its own, or that of its calls to one function. */
struct ff_graph_entry {
    uint32_t function;
    uint32_t callee;   /* FF_NONE for the function's own cost */
    ff_frame_id frame; /* the function at that place */
    uint64_t calls;
};

typedef FF_ARRAY(uint64_t) ff_graph_costs;

struct ff_graph_event {
    ff_column_id column;
    uint64_t scale;       /* from the input's unit to the column's */
    ff_graph_costs costs; /* by entry; those past its end are 0 */
};

struct ff_call_graph {
    uint32_t function_count;
    FF_ARRAY(struct ff_graph_entry) entries;
    FF_ARRAY(struct ff_graph_event) events;
};

/* Adds rows for each event. Every entry's own cost is kept exactly. A function's cost is divided
 * among its callers by what their calls cost, on the assumption that it behaves alike for all. */
void ff_estimate_stacks(struct ff_profile *profile, const struct ff_call_graph *graph);

#endif
