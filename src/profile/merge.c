#include "profile/merge.h"

#include "profile/labels.h"
#include "profile/locations.h"

/* Extends `list` with FF_NONE to `count` ids. */
static bool cover(struct ff_merger *merger, ff_id_list *list, size_t count)
{
    if (!ff_profile_allocated(merger->into, FF_RESERVE(*list, count)) || !list->items)
        return false;
    while (list->count < count)
        list->items[list->count++] = FF_NONE;
    return true;
}

ff_str ff_merger_string(struct ff_merger *merger, ff_str id)
{
    if (!id || !cover(merger, &merger->strings, merger->from->strings.texts.count))
        return 0;
    if (merger->strings.items[id] == FF_NONE)
        merger->strings.items[id] = ff_intern(merger->into, ff_string(merger->from, id));
    return merger->strings.items[id];
}

static ff_location_id merge_location(struct ff_merger *merger, ff_location_id id)
{
    struct ff_location location = ff_location(merger->from, id);
    struct ff_mapping mapping = ff_mapping(merger->from, location.mapping);
    mapping.file = ff_merger_string(merger, mapping.file);
    mapping.build_id = ff_merger_string(merger, mapping.build_id);
    location.mapping = ff_intern_mapping(merger->into, mapping);
    return ff_intern_location(merger->into, location);
}

ff_frame_id ff_merger_frame(struct ff_merger *merger, ff_frame_id id)
{
    if (!id || !cover(merger, &merger->frames, merger->from->frames.count))
        return 0;
    if (merger->frames.items[id] == FF_NONE) {
        struct ff_frame frame = merger->from->frames.items[id];
        frame.name = ff_merger_string(merger, frame.name);
        frame.module = ff_merger_string(merger, frame.module);
        frame.file = ff_merger_string(merger, frame.file);
        frame.symbol = ff_merger_string(merger, frame.symbol);
        if (frame.location)
            frame.location = merge_location(merger, frame.location);
        merger->frames.items[id] = ff_intern_frame(merger->into, frame);
    }
    return merger->frames.items[id];
}

ff_node_id ff_merger_node(struct ff_merger *merger, ff_node_id id)
{
    if (merger->same_nodes)
        return id;
    if (!id || !cover(merger, &merger->nodes, merger->from->nodes.count))
        return FF_ROOT;
    const struct ff_node *nodes = merger->from->nodes.items;
    ff_node_id *known = merger->nodes.items;
    known[FF_ROOT] = FF_ROOT;
    merger->path.count = 0;
    for (; known[id] == FF_NONE; id = nodes[id].parent)
        if (!ff_profile_allocated(merger->into, FF_PUSH(merger->path, id)))
            return FF_ROOT;
    ff_node_id node = known[id];
    while (merger->path.count) {
        id = merger->path.items[--merger->path.count];
        node = known[id] = ff_child(merger->into, node, ff_merger_frame(merger, nodes[id].frame));
    }
    return node;
}

ff_labels_id ff_merger_labels(struct ff_merger *merger, ff_labels_id id)
{
    const struct ff_profile *from = merger->from;
    if (!id || !cover(merger, &merger->labels, from->label_sets.texts.count))
        return 0;
    if (merger->labels.items[id] == FF_NONE) {
        struct ff_labels labels = ff_labels(from, id);
        ff_labels_id set = 0;
        for (size_t i = 0; i < labels.count; i++)
            set = ff_labels_with(merger->into, set, ff_string(from, labels.items[i].key),
                                 ff_string(from, labels.items[i].value));
        merger->labels.items[id] = set;
    }
    return merger->labels.items[id];
}

static struct ff_column translate(struct ff_merger *merger, struct ff_column column)
{
    column.name = ff_merger_string(merger, column.name);
    column.unit = ff_merger_string(merger, column.unit);
    column.source = ff_merger_string(merger, column.source);
    return column;
}

ff_column_id ff_merger_column(struct ff_merger *merger, ff_column_id column)
{
    return ff_add_column(merger->into, translate(merger, merger->from->columns.items[column]));
}

