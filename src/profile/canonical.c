#include "profile/canonical.h"

#include "profile/merge.h"

static int compare_samples(const void *left, const void *right, void *context)
{
    (void)context;
    const struct ff_sample *a = left, *b = right;
    if (a->time != b->time)
        return FF_ORDER(a->time, b->time);
    return a->row != b->row ? FF_ORDER(a->row, b->row) : ff_sample_size_compare(a, b);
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

/* Rows in this order add their nodes in preorder. */
static bool copy_rows(struct ff_merger *merger, struct ff_profile *from)
{
    struct ff_profile *into = merger->into;
    ff_row_id *order = ff_sorted_rows(from), *ranks = ff_places_in(order, from->rows.count);
    bool ok = ranks != NULL;
    for (size_t i = 0; ok && i < from->rows.count; i++) {
        struct ff_row row = from->rows.items[order[i]];
        ff_node_id node = ff_merger_node(merger, row.node);
        ff_row_id id = ff_row(into, node, ff_merger_labels(merger, row.labels), row.column);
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
    bool copied = !sorted.failure && copy_rows(&merger, profile);
    ff_profile_allocated(&sorted, copied);
    ff_merger_copy_facts(&merger);
    ff_merger_free(&merger);
    ff_profile_free(profile);
    *profile = sorted;
    return ff_profile_ok(profile, err);
}
