#include "profile/rekey.h"

static void reset_totals(struct ff_profile *profile)
{
    for (size_t i = 0; i < profile->columns.count; i++) {
        profile->columns.items[i].total = 0;
        profile->columns.items[i].count = 0;
    }
}

void ff_profile_edit_rows(struct ff_profile *profile,
                          bool (*edit)(void *context, struct ff_row *row), void *context)
{
    size_t count = profile->rows.count;
    struct move {
        ff_row_id row;
        bool weight_is_count;
        double scale;
    } *moves = ff_zeroed(count, sizeof *moves);
    if (!ff_profile_allocated(profile, moves))
        return;
    /* The new rows never outnumber the old ones read so far, so they can share the array. */
    profile->rows.count = 0;
    ff_index_clear(&profile->row_index);
    reset_totals(profile);
    for (size_t i = 0; i < count; i++) {
        struct ff_row row = profile->rows.items[i];
        ff_value weight = row.weight;
        moves[i] = (struct move){FF_NONE, false, 1};
        if (!edit(context, &row))
            continue;
        moves[i].row = ff_row(profile, row.node, row.labels, row.column);
        ff_add(profile, moves[i].row, row.weight, row.count);
        if (row.weight != weight) {
            moves[i].weight_is_count = row.weight == ff_value_of(row.count);
            moves[i].scale = weight ? (double)row.weight / (double)weight : 0;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->log.count; i++) {
        struct ff_sample sample = profile->log.items[i];
        struct move move = moves[sample.row];
        sample.row = move.row;
        sample.weight = move.weight_is_count ? sample.count : sample.weight * move.scale;
        if (move.row != FF_NONE)
            profile->log.items[kept++] = sample;
    }
    profile->log.count = kept;
    free(moves);
}

static bool move_node(void *context, struct ff_row *row)
{
    row->node = ((const ff_node_id *)context)[row->node];
    return row->node != FF_NONE;
}

void ff_profile_move_nodes(struct ff_profile *profile, const ff_node_id *moved)
{
    ff_profile_edit_rows(profile, move_node, (void *)moved);
}

struct graft {
    struct ff_profile *profile;
    ff_frame_id (*root_of)(void *context, ff_labels_id labels);
    void *context;
    struct ff_map copies; /* (root, node) to the node's copy under that root */
    FF_ARRAY(ff_node_id) path;
};

static bool graft_row(void *context, struct ff_row *row)
{
    struct graft *graft = context;
    struct ff_profile *profile = graft->profile;
    ff_node_id root = ff_child(profile, FF_ROOT, graft->root_of(graft->context, row->labels));
    ff_node_id copy = FF_NONE;
    bool ok = true;
    for (ff_node_id node = row->node;
         ok && node && (copy = ff_map_get(&graft->copies, root, node)) == FF_NONE;
         node = profile->nodes.items[node].parent)
        ok = FF_PUSH(graft->path, node);
    row->node = copy == FF_NONE ? root : copy;
    while (ok && graft->path.count) {
        ff_node_id node = graft->path.items[--graft->path.count];
        row->node = ff_child(profile, row->node, profile->nodes.items[node].frame);
        ok = ff_map_put(&graft->copies, root, node, row->node);
    }
    return ff_profile_allocated(profile, ok);
}

void ff_profile_add_roots(struct ff_profile *profile,
                          ff_frame_id (*root_of)(void *context, ff_labels_id labels), void *context)
{
    struct graft graft = {.profile = profile, .root_of = root_of, .context = context};
    ff_profile_edit_rows(profile, graft_row, &graft);
    ff_map_free(&graft.copies);
    free(graft.path.items);
}

static bool move_column(void *context, struct ff_row *row)
{
    row->column = ((const ff_column_id *)context)[row->column];
    return true;
}

void ff_profile_order_columns(struct ff_profile *profile, const ff_column_id *places)
{
    size_t count = profile->columns.count;
    struct ff_column *ordered = ff_zeroed(count, sizeof *ordered);
    if (!ff_profile_allocated(profile, ordered))
        return;
    for (size_t i = 0; i < count; i++)
        ordered[places[i]] = profile->columns.items[i];
    memcpy(profile->columns.items, ordered, count * sizeof *ordered);
    free(ordered);
    ff_profile_edit_rows(profile, move_column, (void *)places);
}

static bool in_column(void *context, struct ff_row *row)
{
    bool kept = row->column == *(const ff_column_id *)context;
    row->column = 0;
    return kept;
}

struct column_order {
    const struct ff_profile *profile;
    const struct ff_column_arrival *arrivals;
};

static int compare_columns(const void *a, const void *b, void *context)
{
    const struct column_order *by = context;
    const struct ff_profile *profile = by->profile;
    ff_column_id x = *(const ff_column_id *)a, y = *(const ff_column_id *)b;
    if (by->arrivals[x].offset != by->arrivals[y].offset)
        return FF_ORDER(by->arrivals[x].offset, by->arrivals[y].offset);
    if (by->arrivals[x].order != by->arrivals[y].order)
        return FF_ORDER(by->arrivals[x].order, by->arrivals[y].order);
    int order = ff_span_compare(ff_string(profile, profile->columns.items[x].name),
                                ff_string(profile, profile->columns.items[y].name));
    return order ? order : strcmp(ff_column_unit(profile, x), ff_column_unit(profile, y));
}

ff_column_id ff_profile_sort_columns(struct ff_profile *profile,
                                     const struct ff_column_arrival *arrivals)
{
    struct column_order by = {profile, arrivals};
    ff_column_id primary = profile->primary;
    ff_column_id *places = ff_ranks(profile->columns.count, compare_columns, &by);
    if (ff_profile_allocated(profile, places)) {
        ff_profile_order_columns(profile, places);
        if (primary < profile->columns.count)
            primary = places[primary];
    }
    free(places);
    return primary;
}

void ff_profile_keep_column(struct ff_profile *profile, ff_column_id column)
{
    if (profile->columns.count <= 1)
        return;
    profile->columns.items[0] = profile->columns.items[column];
    profile->columns.count = 1;
    profile->primary = 0;
    ff_profile_edit_rows(profile, in_column, &column);
}

static bool has_samples(void *context, struct ff_row *row)
{
    (void)context;
    return row->weight || row->count;
}

void ff_profile_keep_time(struct ff_profile *profile, int64_t from, int64_t to)
{
    reset_totals(profile);
    for (size_t i = 0; i < profile->rows.count; i++) {
        profile->rows.items[i].weight = 0;
        profile->rows.items[i].count = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->log.count; i++) {
        struct ff_sample sample = profile->log.items[i];
        if (sample.time >= from && sample.time < to) {
            ff_add(profile, sample.row, ff_value_from_double(sample.weight), sample.count);
            profile->log.items[kept++] = sample;
        }
    }
    profile->log.count = kept;
    profile->timeline.start = FF_MAX(profile->timeline.start, from);
    profile->timeline.end = FF_MIN(profile->timeline.end, to);
    ff_profile_edit_rows(profile, has_samples, NULL);
}
