#include "profile/view.h"

#include "profile/canonical.h"

/* With fewer siblings than this, sorting them all is quicker than first dropping the small ones. */
enum { MANY_SIBLINGS = 8 };

/* A profile node that waits for its place, under the view node `parent`. */
struct candidate {
    ff_node_id node;
    uint32_t stem;
    ff_str name;
    uint32_t parent;
};

struct builder {
    struct ff_view *view;
    const struct ff_profile *profile;
    const struct ff_stems *stems;
    double min_size;
    struct ff_place *reached; /* by stem: the place of its last node that has one */
    double *name_sizes;       /* by string; all 0 between uses */
    FF_ARRAY(struct candidate) pending;
    FF_ARRAY(struct candidate) group; /* those that share the view's last node */
};

static ff_str name_of(const struct builder *b, ff_node_id node)
{
    return b->profile->frames.items[b->profile->nodes.items[node].frame].name;
}

static double size_of(const struct builder *b, const struct candidate *candidate)
{
    return b->stems->items[candidate->stem].size;
}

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
        if (!FF_PUSH(b->group, next))
            return false;
        *size += size_of(b, &next);
        b->pending.count--;
    }
    return true;
}

/* The frame of the group's largest member, `ahead` nodes further along their stems. */
static ff_frame_id largest_frame(const struct builder *b, ff_node_id ahead)
{
    const struct ff_node *nodes = b->profile->nodes.items + ahead;
    const struct candidate *best = b->group.items;
    for (const struct candidate *other = best + 1; other < b->group.items + b->group.count; other++)
        if (size_of(b, other) > size_of(b, best) ||
            (size_of(b, other) == size_of(b, best) &&
             ff_frame_compare(b->profile, nodes[other->node].frame, nodes[best->node].frame) < 0))
            best = other;
    return nodes[best->node].frame;
}

/* For how many nodes the members of the group go on along their stems with the same names. */
static ff_node_id common_length(const struct builder *b)
{
    const struct candidate *first = b->group.items;
    ff_node_id length = ff_stem_last(b->stems, first->stem) - first->node + 1;
    for (const struct candidate *other = first + 1; other < first + b->group.count; other++) {
        ff_node_id same = 1;
        length = FF_MIN(length, ff_stem_last(b->stems, other->stem) - other->node + 1);
        while (same < length && name_of(b, other->node + same) == name_of(b, first->node + same))
            same++;
        length = same;
    }
    return length;
}

/* Places the group, and what follows it without branching. Its members move to the last of that. */
static bool place_group(struct builder *b, uint32_t parent)
{
    struct ff_view *view = b->view;
    uint32_t start = (uint32_t)view->nodes.count, length = common_length(b);
    uint32_t depth = start ? view->nodes.items[parent].depth + 1 : 0;
    if (!FF_RESERVE(view->nodes, (size_t)start + length))
        return false;
    for (uint32_t i = 0; i < length; parent = start + i++)
        view->nodes.items[start + i] =
            (struct ff_view_node){parent, start + length, depth + i, largest_frame(b, i)};
    view->nodes.count += length;
    view->depth = FF_MAX(view->depth, depth + length - 1);
    for (struct candidate *member = b->group.items; member < b->group.items + b->group.count;
         member++) {
        for (uint32_t i = 0; view->index && i < length; i++)
            view->index[member->node + i] = start + i;
        member->node += length - 1;
        b->reached[member->stem] = (struct ff_place){
            start + length - 1, member->node == ff_stem_last(b->stems, member->stem)};
    }
    return true;
}

/* Drops the candidates from `start` on whose name is too small in all. */
static void drop_small_names(struct builder *b, size_t start)
{
    struct candidate *first = b->pending.items + start, *end = b->pending.items + b->pending.count;
    for (const struct candidate *each = first; each < end; each++)
        b->name_sizes[each->name] += size_of(b, each);
    struct candidate *kept = first;
    for (const struct candidate *each = first; each < end; each++) {
        if (b->name_sizes[each->name] >= b->min_size)
            *kept++ = *each;
        else
            b->name_sizes[each->name] = 0;
    }
    for (const struct candidate *each = first; each < kept; each++)
        b->name_sizes[each->name] = 0;
    b->pending.count = (size_t)(kept - b->pending.items);
}