void ff_merger_copy_facts(struct ff_merger *merger)
{
    struct ff_profile *into = merger->into;
    const struct ff_profile *from = merger->from;
    into->timeline = from->timeline;
    into->primary = from->primary;
    into->one_event = from->one_event;
    into->normalized = from->normalized;
    into->summed = from->summed;
    into->had_labels = from->had_labels;
    into->lost = from->lost;
    into->source = ff_merger_string(merger, from->source);
    into->command = ff_merger_string(merger, from->command);
    into->host = ff_merger_string(merger, from->host);
    into->format = from->format;
    into->threads = from->threads;
}

static ff_column_id matching_column(struct ff_merger *merger, struct ff_column column)
{
    column = translate(merger, column);
    for (ff_column_id id = 0; id < merger->into->columns.count; id++) {
        const struct ff_column *known = &merger->into->columns.items[id];
        if (known->name == column.name && known->unit == column.unit && known->side == column.side)
            return id;
    }
    return ff_add_column(merger->into, column);
}

/* A sum keeps a command or host only if every input with samples has the same. */
static ff_str common_fact(struct ff_merger *merger, ff_str ours, ff_str theirs)
{
    theirs = ff_merger_string(merger, theirs);
    if (!merger->into->rows.count)
        return theirs;
    return ours == theirs || !merger->from->rows.count ? ours : 0;
}

static void merge_facts(struct ff_profile *into, const struct ff_profile *from)
{
    struct ff_timeline *ours = &into->timeline, theirs = from->timeline;
    into->lost += from->lost;
    into->had_labels |= from->had_labels;
    into->normalized |= from->normalized;
    into->one_event = from->one_event && (into->one_event || !into->rows.count);
    if (!from->rows.count && (into->rows.count || theirs.start > theirs.end))
        return;
    if (!into->rows.count && ours->clock != theirs.clock)
        *ours = theirs;
    ours->timed = theirs.timed && (ours->timed || !into->rows.count) && ours->clock == theirs.clock;
    if (ours->clock != theirs.clock)
        *ours = (struct ff_timeline){.start = INT64_MAX, .end = INT64_MIN};
    ours->start = ours->clock ? FF_MIN(ours->start, theirs.start) : ours->start;
    ours->end = ours->clock ? FF_MAX(ours->end, theirs.end) : ours->end;
    if (!ours->timed)
        into->log.count = 0;
}

static void merge_log(struct ff_profile *into, const struct ff_profile *from, const ff_row_id *rows)
{
    if (!into->timeline.timed || !(into->wants & FF_WANT_TIME) ||
        !ff_profile_allocated(into, FF_RESERVE(into->log, into->log.count + from->log.count)))
        return;
    /* Samples that have only an order follow those already here. */
    int64_t shift = into->timeline.clock == FF_CLOCK_ORDER && into->log.count
                        ? into->log.items[into->log.count - 1].time + 1
                        : 0;
    for (size_t i = 0; i < from->log.count; i++) {
        struct ff_sample sample = from->log.items[i];
        sample.row = rows[sample.row];
        sample.time += shift;
        ff_timeline_include(&into->timeline, sample.time);
        if (sample.row != FF_NONE)
            into->log.items[into->log.count++] = sample;
    }
}

/* Rows are translated a batch ahead of their lookup, so that the cache misses overlap. */
static void merge_rows(struct ff_merger *merger, const ff_column_id *targets, ff_row_id *merged)
{
    enum { BATCH = 32 };
    struct ff_profile *into = merger->into;
    const struct ff_profile *from = merger->from;
    for (size_t start = 0; start < from->rows.count; start += BATCH) {
        struct ff_row rows[BATCH];
        size_t count = FF_MIN(BATCH, from->rows.count - start);
        for (struct ff_row *row = rows; row < rows + count; row++) {
            *row = from->rows.items[start + (size_t)(row - rows)];
            if ((row->column = targets[row->column]) == FF_NONE)
                continue;
            row->node = ff_merger_node(merger, row->node);
            row->labels = ff_merger_labels(merger, row->labels);
            ff_index_prefetch(&into->row_index, ff_row_hash(row->node, row->labels, row->column));
        }
        for (size_t i = 0; i < count; i++) {
            if (rows[i].column == FF_NONE)
                continue;
            merged[start + i] = ff_row(into, rows[i].node, rows[i].labels, rows[i].column);
            ff_add(into, merged[start + i], rows[i].weight, rows[i].count);
        }
    }
}

