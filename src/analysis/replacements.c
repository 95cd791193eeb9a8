/* A call that only one side makes is an "entry". Where a caller has entries on both sides, they
 * become one function. That takes in their callees too, so that a hash table is not blamed for
 * calling malloc more than the tree it replaced. But a function that was only renamed must not hide
 * what changes in its callees, so there the callees that both sides have are kept apart. */
#include "analysis/replacements.h"

#include <math.h>

#include "analysis/statistics.h"

/* A call is still an entry if the other side has this share of its cost. */
#define STRAY_SHARE 0.02
/* Code too small to be sure of is paired if it has this share of the cost of its counterpart. */
#define COMPARABLE_SHARE 0.25
/* It is a new name if the same callees still cost this share of the old code, or if they have
 * WRAPPED_SHARE of the cost on both sides. */
#define KEPT_SHARE 0.8
#define WRAPPED_SHARE 0.9
/* Code moved into or out of its caller if the caller's own cost made up for this share of it. */
#define INLINED_SHARE 0.5
/* Smaller parts of a replacement, such as a destructor, count in its cost but not in its name. */
#define MENTIONED_SHARE 0.05

/* The costs of one function under another. */
struct pair {
    uint32_t caller, callee;
    double cost[2];
    int side;    /* of a call that is an entry; otherwise -1 */
    bool counts; /* the entry is part of what replaces or is replaced */
};

struct pairs {
    FF_ARRAY(struct pair) list;
    struct ff_map index;
};

/* What a caller's entries come to, by side. */
struct site {
    double cost[2];
    double own[2];    /* in functions that the other side lacks */
    double shared[2]; /* in callees that the entries of both sides have */
    double kept;      /* the part of `shared` that both sides spend */
    double largest[2];
    bool sure[2];
    bool same_route; /* entries of both sides were reached through the same function */
    enum { UNCHANGED, REPLACED, RENAMED, INLINED } outcome;
    struct ff_replacement replacement;
};

struct place {
    double total[2], self[2];
    uint32_t call;
    uint32_t entry; /* the call that led here with no lasting function since, or FF_NONE */
    uint32_t site;  /* the site that takes this node in, or FF_NONE */
    uint32_t route; /* the nearest other lasting function among its callers */
    bool whole;     /* and all of its callees */
};

struct joiner {
    const struct ff_comparison *comparison;
    struct ff_function_changes *functions;
    const struct ff_view_node *nodes;
    size_t count;
    uint32_t root; /* stands for the root among the functions */
    struct place *places;
    struct site *sites; /* by function */
    struct pairs calls, callees, routes;
};

/* FF_NONE if memory ran out. */
static uint32_t pair_of(struct pairs *pairs, uint32_t caller, uint32_t callee)
{
    uint32_t id = ff_map_get(&pairs->index, caller, callee);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)pairs->list.count;
    return FF_PUSH(pairs->list, (struct pair){caller, callee, .side = -1}) &&
                   ff_map_put(&pairs->index, caller, callee, id)
               ? id
               : FF_NONE;
}

static bool is_stray(double cost, double other)
{
    return cost <= STRAY_SHARE * other;
}

static bool is_lasting(const struct joiner *j, uint32_t function)
{
    if (function == j->root)
        return true;
    const struct ff_change *change = &j->functions->changes[FF_TOTAL_OF(function)];
    return !is_stray(change->before, change->after) && !is_stray(change->after, change->before);
}

static bool measure_calls(struct joiner *j)
{
    const struct ff_function_tree *tree = &j->functions->tree;
    struct ff_amounts *own = ff_own_amounts(j->comparison);
    for (size_t i = 0; own && i < j->comparison->profile->nodes.count; i++)
        for (int side = 0; tree->view.index[i] != FF_NONE && side < 2; side++)
            j->places[tree->view.index[i]].self[side] += own[i].side[side];
    bool ok = own != NULL;
    free(own);
    for (size_t i = j->count; ok && i-- > 1;) {
        struct place *place = &j->places[i];
        uint32_t parent = j->nodes[i].parent;
        place->call =
            pair_of(&j->calls, parent ? tree->function[parent] : j->root, tree->function[i]);
        ok = place->call != FF_NONE;
        for (int side = 0; ok && side < 2; side++) {
            place->total[side] += place->self[side];
            j->places[parent].total[side] += place->total[side];
            j->calls.list.items[place->call].cost[side] += place->total[side];
        }
    }
    return ok;
}

/* A frame such as [unknown] or [libc.so.6] is many functions, whose calls have nothing in common.
 */
static bool is_unnamed(const struct joiner *j, uint32_t function)
{
    if (function == j->root)
        return false;
    ff_frame_id frame = j->functions->tree.functions.items[function];
    struct ff_span name = ff_frame_name(j->comparison->profile, frame);
    return ff_span_starts(name, "[") && ff_span_ends(name, "]");
}

