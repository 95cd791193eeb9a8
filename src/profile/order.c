#include "profile/order.h"

#include "profile/labels.h"
#include "profile/locations.h"

static int compare_strings(const struct ff_profile *profile, ff_str a, ff_str b)
{
    return a == b ? 0 : ff_span_compare(ff_string(profile, a), ff_string(profile, b));
}

int ff_frame_compare(const struct ff_profile *profile, ff_frame_id a, ff_frame_id b)
{
    const struct ff_frame *x = &profile->frames.items[a], *y = &profile->frames.items[b];
    int order = compare_strings(profile, x->name, y->name);
    if (!order)
        order = compare_strings(profile, x->module, y->module);
    if (!order)
        order = compare_strings(profile, x->file, y->file);
    if (!order)
        order = FF_ORDER(x->line, y->line);
    if (!order)
        order = compare_strings(profile, x->symbol, y->symbol);
    if (!order)
        order = FF_ORDER(x->kind, y->kind);
    return order ? order : ff_location_compare(profile, x->location, y->location);
}

int ff_labels_compare(const struct ff_profile *profile, ff_labels_id a, ff_labels_id b)
{
    struct ff_labels x = ff_labels(profile, a), y = ff_labels(profile, b);
    for (size_t i = 0; a != b && i < x.count && i < y.count; i++) {
        int order = compare_strings(profile, x.items[i].key, y.items[i].key);
        if (!order)
            order = compare_strings(profile, x.items[i].value, y.items[i].value);
        if (order)
            return order;
    }
    return FF_ORDER(x.count, y.count);
}

struct branch {
    ff_node_id node, parent;
    ff_frame_id frame;
};

static int compare_branches(const void *left, const void *right, void *profile)
{
    const struct branch *a = left, *b = right;
    return a->parent != b->parent ? FF_ORDER(a->parent, b->parent)
                                  : ff_frame_compare(profile, a->frame, b->frame);
}

/* Sets, for each node, how many of its parent's rows come before its own. That is 0 for the many
 * nodes that have all of their parent's, so only the others are sorted. */
static bool place_branches(const struct ff_profile *profile, const uint32_t *sizes,
                           uint32_t *starts)
{
    FF_ARRAY(struct branch) branches = {0};
    bool ok = true;
    for (ff_node_id id = 1; ok && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        if (sizes[id] && sizes[id] != sizes[node->parent])
            ok = FF_PUSH(branches, (struct branch){id, node->parent, node->frame});
    }
    ff_sort(branches.items, branches.count, sizeof *branches.items, compare_branches, profile);
    uint32_t end = 0;
    for (size_t i = branches.count; i-- > 0;) {
        const struct branch *branch = &branches.items[i];
        if (i + 1 == branches.count || branch->parent != branch[1].parent)
            end = sizes[branch->parent];
        end = starts[branch->node] = end - sizes[branch->node];
    }
    free(branches.items);
    return ok;
}

/* By node: how many rows have a stack that sorts before it. */
static uint32_t *count_earlier_rows(const struct ff_profile *profile)
{
    const struct ff_node *nodes = profile->nodes.items;
    uint32_t *sizes = ff_zeroed(profile->nodes.count, sizeof *sizes);
    uint32_t *starts = sizes ? ff_zeroed(profile->nodes.count, sizeof *starts) : NULL;
    for (size_t i = 0; starts && i < profile->rows.count; i++)
        sizes[profile->rows.items[i].node]++;
    for (size_t id = profile->nodes.count - 1; starts && id > 0; id--)
        sizes[nodes[id].parent] += sizes[id];
    if (starts && !place_branches(profile, sizes, starts)) {
        free(starts);
        starts = NULL;
    }
    for (size_t id = 1; starts && id < profile->nodes.count; id++)
        starts[id] += starts[nodes[id].parent];
    free(sizes);
    return starts;
}

/* A parent's id is lower than its children's, so the higher of two nodes is not the ancestor that
 * they share. */
static int compare_stacks(const struct ff_profile *profile, ff_node_id a, ff_node_id b)
{
    const struct ff_node *nodes = profile->nodes.items, *below_a = NULL, *below_b = NULL;
    while (a != b) {
        if (a > b) {
            below_a = &nodes[a];
            a = below_a->parent;
        } else {
            below_b = &nodes[b];
            b = below_b->parent;
        }
    }
    return below_a && below_b ? ff_frame_compare(profile, below_a->frame, below_b->frame)
                              : FF_ORDER(below_a != NULL, below_b != NULL);
}

int ff_row_compare(const struct ff_profile *profile, ff_row_id a, ff_row_id b)
{
    const struct ff_row *x = &profile->rows.items[a], *y = &profile->rows.items[b];
    int order = compare_stacks(profile, x->node, y->node);
    if (!order)
        order = ff_labels_compare(profile, x->labels, y->labels);
    return order ? order : FF_ORDER(x->column, y->column);
}

static int compare_rows(const void *a, const void *b, void *profile)
{
    return ff_row_compare(profile, *(const ff_row_id *)a, *(const ff_row_id *)b);
}

ff_row_id *ff_sorted_rows(const struct ff_profile *profile)
{
    const struct ff_row *rows = profile->rows.items;
    size_t count = profile->rows.count;
    uint32_t *next = count_earlier_rows(profile);
    ff_row_id *sorted = next ? ff_zeroed(count, sizeof *sorted) : NULL;
    for (ff_row_id id = 0; sorted && id < count; id++)
        sorted[next[rows[id].node]++] = id;
    for (size_t start = 0, end; sorted && start < count; start = end) {
        end = next[rows[sorted[start]].node];
        ff_sort(sorted + start, end - start, sizeof *sorted, compare_rows, profile);
    }
    free(next);
    return sorted;
}

uint32_t *ff_places_in(const uint32_t *sorted, size_t count)
{
    uint32_t *places = sorted ? ff_zeroed(count, sizeof *places) : NULL;
    for (size_t i = 0; places && i < count; i++)
        places[sorted[i]] = (uint32_t)i;
    return places;
}
