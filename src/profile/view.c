#include "profile/view.h"

#include "profile/canonical.h"

/* A profile node that waits for its place, under the view node `parent`. */
struct candidate {
    ff_node_id node;
    ff_str name;
    uint32_t parent;
};

struct builder {
    struct ff_view *view;
    const struct ff_profile *profile;
    const double *sizes;
    double min_size;
    ff_node_id *next_sibling;
    FF_ARRAY(struct candidate) pending;
    FF_ARRAY(ff_node_id) group;
};

static int compare_backwards(const void *a, const void *b, void *context)
{
    ff_str x = ((const struct candidate *)a)->name, y = ((const struct candidate *)b)->name;
    return x == y ? 0 : ff_span_compare(ff_string(context, y), ff_string(context, x));
}

/* Moves the candidates that share the next name and parent into `group`. */
static bool take_group(struct builder *b, double *size)
{
    struct candidate first = b->pending.items[b->pending.count - 1];
    b->group.count = 0;
    *size = 0;
    while (b->pending.count) {
        struct candidate next = b->pending.items[b->pending.count - 1];
        if (next.name != first.name || next.parent != first.parent)
            break;
        if (!FF_PUSH(b->group, next.node))
            return false;
        *size += b->sizes[next.node];
        b->pending.count--;
    }
    return true;
}

static ff_frame_id largest_frame(const struct builder *b)
{
    const struct ff_node *nodes = b->profile->nodes.items;
    ff_node_id best = b->group.items[0];
    for (size_t i = 1; i < b->group.count; i++) {
        ff_node_id node = b->group.items[i];
        if (b->sizes[node] > b->sizes[best] ||
            (b->sizes[node] == b->sizes[best] &&
             ff_frame_compare(b->profile, nodes[node].frame, nodes[best].frame) < 0))
            best = node;
    }
    return nodes[best].frame;
}

/* Most nodes have one child, which needs no sorting or grouping. Places the chain of those that
 * follows the view's last node, and makes its end the group. */
static bool place_chain(struct builder *b)
{
    struct ff_view *view = b->view;
    const struct ff_node *nodes = b->profile->nodes.items;
    ff_node_id node = b->group.items[0];
    uint32_t index = (uint32_t)view->nodes.count - 1, depth = view->nodes.items[index].depth;
    for (ff_node_id child; (child = nodes[node].first_child) && !b->next_sibling[child] &&
                           b->sizes[child] > 0 && b->sizes[child] >= b->min_size;
         node = child, index++) {
        view->index[node] = index;
        struct ff_view_node placed = {index, index + 2, ++depth, nodes[child].frame};
        if (!FF_PUSH(view->nodes, placed))
            return false;
    }
    b->group.items[0] = node;
    return true;
}

static bool place_group(struct builder *b, uint32_t parent)
{
    struct ff_view *view = b->view;
    const struct ff_profile *profile = b->profile;
    uint32_t index = (uint32_t)view->nodes.count;
    struct ff_view_node placed = {
        parent, index + 1, index ? view->nodes.items[parent].depth + 1 : 0, largest_frame(b)};
    if (!FF_PUSH(view->nodes, placed) || (b->group.count == 1 && !place_chain(b)))
        return false;
    index = (uint32_t)view->nodes.count - 1;
    view->depth = FF_MAX(view->depth, view->nodes.items[index].depth);
    size_t base = b->pending.count;
    for (size_t i = 0; i < b->group.count; i++) {
        ff_node_id node = b->group.items[i];
        view->index[node] = index;
        for (ff_node_id child = profile->nodes.items[node].first_child; child;
             child = b->next_sibling[child]) {
            ff_str name = profile->frames.items[profile->nodes.items[child].frame].name;
            if (b->sizes[child] > 0 && !FF_PUSH(b->pending, (struct candidate){child, name, index}))
                return false;
        }
    }
    if (b->pending.count > base + 1)
        ff_sort(b->pending.items + base, b->pending.count - base, sizeof *b->pending.items,
                compare_backwards, profile);
    return true;
}

bool ff_view_build(struct ff_view *view, const struct ff_profile *profile, const double *sizes,
                   double min_size, struct ff_error *err)
{
    *view = (struct ff_view){.index = ff_unset_ids(profile->nodes.count)};
    struct builder b = {.view = view,
                        .profile = profile,
                        .sizes = sizes,
                        .min_size = min_size,
                        .next_sibling = ff_next_siblings(profile)};
    bool ok = view->index && b.next_sibling && FF_PUSH(b.group, FF_ROOT) && place_group(&b, 0);
    while (ok && b.pending.count) {
        uint32_t parent = b.pending.items[b.pending.count - 1].parent;
        double size;
        ok = take_group(&b, &size) && (size < min_size || place_group(&b, parent));
    }
    for (size_t i = view->nodes.count; ok && i-- > 1;) {
        struct ff_view_node *parent = &view->nodes.items[view->nodes.items[i].parent];
        parent->end = FF_MAX(parent->end, view->nodes.items[i].end);
    }
    free(b.next_sibling);
    free(b.pending.items);
    free(b.group.items);
    if (!ok)
        ff_view_free(view);
    return ok || ff_fail_memory(err);
}

bool ff_view_build_all(struct ff_view *view, const struct ff_profile *profile, struct ff_error *err)
{
    *view = (struct ff_view){0};
    double *sizes = ff_node_sizes(profile, FF_ALL_COLUMNS);
    bool ok = sizes ? ff_view_build(view, profile, sizes, 0, err) : ff_fail_memory(err);
    free(sizes);
    return ok;
}

void ff_view_free(struct ff_view *view)
{
    free(view->nodes.items);
    free(view->index);
    *view = (struct ff_view){0};
}

/* By profile node: its place in the view, or that of its nearest caller there. */
static uint32_t *nearest_places(const struct ff_view *view, const struct ff_profile *profile)
{
    uint32_t *places = ff_zeroed(profile->nodes.count, sizeof *places);
    for (size_t node = 1; places && node < profile->nodes.count; node++)
        places[node] = view->index[node] != FF_NONE ? view->index[node]
                                                    : places[profile->nodes.items[node].parent];
    return places;
}

struct ff_cost *ff_view_costs(const struct ff_view *view, const struct ff_profile *profile,
                              ff_column_id column)
{
    uint32_t *places = nearest_places(view, profile);
    struct ff_cost *costs = places ? ff_zeroed(view->nodes.count, sizeof *costs) : NULL;
    for (size_t i = 0; costs && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != column)
            continue;
        struct ff_cost *cost = &costs[places[row->node]];
        cost->total += row->weight;
        cost->total_count += row->count;
        if (view->index[row->node] != FF_NONE) {
            cost->self += row->weight;
            cost->self_count += row->count;
        }
    }
    for (size_t i = view->nodes.count; costs && i-- > 1;) {
        costs[view->nodes.items[i].parent].total += costs[i].total;
        costs[view->nodes.items[i].parent].total_count += costs[i].total_count;
    }
    free(places);
    return costs;
}
