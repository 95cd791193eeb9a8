#include "analysis/function_table.h"

#include "profile/kind.h"

struct tally {
    ff_value self, total;
    enum { UNTRIED, OTHER, WANTED } verdict;
};

struct builder {
    const struct ff_profile *profile;
    struct ff_regex *callees;
    struct tally *tallies;  /* by name; the empty name also stands for "no caller" */
    ff_value *total;        /* by node */
    uint32_t *first, *next; /* the children that have weight */
    uint32_t *active;       /* by name: how often it is credited on the current stack */
};

static ff_str name_at(const struct builder *b, ff_node_id node)
{
    return b->profile->frames.items[b->profile->nodes.items[node].frame].name;
}

static bool is_wanted(struct builder *b, ff_str name)
{
    struct tally *tally = &b->tallies[name];
    if (tally->verdict == UNTRIED) {
        struct ff_span text = ff_string(b->profile, name);
        bool wanted = ff_regex_matches(b->callees, text) ||
                      (ff_take_kind_suffix(&text) && ff_regex_matches(b->callees, text));
        tally->verdict = wanted ? WANTED : OTHER;
    }
    return tally->verdict == WANTED;
}

/* The name that a node's cost is listed under, or FF_NONE. */
static ff_str credited(struct builder *b, ff_node_id node)
{
    if (!b->callees)
        return name_at(b, node);
    return node && is_wanted(b, name_at(b, node)) ? name_at(b, b->profile->nodes.items[node].parent)
                                                  : FF_NONE;
}

static void weigh_nodes(struct builder *b)
{
    const struct ff_profile *profile = b->profile;
    for (size_t i = 0; i < profile->rows.count; i++)
        if (profile->rows.items[i].column == profile->primary)
            b->total[profile->rows.items[i].node] += profile->rows.items[i].weight;
    for (ff_node_id node = 0; node < profile->nodes.count; node++) {
        ff_str name = b->total[node] ? credited(b, node) : FF_NONE;
        if (name != FF_NONE)
            b->tallies[name].self += b->total[node];
    }
    if (!b->callees)
        b->tallies[0].total = b->total[FF_ROOT];
    for (ff_node_id node = (ff_node_id)profile->nodes.count - 1; node > 0; node--) {
        ff_node_id parent = profile->nodes.items[node].parent;
        if (b->total[node]) {
            b->total[parent] += b->total[node];
            b->next[node] = b->first[parent];
            b->first[parent] = node;
        }
    }
}

/* Depth first, so that only a function's outermost frame on each stack adds to its total. */
static void add_totals(struct builder *b)
{
    for (ff_node_id node = b->first[FF_ROOT]; node;) {
        ff_str name = credited(b, node);
        if (name != FF_NONE && b->active[name]++ == 0)
            b->tallies[name].total += b->total[node];
        ff_node_id next = b->first[node];
        for (; node && !next; node = b->profile->nodes.items[node].parent) {
            name = credited(b, node);
            if (name != FF_NONE)
                b->active[name]--;
            next = b->next[node];
        }
        node = next;
    }
}

static int compare_costs(const void *a, const void *b, void *by_total)
{
    const struct ff_function_cost *x = a, *y = b;
    int self = FF_ORDER(y->self, x->self), total = FF_ORDER(y->total, x->total);
    int order = *(const bool *)by_total ? 2 * total + self : 2 * self + total;
    return order ? order : ff_span_compare(x->name, y->name);
}

bool ff_function_table_build(ff_function_table *table, const struct ff_profile *profile,
                             struct ff_regex *callees, bool by_total, struct ff_error *err)
{
    size_t names = profile->strings.texts.count, nodes = profile->nodes.count;
    struct builder b = {
        .profile = profile,
        .callees = callees,
        .tallies = ff_zeroed(names, sizeof *b.tallies),
        .total = ff_zeroed(nodes, sizeof *b.total),
        .first = ff_zeroed(nodes, sizeof *b.first),
        .next = ff_zeroed(nodes, sizeof *b.next),
        .active = ff_zeroed(names, sizeof *b.active),
    };
    bool ok = b.tallies && b.total && b.first && b.next && b.active;
    if (ok) {
        weigh_nodes(&b);
        add_totals(&b);
    }
    for (ff_str name = 0; ok && name < names; name++) {
        struct ff_function_cost cost = {name      ? ff_string(profile, name)
                                        : callees ? FF_SPAN("[root]")
                                                  : FF_SPAN("[no frame]"),
                                        b.tallies[name].self, b.tallies[name].total};
        ok = !cost.total || FF_PUSH(*table, cost);
    }
    ff_sort(table->items, table->count, sizeof *table->items, compare_costs, &by_total);
    free(b.tallies);
    free(b.total);
    free(b.first);
    free(b.next);
    free(b.active);
    return ok ? !callees || ff_regex_ok(callees, err) : ff_fail_memory(err);
}
