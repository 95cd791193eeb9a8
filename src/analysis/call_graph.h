/* Functions and the calls between them, pruned to what can be read. */
#ifndef FF_ANALYSIS_CALL_GRAPH_H
#define FF_ANALYSIS_CALL_GRAPH_H

#include "analysis/comparison.h"

/* Every weight is a change. Those of a single profile are in `after`. */
struct ff_call_node {
    ff_frame_id frame;
    struct ff_change total, self;
};

struct ff_call_edge {
    uint32_t caller, callee;
    struct ff_change weight; /* of the stacks that have this call, each counted once */
    bool indirect;           /* mostly through functions that were left out */
};

/* Both lists have the most important first. A function's calls to itself are not edges. */
struct ff_call_graph {
    FF_ARRAY(struct ff_call_node) nodes;
    FF_ARRAY(struct ff_call_edge) edges;
    size_t functions; /* before pruning */
};

/* Of the primary column, or of a diff if `comparison` is not NULL. */
bool ff_call_graph_build(struct ff_call_graph *graph, const struct ff_profile *profile,
                         const struct ff_comparison *comparison, size_t most_nodes,
                         struct ff_error *err);
void ff_call_graph_free(struct ff_call_graph *graph);

#endif