/* Rare calls are on one side only by chance. */
static void find_entries(struct joiner *j)
{
    const struct ff_comparison *c = j->comparison;
    const struct ff_function_tree *tree = &j->functions->tree;
    double rates[2];
    for (int side = 0; side < 2; side++)
        rates[side] = c->side[side].runs / c->side[side].sample_weight;
    for (size_t i = 0; i < j->calls.list.count; i++) {
        struct pair *call = &j->calls.list.items[i];
        int side = call->cost[FF_AFTER] > call->cost[FF_BEFORE];
        if (!is_stray(call->cost[!side], call->cost[side]) ||
            call->cost[side] * rates[side] < FF_LEAST_SAMPLES / 2.0 ||
            !is_lasting(j, call->caller) || is_unnamed(j, call->caller) ||
            ff_is_unsampled(ff_frame_name(c->profile, tree->functions.items[call->callee])))
            continue;
        double z = ff_sampling_z(call->cost[0] * rates[0], call->cost[1] * rates[1],
                                 rates[1] / (rates[0] + rates[1]));
        struct site *site = &j->sites[call->caller];
        call->side = side;
        site->cost[side] += call->cost[side];
        site->sure[side] |=
            ff_corrected_confidence(ff_normal_p(z), (double)j->functions->tests) >= c->confidence;
    }
}

/* Splits the cost of each site's entries into their own and that of each lasting callee. */
static bool measure_callees(struct joiner *j)
{
    j->places[0].entry = FF_NONE;
    for (size_t i = 1; i < j->count; i++) {
        struct place *place = &j->places[i];
        uint32_t function = j->functions->tree.function[i];
        uint32_t id = j->calls.list.items[place->call].side >= 0
                          ? place->call
                          : j->places[j->nodes[i].parent].entry;
        place->entry = is_lasting(j, function) ? FF_NONE : id;
        if (id == FF_NONE)
            continue;
        const struct pair *entry = &j->calls.list.items[id];
        if (place->entry != FF_NONE) {
            j->sites[entry->caller].own[entry->side] += place->self[entry->side];
            continue;
        }
        uint32_t callee = pair_of(&j->callees, entry->caller, function);
        if (callee == FF_NONE)
            return false;
        j->callees.list.items[callee].cost[entry->side] += place->total[entry->side];
    }
    for (size_t i = 0; i < j->callees.list.count; i++) {
        const struct pair *callee = &j->callees.list.items[i];
        struct site *site = &j->sites[callee->caller];
        double kept = fmin(callee->cost[0], callee->cost[1]);
        site->kept += kept;
        for (int side = 0; kept > 0 && side < 2; side++)
            site->shared[side] += callee->cost[side];
    }
    return true;
}

/* A dispatcher such as `invoke` serves many callers. What one of them dropped is no excuse for what
 * another added. */
static bool compare_routes(struct joiner *j)
{
    const uint32_t *function = j->functions->tree.function;
    j->places[0].route = j->root;
    for (size_t i = 1; i < j->count; i++) {
        struct place *place = &j->places[i];
        uint32_t parent = j->nodes[i].parent;
        const struct pair *call = &j->calls.list.items[place->call];
        uint32_t above = j->places[parent].route;
        place->route =
            call->caller != function[i] && is_lasting(j, call->caller) ? call->caller : above;
        if (call->side < 0)
            continue;
        uint32_t id = pair_of(&j->routes, above, call->caller);
        if (id == FF_NONE)
            return false;
        double *cost = j->routes.list.items[id].cost;
        cost[call->side] += place->total[call->side];
        j->sites[call->caller].same_route |= cost[FF_BEFORE] > 0 && cost[FF_AFTER] > 0;
    }
    return true;
}

static bool is_shared(const struct joiner *j, uint32_t caller, uint32_t function)
{
    uint32_t id = ff_map_get(&j->callees.index, caller, function);
    return id != FF_NONE && j->callees.list.items[id].cost[0] > 0 &&
           j->callees.list.items[id].cost[1] > 0;
}

static bool is_real(const struct site *site, int side)
{
    return site->sure[side] ||
           (site->sure[!side] && site->cost[side] >= COMPARABLE_SHARE * site->cost[!side]);
}

static void decide(struct joiner *j, uint32_t caller)
{
    struct site *site = &j->sites[caller];
    if (site->same_route && is_real(site, FF_BEFORE) && is_real(site, FF_AFTER)) {
        bool renamed = site->kept >= KEPT_SHARE * site->cost[FF_BEFORE] ||
                       (site->shared[0] >= WRAPPED_SHARE * site->cost[0] &&
                        site->shared[1] >= WRAPPED_SHARE * site->cost[1]);
        site->outcome = renamed ? RENAMED : REPLACED;
    }
    if (site->outcome == REPLACED || caller == j->root)
        return;
    const struct ff_change *self = &j->functions->changes[FF_SELF_OF(caller)];
    double growth = self->after - self->before, moved = site->own[FF_BEFORE] - site->own[FF_AFTER];
    if (site->sure[moved < 0] && is_stray(site->own[moved > 0], site->own[moved < 0]) &&
        growth * moved > 0 &&
        fmin(fabs(growth), fabs(moved)) >= INLINED_SHARE * fmax(fabs(growth), fabs(moved)))
        site->outcome = INLINED;
}