/* Adds all but rows and times. Sets `targets[i]` to the column that takes column i. */
static void merge_columns(struct ff_merger *merger, const ff_column_id *columns,
                          ff_column_id *targets)
{
    struct ff_profile *into = merger->into;
    const struct ff_profile *from = merger->from;
    if (from->failure && !into->failure)
        into->failure = from->failure;
    merge_facts(into, from);
    into->command = common_fact(merger, into->command, from->command);
    into->host = common_fact(merger, into->host, from->host);
    for (size_t i = 0; i < from->columns.count; i++) {
        struct ff_column column = from->columns.items[i];
        targets[i] = columns ? columns[i] : matching_column(merger, column);
        if (targets[i] != FF_NONE) {
            into->columns.items[targets[i]].counted &= column.counted;
            into->columns.items[targets[i]].unfiltered += FF_MIN(
                column.unfiltered, FF_VALUE_MAX - into->columns.items[targets[i]].unfiltered);
        }
    }
}

void ff_merger_add(struct ff_merger *merger, const ff_column_id *columns)
{
    const struct ff_profile *from = merger->from;
    ff_column_id *targets = ff_unset_ids(from->columns.count + from->rows.count);
    if (!ff_profile_allocated(merger->into, targets))
        return;
    ff_row_id *rows = targets + from->columns.count;
    merge_columns(merger, columns, targets);
    merge_rows(merger, targets, rows);
    merge_log(merger->into, from, rows);
    free(targets);
}

void ff_merger_free(struct ff_merger *merger)
{
    free(merger->strings.items);
    free(merger->frames.items);
    free(merger->nodes.items);
    free(merger->labels.items);
    free(merger->path.items);
    *merger = (struct ff_merger){0};
}

void ff_profile_merge(struct ff_profile *into, const struct ff_profile *from,
                      const ff_column_id *columns)
{
    struct ff_merger merger = {.into = into, .from = from};
    ff_merger_add(&merger, columns);
    ff_merger_free(&merger);
}

static bool keeps_label_ids(struct ff_merger *merger)
{
    for (ff_labels_id id = 1; id < merger->from->label_sets.texts.count; id++)
        if (ff_merger_labels(merger, id) != id)
            return false;
    return true;
}

/* `into` has no columns yet, so each keeps its id. */
static void move_samples(struct ff_merger *merger, struct ff_profile *from)
{
    struct ff_profile *into = merger->into;
    ff_column_id *targets = ff_unset_ids(from->columns.count);
    if (!ff_profile_allocated(into, targets))
        return;
    merge_columns(merger, NULL, targets);
    free(targets);
    if (into->failure)
        return;
    for (size_t i = 0; i < from->columns.count; i++) {
        into->columns.items[i].total = from->columns.items[i].total;
        into->columns.items[i].count = from->columns.items[i].count;
    }
    struct ff_profile empty = *into;
    into->rows = from->rows;
    into->row_index = from->row_index;
    into->log = from->log;
    from->rows = empty.rows;
    from->row_index = empty.row_index;
    from->log = empty.log;
}

void ff_profile_take_samples(struct ff_profile *into, struct ff_profile *from)
{
    struct ff_merger merger = {.into = into, .from = from, .same_nodes = true};
    if (!into->columns.count && keeps_label_ids(&merger))
        move_samples(&merger, from);
    else
        ff_merger_add(&merger, NULL);
    ff_merger_free(&merger);
}

bool ff_profile_copy(struct ff_profile *copy, const struct ff_profile *profile,
                     struct ff_error *err)
{
    if (!ff_profile_init(copy, profile->wants, err))
        return false;
    struct ff_merger merger = {.into = copy, .from = profile};
    ff_column_id *columns = ff_unset_ids(profile->columns.count);
    for (ff_column_id id = 0; columns && id < profile->columns.count; id++)
        columns[id] = ff_merger_column(&merger, id);
    if (ff_profile_allocated(copy, columns) && !copy->failure)
        ff_merger_add(&merger, columns);
    ff_merger_copy_facts(&merger);
    ff_merger_free(&merger);
    free(columns);
    return ff_profile_ok(copy, err);
}
