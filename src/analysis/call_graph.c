#include "analysis/call_graph.h"

#include <math.h>

#include "analysis/function_changes.h"

#define LEAST_NODE_SHARE 0.005
#define LEAST_EDGE_SHARE 0.001
/* Ranking scores of a function that passes its cost to one callee, and of one that spends it
 * itself. One that divides it among callees scores 1. */
#define RELAY_WORTH 0.03
#define SELF_WORTH 4
#define EDGES_A_NODE 1.6

struct call {
    struct ff_call_edge edge;
    double direct;
    uint32_t open_until; /* the view node at which the latest such call ends */
};

struct builder {
    struct ff_call_graph *graph;
    const struct ff_profile *profile;
    const struct ff_comparison *comparison;
    struct ff_function_changes functions;
    uint32_t *place; /* by function: its node, or FF_NONE */
    FF_ARRAY(struct call) calls;
    size_t runs;
    FF_ARRAY(struct ff_tally) call_tallies;
    struct ff_tally *frame_tallies; /* by view node, then run */
    struct ff_tally *own_tallies;   /* likewise, without callees */
};

static double size_of(const struct ff_change *change)
{
    return fmax(change->before, change->after);
}

static struct ff_change weigh(const struct builder *b, const struct ff_tally *tallies, size_t tests)
{
    return b->comparison ? ff_judge(b->comparison, tallies, tests)
                         : (struct ff_change){.after = tallies->weight};
}

/* A frame such as [postgres] or [unknown] is many functions. As one caller it would seem to call
 * everything, so calls pass through it, and it stands only for its own cost. */
static bool is_unnamed(const struct builder *b, uint32_t function)
{
    ff_frame_id frame = b->functions.tree.functions.items[function];
    struct ff_span name = ff_frame_name(b->profile, frame);
    return ff_span_starts(name, "[") && ff_span_ends(name, "]") && !ff_span_has(name, "+0x") &&
           b->profile->frames.items[frame].kind != FF_KIND_PROCESS;
}

static void tally_diff(struct builder *b)
{
    const struct ff_view *view = &b->functions.tree.view;
    for (size_t i = 0; i < b->profile->rows.count; i++) {
        const struct ff_row *row = &b->profile->rows.items[i];
        ff_tally_add(&b->frame_tallies[view->index[row->node] * b->runs + row->column],
                     b->comparison->rows[i]);
    }
    memcpy(b->own_tallies, b->frame_tallies, view->nodes.count * b->runs * sizeof *b->own_tallies);
    for (size_t i = view->nodes.count; i-- > 1;)
        for (size_t run = 0; run < b->runs; run++)
            ff_tally_add(&b->frame_tallies[view->nodes.items[i].parent * b->runs + run],
                         b->frame_tallies[i * b->runs + run]);
}

static bool tally_profile(struct builder *b)
{
    const struct ff_function_tree *tree = &b->functions.tree;
    struct ff_cost *costs = ff_view_costs(&tree->view, b->profile, b->profile->primary);
    struct ff_change *changes = b->functions.changes =
        ff_zeroed(2 * tree->functions.count, sizeof *changes);
    bool ok = costs && changes;
    for (size_t i = 0; ok && i < tree->view.nodes.count; i++) {
        double total = b->frame_tallies[i].weight = ff_value_to_double(costs[i].total);
        double self = b->own_tallies[i].weight = ff_value_to_double(costs[i].self);
        if (i && costs[i].self)
            changes[FF_SELF_OF(tree->function[i])].after += self;
        if (tree->outermost[i])
            changes[FF_TOTAL_OF(tree->function[i])].after += total;
    }
    free(costs);
    return ok;
}

