#include "profile/view.h"

#include <stdatomic.h>

#include "profile/canonical.h"
#include "profile/view_plan.h"

/* The place of a run's first node. `end` is that of all its nodes. */
struct spot {
    uint32_t start, end, parent, depth;
};

struct builder {
    struct ff_view *view;
    const struct ff_profile *profile;
    const struct ff_stems *stems;
    struct ff_view_plan plan;
    struct spot *trunk;       /* by run */
    struct ff_place *reached; /* by stem: the place of its last node that has one */
    uint32_t depths[FF_MAX_THREADS];
    atomic_size_t next_subtree;
    atomic_bool failed;
};

/* Places the `count` runs of a subtree, which start at `first` in their list. spots[0] is given. */
static void find_spots(struct spot *spots, const struct ff_run_list *list, size_t first,
                       size_t count)
{
    const struct ff_run *runs = list->runs.items + first;
    spots[0].end = spots[0].start + runs[0].length;
    for (size_t i = 1; i < count; i++) {
        size_t parent = runs[i].parent - first;
        uint32_t start = spots[i - 1].end, above = runs[parent].length;
        spots[i] = (struct spot){start, start + runs[i].length, spots[parent].start + above - 1,
                                 spots[parent].depth + above};
    }
    for (size_t i = count; i-- > 1;) {
        struct spot *parent = &spots[runs[i].parent - first];
        parent->end = FF_MAX(parent->end, spots[i].end);
    }
}

/* The frame of the largest member, `ahead` nodes further along their stems. */
static ff_frame_id largest_frame(const struct builder *b, const struct ff_member *members,
                                 size_t count, ff_node_id ahead)
{
    const struct ff_node *nodes = b->profile->nodes.items + ahead;
    const struct ff_member *best = members;
    for (const struct ff_member *other = best + 1; other < members + count; other++) {
        int order = FF_ORDER(b->stems->items[other->stem].size, b->stems->items[best->stem].size);
        if (order > 0 || (!order && ff_frame_compare(b->profile, nodes[other->node].frame,
                                                     nodes[best->node].frame) < 0))
            best = other;
    }
    return nodes[best->node].frame;
}

/* Returns the depth of the run's last node. */
static uint32_t fill_run(struct builder *b, const struct ff_run_list *list, size_t index,
                         struct spot spot)
{
    struct ff_view *view = b->view;
    struct ff_run run = list->runs.items[index];
    const struct ff_member *members = list->members.items + run.first_member;
    for (uint32_t i = 0, parent = spot.parent; i < run.length; parent = spot.start + i++)
        view->nodes.items[spot.start + i] = (struct ff_view_node){
            parent, spot.end, spot.depth + i, largest_frame(b, members, run.member_count, i)};
    for (const struct ff_member *each = members; each < members + run.member_count; each++) {
        for (uint32_t i = 0; view->index && i < run.length; i++)
            view->index[each->node + i] = spot.start + i;
        b->reached[each->stem] =
            (struct ff_place){spot.start + run.length - 1,
                              each->node + run.length > ff_stem_last(b->stems, each->stem)};
    }
    return spot.depth + run.length - 1;
}

static void fill_subtrees(void *context, unsigned thread)
{
    enum { AHEAD = 4 }; /* a run's first node is fetched this many runs before it is needed */
    struct builder *b = context;
    FF_ARRAY(struct spot) spots = {0};
    uint32_t depth = 0;
    for (size_t next; (next = b->next_subtree++) < b->plan.subtrees.count;) {
        struct ff_subtree subtree = b->plan.subtrees.items[next];
        const struct ff_run_list *list = &b->plan.lists[subtree.list];
        if (!FF_RESERVE(spots, subtree.run_count) || !spots.items) {
            b->failed = true;
            break;
        }
        spots.items[0] = b->trunk[subtree.in_trunk];
        find_spots(spots.items, list, subtree.first_run, subtree.run_count);
        for (size_t i = 0; i < subtree.run_count; i++) {
            size_t soon = FF_MIN(subtree.first_run + i + AHEAD, list->runs.count - 1);
            ff_prefetch(b->profile->nodes.items +
                        list->members.items[list->runs.items[soon].first_member].node);
            uint32_t reached = fill_run(b, list, subtree.first_run + i, spots.items[i]);
            depth = FF_MAX(depth, reached);
        }
    }
    b->depths[thread] = depth;
    free(spots.items);
}

