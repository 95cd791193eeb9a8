#include "profile/canonical.h"

#include "profile/children.h"
#include "profile/labels.h"
#include "profile/locations.h"
#include "profile/merge.h"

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

static int compare_nodes_backwards(const void *a, const void *b, void *context)
{
    const struct ff_profile *profile = context;
    return ff_frame_compare(profile, profile->nodes.items[*(const ff_node_id *)b].frame,
                            profile->nodes.items[*(const ff_node_id *)a].frame);
}

static bool copy_nodes(struct ff_merger *merger)
{
    const struct ff_profile *from = merger->from;
    struct ff_children children = {0};
    ff_id_list pending = {0};
    double *sizes = ff_node_sizes(from, FF_ALL_COLUMNS);
    bool ok = sizes && ff_children_link(&children, from, sizes) && FF_PUSH(pending, FF_ROOT);
    while (ok && pending.count) {
        ff_node_id node = pending.items[--pending.count];
        ff_merger_node(merger, node);
        size_t base = pending.count;
        for (ff_node_id child = children.first[node]; ok && child; child = children.next[child])
            ok = FF_PUSH(pending, child);
        ff_sort(pending.items + base, pending.count - base, sizeof node, compare_nodes_backwards,
                from);
    }
    free(pending.items);
    ff_children_free(&children);
    free(sizes);
    return ok;
}

static int compare_labels(const struct ff_profile *profile, ff_labels_id a, ff_labels_id b)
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

static int compare_rows(const void *a, const void *b, void *context)
{
    struct ff_merger *merger = context;
    const struct ff_row *x = &merger->from->rows.items[*(const ff_row_id *)a];
    const struct ff_row *y = &merger->from->rows.items[*(const ff_row_id *)b];
    if (x->node != y->node)
        return FF_ORDER(ff_merger_node(merger, x->node), ff_merger_node(merger, y->node));
    int order = compare_labels(merger->from, x->labels, y->labels);
    return order ? order : FF_ORDER(x->column, y->column);
}

static bool comes_before(const struct ff_sample *a, const struct ff_sample *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    if (a->row != b->row)
        return a->row < b->row;
    return a->weight != b->weight ? a->weight < b->weight : a->count < b->count;
}

static int compare_samples(const void *a, const void *b, void *context)
{
    (void)context;
    return comes_before(b, a) - comes_before(a, b);
}

/* Splits the log wherever no later sample sorts before an earlier one, and sorts each part alone.
 * Logs are mostly in order, and qsort() would take a second copy of the whole log. */
static void sort_log(struct ff_sample *log, size_t count)
{
    enum { BLOCK = 4096 };
    size_t blocks = (count + BLOCK - 1) / BLOCK;
    int64_t *earliest_from = ff_zeroed(blocks + 1, sizeof *earliest_from);
    if (!earliest_from) {
        ff_sort(log, count, sizeof *log, compare_samples, NULL);
        return;
    }
    int64_t earliest = earliest_from[blocks] = INT64_MAX, latest = INT64_MIN;
    for (size_t i = count; i-- > 0;)
        earliest = earliest_from[i / BLOCK] = FF_MIN(earliest, log[i].time);
    /* Everything before `settled` is in its final place. */
    size_t settled = 0;
    for (size_t block = 0; block < blocks; block++) {
        size_t end = FF_MIN(count, (block + 1) * BLOCK);
        for (size_t i = block * BLOCK; i < end; i++)
            latest = FF_MAX(latest, log[i].time);
        /* Sorting now is worth it only if it puts most of the unsorted samples in their final
         * place. */
        int64_t bound = earliest_from[block + 1];
        if (end < count && latest >= bound && log[settled + (end - settled) * 3 / 4].time >= bound)
            continue;
        ff_sort(log + settled, end - settled, sizeof *log, compare_samples, NULL);
        while (settled < end && log[settled].time < bound)
            settled++;
    }
    free(earliest_from);
}

static bool copy_rows(struct ff_merger *merger, struct ff_profile *from)
{
    struct ff_profile *into = merger->into;
    ff_row_id *ranks = ff_ranks(from->rows.count, compare_rows, merger);
    ff_row_id *order = ff_unset_ids(from->rows.count);
    bool ok = ranks && order;
    for (ff_row_id id = 0; ok && id < from->rows.count; id++)
        order[ranks[id]] = id;
    for (size_t i = 0; ok && i < from->rows.count; i++) {
        struct ff_row row = from->rows.items[order[i]];
        ff_row_id id = ff_row(into, ff_merger_node(merger, row.node),
                              ff_merger_labels(merger, row.labels), row.column);
        ff_add(into, id, row.weight, row.count);
    }
    if (ok && !into->failure) {
        for (size_t i = 0; i < from->log.count; i++)
            from->log.items[i].row = ranks[from->log.items[i].row];
        sort_log(from->log.items, from->log.count);
        into->log = from->log;
        memset(&from->log, 0, sizeof from->log);
    }
    free(order);
    free(ranks);
    return ok;
}

bool ff_profile_canonicalize(struct ff_profile *profile, struct ff_error *err)
{
    struct ff_profile sorted;
    if (!ff_profile_ok(profile, err) || !ff_profile_init(&sorted, profile->wants, err))
        return false;
    struct ff_merger merger = {.into = &sorted, .from = profile};
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        ff_column_id same = ff_merger_column(&merger, id);
        sorted.columns.items[same].unfiltered = profile->columns.items[id].unfiltered;
    }
    bool copied = !sorted.failure && copy_nodes(&merger) && copy_rows(&merger, profile);
    ff_profile_allocated(&sorted, copied);
    ff_merger_copy_facts(&merger);
    ff_merger_free(&merger);
    ff_profile_free(profile);
    *profile = sorted;
    return ff_profile_ok(profile, err);
}