/* FF_NONE if memory ran out. */
static uint32_t call_between(struct builder *b, struct ff_map *index, uint32_t from, uint32_t to)
{
    uint32_t id = ff_map_get(index, from, to);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)b->calls.count;
    if (!FF_PUSH(b->calls, (struct call){.edge = {.caller = from, .callee = to}}) ||
        !FF_RESERVE(b->call_tallies, b->calls.count * b->runs) || !ff_map_put(index, from, to, id))
        return FF_NONE;
    memset(&b->call_tallies.items[id * b->runs], 0, b->runs * sizeof(struct ff_tally));
    return id;
}

/* Links each function that has a place to its nearest caller that has one. */
static bool find_calls(struct builder *b)
{
    const struct ff_function_tree *tree = &b->functions.tree;
    uint32_t *nearest = ff_unset_ids(tree->view.nodes.count);
    struct ff_map index = {0};
    bool ok = nearest;
    b->calls.count = 0;
    for (uint32_t i = 1; ok && i < tree->view.nodes.count; i++) {
        const struct ff_view_node *node = &tree->view.nodes.items[i];
        uint32_t from = nearest[node->parent], to = b->place[tree->function[i]];
        bool unnamed = is_unnamed(b, tree->function[i]);
        nearest[i] = to == FF_NONE || unnamed ? from : to;
        if (from == FF_NONE || to == FF_NONE || from == to)
            continue;
        uint32_t id = call_between(b, &index, from, to);
        if (!(ok = id != FF_NONE) || i < b->calls.items[id].open_until)
            continue;
        b->calls.items[id].open_until = unnamed ? 0 : node->end;
        double sign = b->place[tree->function[node->parent]] == from ? 1 : -1;
        for (size_t run = 0; run < b->runs; run++) {
            struct ff_tally tally =
                (unnamed ? b->own_tallies : b->frame_tallies)[i * b->runs + run];
            ff_tally_add(&b->call_tallies.items[id * b->runs + run], tally);
            b->calls.items[id].direct += sign * tally.weight;
        }
    }
    for (size_t id = 0; ok && id < b->calls.count; id++) {
        struct call *call = &b->calls.items[id];
        call->edge.weight = weigh(b, &b->call_tallies.items[id * b->runs], b->functions.tests);
        call->edge.indirect = call->direct < 0;
    }
    ff_map_free(&index);
    free(nearest);
    return ok;
}

static double shown_change(const struct builder *b, const struct ff_change *change)
{
    return b->comparison && ff_change_is_shown(b->comparison, change)
               ? fabs(change->after - change->before)
               : 0;
}

static int compare_worth(const void *a, const void *b, void *context)
{
    const double *worth = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return worth[x] != worth[y] ? FF_ORDER(worth[y], worth[x]) : FF_ORDER(x, y);
}

/* Ranking by total cost alone would fill the graph with the chain of calls that leads to main. */
static bool choose_nodes(struct builder *b, size_t most, double whole)
{
    size_t count = b->functions.tree.functions.count, worthy = 0;
    struct ff_change *changes = b->functions.changes;
    double *worth = ff_zeroed(count, sizeof *worth);
    for (uint32_t id = 0; id < count; id++) {
        b->place[id] = id;
        if (is_unnamed(b, id))
            changes[FF_TOTAL_OF(id)] = changes[FF_SELF_OF(id)];
    }
    bool ok = worth && find_calls(b);
    for (size_t i = 0; ok && i < b->calls.count; i++) {
        const struct ff_call_edge *edge = &b->calls.items[i].edge;
        worth[edge->caller] = fmax(worth[edge->caller], size_of(&edge->weight));
    }
    for (size_t id = 0; ok && id < count; id++) {
        const struct ff_change *total = &changes[FF_TOTAL_OF(id)], *self = &changes[FF_SELF_OF(id)];
        double size = size_of(total), passed_on = worth[id];
        worth[id] = size - passed_on + SELF_WORTH * size_of(self) + RELAY_WORTH * size +
                    shown_change(b, total) + SELF_WORTH * shown_change(b, self);
        b->graph->functions += size > 0;
        if (size == 0 || (size < whole * LEAST_NODE_SHARE && !total->significant))
            worth[id] = 0;
        worthy += worth[id] > 0;
    }
    uint32_t *ranks = ok ? ff_ranks(count, compare_worth, worth) : NULL;
    size_t kept = FF_MIN(most, worthy);
    ok = ranks && FF_RESERVE(b->graph->nodes, kept);
    for (size_t id = 0; ok && id < count; id++) {
        b->place[id] = ranks[id] < kept ? ranks[id] : FF_NONE;
        if (ranks[id] < kept)
            b->graph->nodes.items[ranks[id]] =
                (struct ff_call_node){b->functions.tree.functions.items[id],
                                      changes[FF_TOTAL_OF(id)], changes[FF_SELF_OF(id)]};
    }
    b->graph->nodes.count = ok ? kept : 0;
    free(ranks);
    free(worth);
    return ok;
}