/* The trunk comes first, since a stem may go on from there into a subtree. */
static bool fill(struct builder *b)
{
    const struct ff_view_plan *plan = &b->plan;
    struct ff_view *view = b->view;
    if (!(b->trunk = ff_zeroed(plan->trunk.runs.count, sizeof *b->trunk)))
        return false;
    find_spots(b->trunk, &plan->trunk, 0, plan->trunk.runs.count);
    if (!FF_RESERVE(view->nodes, b->trunk[0].end))
        return false;
    view->nodes.count = b->trunk[0].end;
    for (size_t i = 0, subtree = 0; i < plan->trunk.runs.count; i++) {
        bool is_subtree =
            subtree < plan->subtrees.count && plan->subtrees.items[subtree].in_trunk == i;
        uint32_t depth = is_subtree ? 0 : fill_run(b, &plan->trunk, i, b->trunk[i]);
        view->depth = FF_MAX(view->depth, depth);
        subtree += is_subtree;
    }
    unsigned threads = plan->subtrees.count ? ff_threads_for_nodes(b->profile) : 0;
    ff_parallel(threads, fill_subtrees, b);
    for (unsigned i = 0; i < threads; i++)
        view->depth = FF_MAX(view->depth, b->depths[i]);
    return !b->failed;
}

static void place_rows(struct builder *b)
{
    for (size_t id = 1; id < b->stems->count; id++)
        if (!b->reached[id].node)
            b->reached[id].node = b->reached[b->stems->items[id].parent].node;
    for (size_t i = 0; i < b->profile->rows.count; i++)
        b->view->rows[i] = b->reached[ff_stem_of(b->stems, b->profile->rows.items[i].node)];
}

/* Fills the view's index too, if it has one. */
static bool build(struct ff_view *view, const struct ff_profile *profile,
                  const struct ff_stems *stems, double min_size)
{
    struct builder b = {.view = view,
                        .profile = profile,
                        .stems = stems,
                        .reached = ff_zeroed(stems->count, sizeof *b.reached)};
    view->rows = ff_zeroed(profile->rows.count, sizeof *view->rows);
    bool ok =
        ff_view_plan_make(&b.plan, profile, stems, min_size) && view->rows && b.reached && fill(&b);
    if (ok)
        place_rows(&b);
    ff_view_plan_free(&b.plan);
    free(b.trunk);
    free(b.reached);
    return ok;
}

static bool give_up(struct ff_view *view, struct ff_error *err)
{
    ff_view_free(view);
    return ff_fail_memory(err);
}

bool ff_view_build(struct ff_view *view, const struct ff_profile *profile,
                   const struct ff_stems *stems, double min_size, struct ff_error *err)
{
    *view = (struct ff_view){0};
    return build(view, profile, stems, min_size) || give_up(view, err);
}

bool ff_view_build_all(struct ff_view *view, const struct ff_profile *profile, struct ff_error *err)
{
    struct ff_stems stems;
    *view = (struct ff_view){.index = ff_unset_ids(profile->nodes.count)};
    bool ok = ff_stems_of(&stems, profile, FF_ALL_COLUMNS) && view->index &&
              build(view, profile, &stems, 0);
    ff_stems_free(&stems);
    return ok || give_up(view, err);
}

void ff_view_free(struct ff_view *view)
{
    free(view->nodes.items);
    free(view->rows);
    free(view->index);
    *view = (struct ff_view){0};
}

struct ff_cost *ff_view_costs(const struct ff_view *view, const struct ff_profile *profile,
                              ff_column_id column)
{
    struct ff_cost *costs = ff_zeroed(view->nodes.count, sizeof *costs);
    for (size_t i = 0; costs && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != column)
            continue;
        struct ff_cost *cost = &costs[view->rows[i].node];
        cost->total += row->weight;
        cost->total_count += row->count;
        if (view->rows[i].whole) {
            cost->self += row->weight;
            cost->self_count += row->count;
        }
    }
    for (size_t i = view->nodes.count; costs && i-- > 1;) {
        costs[view->nodes.items[i].parent].total += costs[i].total;
        costs[view->nodes.items[i].parent].total_count += costs[i].total_count;
    }
    return costs;
}
