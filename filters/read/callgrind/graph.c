/* Functions are visited callers first. Each gets a list of paths that lead to it, with the share of
 * its cost that each stands for, made from the lists of its callers. Calls that close a cycle are
 * left out, so a function is on a stack at most once. */
#include "filters/read/callgrind/graph.h"

/* The number of paths grows exponentially with depth. One that stands for less than 1/RESOLUTION of
 * the total joins the larger paths through the same call, as all do once there are MAX_PATHS. */
enum { RESOLUTION = 50000, MAX_PATHS = 1 << 21 };

struct path {
    ff_node_id callers;
    double share;
};

struct function {
    uint32_t first_entry, first_call; /* lists, costliest first, that end in FF_NONE */
    uint32_t unvisited;               /* the rest of its entries, during the search */
    bool seen;
    size_t first_path, path_count;
};

struct estimate {
    struct ff_profile *profile;
    const struct ff_call_graph *graph;
    const struct ff_graph_event *event;
    struct function *functions;
    uint32_t *next_entry, *next_call; /* by entry */
    uint32_t *order;                  /* functions, callers first */
    FF_ARRAY(struct path) paths;
    double least_cost;
};

static uint64_t cost_of(const struct ff_graph_event *event, uint32_t entry)
{
    return entry < event->costs.count ? event->costs.items[entry] : 0;
}

static int cheaper_first(const void *a, const void *b, void *event)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = FF_ORDER(cost_of(event, left), cost_of(event, right));
    return order ? order : FF_ORDER(right, left);
}

static void link_entries(struct estimate *e, uint32_t *sorted)
{
    const struct ff_call_graph *graph = e->graph;
    for (uint32_t i = 0; i < graph->function_count; i++)
        e->functions[i].first_entry = e->functions[i].first_call = FF_NONE;
    for (uint32_t i = 0; i < graph->entries.count; i++)
        sorted[i] = i;
    ff_sort(sorted, graph->entries.count, sizeof *sorted, cheaper_first, graph->events.items);
    for (size_t i = 0; i < graph->entries.count; i++) {
        uint32_t id = sorted[i];
        struct ff_graph_entry entry = graph->entries.items[id];
        struct function *owner = &e->functions[entry.function];
        e->next_entry[id] = owner->first_entry;
        owner->first_entry = owner->unvisited = id;
        if (entry.callee != FF_NONE && entry.callee != entry.function) {
            e->next_call[id] = e->functions[entry.callee].first_call;
            e->functions[entry.callee].first_call = id;
        }
    }
}

/* A depth-first search that takes the costliest calls first, so that a cycle is entered where most
 * of its cost enters. `order` fills from its end, and its start serves as the search's stack. */
static void search_from(struct estimate *e, uint32_t start, size_t *unordered)
{
    if (e->functions[start].seen)
        return;
    size_t depth = 0;
    e->functions[start].seen = true;
    e->order[depth++] = start;
    while (depth) {
        struct function *function = &e->functions[e->order[depth - 1]];
        if (function->first_entry == FF_NONE || function->unvisited == FF_NONE) {
            e->order[--*unordered] = e->order[--depth];
            continue;
        }
        uint32_t callee = e->graph->entries.items[function->unvisited].callee;
        function->unvisited = e->next_entry[function->unvisited];
        if (callee != FF_NONE && !e->functions[callee].seen) {
            e->functions[callee].seen = true;
            e->order[depth++] = callee;
        }
    }
}

static void order_functions(struct estimate *e, const uint32_t *sorted)
{
    const struct ff_call_graph *graph = e->graph;
    size_t unordered = graph->function_count;
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (e->functions[i].first_call == FF_NONE)
            search_from(e, i, &unordered);
    /* What is left hangs from cycles that nothing calls. */
    for (size_t i = graph->entries.count; i-- > 0;)
        search_from(e, graph->entries.items[sorted[i]].function, &unordered);
}

static int larger_share_first(const void *a, const void *b, void *context)
{
    (void)context;
    const struct path *left = a, *right = b;
    return FF_ORDER(right->share, left->share);
}

/* Extends the caller's paths by a call that accounts for `share` of the callee. */
static void add_paths_through(struct estimate *e, uint32_t call, double share)
{
    struct ff_graph_entry entry = e->graph->entries.items[call];
    const struct function *caller = &e->functions[entry.function];
    double cost = (double)cost_of(e->event, call), kept = 0;
    size_t first = e->paths.count;
    for (size_t i = 0; i < caller->path_count; i++) {
        struct path path = e->paths.items[caller->first_path + i];
        if (i && (path.share * cost < e->least_cost || e->paths.count >= MAX_PATHS))
            break;
        path.callers = ff_child(e->profile, path.callers, entry.frame);
        kept += path.share;
        ff_profile_allocated(e->profile, FF_PUSH(e->paths, path));
    }
    for (size_t i = first; kept > 0 && i < e->paths.count; i++)
        e->paths.items[i].share *= share / kept;
}