/* Between equals, the function that the view shows first names the replacement. */
static void name_replacements(struct joiner *j)
{
    const ff_frame_id *frames = j->functions->tree.functions.items;
    for (size_t i = j->calls.list.count; i-- > 0;) {
        struct pair *call = &j->calls.list.items[i];
        struct site *site = &j->sites[call->caller];
        call->counts = call->side >= 0 && site->outcome != UNCHANGED &&
                       (site->outcome == REPLACED || !is_shared(j, call->caller, call->callee)) &&
                       (site->outcome != INLINED || !is_lasting(j, call->callee));
        if (!call->counts)
            continue;
        unsigned *count = &site->replacement.counts[call->side];
        *count += call->cost[call->side] >= MENTIONED_SHARE * site->cost[call->side];
        if (call->cost[call->side] > site->largest[call->side]) {
            site->largest[call->side] = call->cost[call->side];
            site->replacement.frames[call->side] = frames[call->callee];
        }
    }
}

/* Sets `*any` if a site needs the tree to change. */
static bool add_functions(struct joiner *j, ff_replacements *replacements, bool *any)
{
    struct ff_function_tree *tree = &j->functions->tree;
    for (uint32_t caller = 0; caller <= j->root; caller++) {
        struct site *site = &j->sites[caller];
        struct ff_replacement *replacement = &site->replacement;
        if (site->outcome == INLINED) {
            replacement->function = caller;
        } else if (site->largest[FF_BEFORE] == 0 || site->largest[FF_AFTER] == 0) {
            /* A wrapper came or went, and there is nothing to pair it with. */
            site->outcome = UNCHANGED;
        } else {
            for (int side = 0; side < 2; side++)
                replacement->counts[side] = FF_MAX(replacement->counts[side], 1);
            replacement->function = (uint32_t)tree->functions.count;
            if (!FF_PUSH(tree->functions, replacement->frames[FF_AFTER]) ||
                !FF_PUSH(*replacements, *replacement))
                return false;
        }
        *any |= site->outcome != UNCHANGED;
    }
    return true;
}

static bool relabel(struct joiner *j)
{
    struct ff_function_tree *tree = &j->functions->tree;
    uint32_t *open_until = ff_zeroed(tree->functions.count, sizeof *open_until);
    j->places[0].site = FF_NONE;
    for (uint32_t i = 1; open_until && i < j->count; i++) {
        struct place *place = &j->places[i];
        const struct place *parent = &j->places[j->nodes[i].parent];
        const struct pair *call = &j->calls.list.items[place->call];
        bool enters = call->counts && j->sites[call->caller].outcome != UNCHANGED;
        place->site = parent->site == FF_NONE && enters ? call->caller : parent->site;
        place->whole = parent->whole;
        if (place->site != FF_NONE && !place->whole) {
            const struct site *site = &j->sites[place->site];
            bool lasting = is_lasting(j, call->callee);
            place->whole = site->outcome == REPLACED || (site->outcome == RENAMED && lasting &&
                                                         !is_shared(j, place->site, call->callee));
            if (lasting && !place->whole)
                place->site = FF_NONE;
        }
        if (place->site != FF_NONE)
            tree->function[i] = j->sites[place->site].replacement.function;
        tree->outermost[i] = i >= open_until[tree->function[i]];
        if (tree->outermost[i])
            open_until[tree->function[i]] = j->nodes[i].end;
    }
    bool ok = open_until != NULL;
    free(open_until);
    return ok;
}

bool ff_join_replacements(ff_replacements *replacements, struct ff_function_changes *functions,
                          const struct ff_comparison *comparison)
{
    struct joiner j = {.comparison = comparison,
                       .functions = functions,
                       .nodes = functions->tree.view.nodes.items,
                       .count = functions->tree.view.nodes.count,
                       .root = (uint32_t)functions->tree.functions.count};
    j.places = ff_zeroed(j.count + 1, sizeof *j.places);
    j.sites = ff_zeroed(j.root + 1, sizeof *j.sites);
    bool any = false, ok = j.places && j.sites && measure_calls(&j);
    if (ok)
        find_entries(&j);
    ok = ok && measure_callees(&j) && compare_routes(&j);
    if (ok) {
        for (uint32_t caller = 0; caller <= j.root; caller++)
            decide(&j, caller);
        name_replacements(&j);
    }
    ok = ok && add_functions(&j, replacements, &any) &&
         (!any || (relabel(&j) && ff_judge_functions(functions, comparison)));
    free(j.places);
    free(j.sites);
    free(j.calls.list.items);
    free(j.callees.list.items);
    free(j.routes.list.items);
    ff_map_free(&j.routes.index);
    ff_map_free(&j.calls.index);
    ff_map_free(&j.callees.index);
    return ok;
}