static int compare_calls(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_call_edge *x = &((const struct call *)a)->edge,
                              *y = &((const struct call *)b)->edge;
    int order = FF_ORDER(size_of(&y->weight), size_of(&x->weight));
    if (!order)
        order = FF_ORDER(x->caller, y->caller);
    return order ? order : FF_ORDER(x->callee, y->callee);
}

/* Each function keeps its heaviest caller; the other edges compete for the room that is left. */
static bool choose_edges(struct builder *b, size_t most_nodes, double whole)
{
    bool *called = ff_zeroed(b->graph->nodes.count, sizeof *called);
    bool ok = called && find_calls(b);
    size_t spare = (size_t)((double)most_nodes * EDGES_A_NODE) - b->graph->nodes.count;
    ff_sort(b->calls.items, b->calls.count, sizeof *b->calls.items, compare_calls, NULL);
    for (size_t i = 0; ok && i < b->calls.count; i++) {
        struct ff_call_edge edge = b->calls.items[i].edge;
        double size = size_of(&edge.weight);
        if (size == 0 || (called[edge.callee] && (!spare || size < whole * LEAST_EDGE_SHARE)))
            continue;
        spare -= called[edge.callee];
        called[edge.callee] = true;
        ok = FF_PUSH(b->graph->edges, edge);
    }
    free(called);
    return ok;
}

bool ff_call_graph_build(struct ff_call_graph *graph, const struct ff_profile *profile,
                         const struct ff_comparison *comparison, size_t most_nodes,
                         struct ff_error *err)
{
    *graph = (struct ff_call_graph){0};
    struct builder b = {graph, profile, comparison,
                        .runs = comparison ? profile->columns.count : 1};
    if (!(comparison ? ff_compare_functions(&b.functions, comparison, err)
                     : ff_function_tree_build(&b.functions.tree, profile, err)))
        return false;
    b.frame_tallies =
        ff_zeroed(b.functions.tree.view.nodes.count * b.runs, sizeof *b.frame_tallies);
    b.own_tallies = ff_zeroed(b.functions.tree.view.nodes.count * b.runs, sizeof *b.own_tallies);
    b.place = ff_unset_ids(b.functions.tree.functions.count);
    bool ok = b.frame_tallies && b.own_tallies && b.place && (comparison || tally_profile(&b));
    if (ok && comparison)
        tally_diff(&b);
    if (ok) {
        struct ff_change whole = weigh(&b, b.frame_tallies, 1);
        ok = choose_nodes(&b, most_nodes, size_of(&whole)) &&
             choose_edges(&b, most_nodes, size_of(&whole));
    }
    free(b.frame_tallies);
    free(b.own_tallies);
    free(b.place);
    free(b.calls.items);
    free(b.call_tallies.items);
    ff_function_changes_free(&b.functions);
    if (!ok)
        ff_call_graph_free(graph);
    return ok || ff_fail_memory(err);
}

void ff_call_graph_free(struct ff_call_graph *graph)
{
    free(graph->nodes.items);
    free(graph->edges.items);
    *graph = (struct ff_call_graph){0};
}