/* The name is filled in later, so that the cache misses of siblings overlap. */
static bool offer(struct builder *b, ff_node_id node, uint32_t stem)
{
    uint32_t parent = (uint32_t)b->view->nodes.count - 1;
    ff_prefetch(&b->profile->nodes.items[node]);
    return FF_PUSH(b->pending, (struct candidate){node, stem, 0, parent});
}

static bool offer_callees(struct builder *b)
{
    const struct ff_stem *items = b->stems->items;
    size_t start = b->pending.count;
    for (const struct candidate *member = b->group.items; member < b->group.items + b->group.count;
         member++) {
        if (member->node < ff_stem_last(b->stems, member->stem)) {
            if (!offer(b, member->node + 1, member->stem))
                return false;
            continue;
        }
        for (uint32_t id = items[member->stem].first_child; id; id = items[id].next_sibling)
            if (!offer(b, items[id].first, id))
                return false;
    }
    for (size_t i = start; i < b->pending.count; i++)
        b->pending.items[i].name = name_of(b, b->pending.items[i].node);
    if (b->name_sizes && b->pending.count - start >= MANY_SIBLINGS)
        drop_small_names(b, start);
    if (b->pending.count > start + 1)
        ff_sort(b->pending.items + start, b->pending.count - start, sizeof *b->pending.items,
                compare_backwards, b->profile);
    return true;
}

static bool place_all(struct builder *b)
{
    bool ok = FF_PUSH(b->group, (struct candidate){0}) && place_group(b, 0) && offer_callees(b);
    while (ok && b->pending.count) {
        uint32_t parent = b->pending.items[b->pending.count - 1].parent;
        double size;
        ok = take_group(b, &size) &&
             (size < b->min_size || (place_group(b, parent) && offer_callees(b)));
    }
    struct ff_view_node *nodes = b->view->nodes.items;
    for (size_t i = b->view->nodes.count; ok && i-- > 1;)
        nodes[nodes[i].parent].end = FF_MAX(nodes[nodes[i].parent].end, nodes[i].end);
    return ok;
}

static void place_rows(struct builder *b)
{
    for (size_t id = 1; id < b->stems->count; id++)
        if (!b->reached[id].node)
            b->reached[id].node = b->reached[b->stems->items[id].parent].node;
    for (size_t i = 0; i < b->profile->rows.count; i++)
        b->view->rows[i] = b->reached[ff_stem_of(b->stems, b->profile->rows.items[i].node)];
}

/* Keeps what `view` has already: room for its nodes, and an index to fill. */
static bool build(struct ff_view *view, const struct ff_profile *profile,
                  const struct ff_stems *stems, double min_size, struct ff_error *err)
{
    struct builder b = {
        .view = view,
        .profile = profile,
        .stems = stems,
        .min_size = min_size,
        .reached = ff_zeroed(stems->count, sizeof *b.reached),
        .name_sizes =
            min_size > 0 ? ff_zeroed(profile->strings.texts.count, sizeof *b.name_sizes) : NULL,
    };
    view->rows = ff_zeroed(profile->rows.count, sizeof *view->rows);
    bool ok = view->rows && b.reached && place_all(&b);
    if (ok)
        place_rows(&b);
    else
        ff_view_free(view);
    free(b.reached);
    free(b.name_sizes);
    free(b.pending.items);
    free(b.group.items);
    return ok || ff_fail_memory(err);
}

bool ff_view_build(struct ff_view *view, const struct ff_profile *profile,
                   const struct ff_stems *stems, double min_size, struct ff_error *err)
{
    *view = (struct ff_view){0};
    return build(view, profile, stems, min_size, err);
}

bool ff_view_build_all(struct ff_view *view, const struct ff_profile *profile, struct ff_error *err)
{
    struct ff_stems stems;
    *view = (struct ff_view){.index = ff_unset_ids(profile->nodes.count)};
    bool ok = ff_stems_of(&stems, profile, FF_ALL_COLUMNS) && view->index &&
                      FF_RESERVE(view->nodes, profile->nodes.count)
                  ? build(view, profile, &stems, 0, err)
                  : ff_fail_memory(err);
    if (!ok)
        ff_view_free(view);
    ff_stems_free(&stems);
    return ok;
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