/* A caller without paths comes later in the order: its call closes a cycle. */
static double weight_of(const struct estimate *e, uint32_t call, bool by_count)
{
    struct ff_graph_entry entry = e->graph->entries.items[call];
    if (!e->functions[entry.function].path_count)
        return 0;
    return (double)(by_count ? FF_MAX(entry.calls, 1) : cost_of(e->event, call));
}

static void find_paths(struct estimate *e, struct function *function)
{
    size_t first = e->paths.count;
    for (int by_count = 0; by_count < 2 && e->paths.count == first; by_count++) {
        double all = 0;
        for (uint32_t call = function->first_call; call != FF_NONE; call = e->next_call[call])
            all += weight_of(e, call, by_count);
        for (uint32_t call = function->first_call; call != FF_NONE; call = e->next_call[call])
            if (weight_of(e, call, by_count) > 0)
                add_paths_through(e, call, weight_of(e, call, by_count) / all);
    }
    if (e->paths.count == first &&
        !ff_profile_allocated(e->profile, FF_PUSH(e->paths, (struct path){FF_ROOT, 1})))
        return;
    function->first_path = first;
    function->path_count = e->paths.count - first;
    ff_sort(e->paths.items + first, function->path_count, sizeof(struct path), larger_share_first,
            NULL);
}

static void add_cost(struct estimate *e, struct path path, ff_frame_id frame, uint64_t cost)
{
    ff_node_id node = ff_child(e->profile, path.callers, frame);
    ff_add(e->profile, ff_row(e->profile, node, 0, e->event->column),
           ff_value_of(cost * e->event->scale), 0);
}

/* In whole numbers. The largest path takes what rounding leaves. */
static void divide_cost(struct estimate *e, const struct function *function, uint32_t entry)
{
    const struct path *paths = e->paths.items + function->first_path;
    ff_frame_id frame = e->graph->entries.items[entry].frame;
    uint64_t cost = cost_of(e->event, entry), left = cost;
    for (size_t i = 1; i < function->path_count; i++) {
        uint64_t part = (uint64_t)((double)cost * paths[i].share + 0.5);
        if (!part || part >= left)
            break;
        add_cost(e, paths[i], frame, part);
        left -= part;
    }
    if (left)
        add_cost(e, paths[0], frame, left);
}

static void estimate_event(struct estimate *e)
{
    const struct ff_call_graph *graph = e->graph;
    double total = 0;
    for (uint32_t i = 0; i < e->event->costs.count; i++)
        if (graph->entries.items[i].callee == FF_NONE)
            total += (double)cost_of(e->event, i);
    e->least_cost = FF_MAX(total / RESOLUTION, 1);
    e->paths.count = 0;
    for (uint32_t i = 0; i < graph->function_count; i++)
        e->functions[i].path_count = 0;
    for (uint32_t i = 0; total > 0 && i < graph->function_count && !e->profile->failure; i++) {
        struct function *function = &e->functions[e->order[i]];
        find_paths(e, function);
        for (uint32_t id = function->first_entry; id != FF_NONE && function->path_count;
             id = e->next_entry[id])
            if (graph->entries.items[id].callee == FF_NONE)
                divide_cost(e, function, id);
    }
}

void ff_estimate_stacks(struct ff_profile *profile, const struct ff_call_graph *graph)
{
    struct estimate e = {.profile = profile,
                         .graph = graph,
                         .functions = ff_zeroed(graph->function_count, sizeof *e.functions),
                         .next_entry = ff_unset_ids(graph->entries.count),
                         .next_call = ff_unset_ids(graph->entries.count),
                         .order = ff_zeroed(graph->function_count, sizeof *e.order)};
    uint32_t *sorted = ff_unset_ids(graph->entries.count);
    bool allocated = e.functions && e.next_entry && e.next_call && e.order && sorted;
    ff_profile_allocated(profile, allocated);
    if (allocated && graph->events.count) {
        link_entries(&e, sorted);
        order_functions(&e, sorted);
        for (size_t i = 0; i < graph->events.count; i++) {
            e.event = &graph->events.items[i];
            estimate_event(&e);
        }
    }
    free(sorted);
    free(e.functions);
    free(e.next_entry);
    free(e.next_call);
    free(e.order);
    free(e.paths.items);
}
