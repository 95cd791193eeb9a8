#include "filters/write/entries.h"

#include "base/nearly_sorted.h"
#include "filters/write/options.h"
#include "profile/order.h"

unsigned ff_wants_everything(const struct ff_write_options *options)
{
    return FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS |
           (options->export->no_timestamps ? 0 : FF_WANT_TIME);
}

bool ff_writes_time(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    return profile->timeline.timed && profile->timeline.clock >= FF_CLOCK_RELATIVE &&
           (profile->log.count || !profile->rows.count) && !write->options.export->no_timestamps;
}

static int64_t id_label(const struct ff_profile *profile, ff_labels_id set, struct ff_span key)
{
    ff_str value = ff_label_value(profile, set, key);
    int64_t id;
    return value != FF_NONE && ff_span_to_i64(ff_string(profile, value), &id) ? id : FF_NO_ID;
}

struct ff_thread ff_thread_of(const struct ff_profile *profile, ff_labels_id set)
{
    ff_str name = ff_label_value(profile, set, FF_SPAN(FF_LABEL_THREAD));
    return (struct ff_thread){ff_string(profile, name == FF_NONE ? 0 : name),
                              id_label(profile, set, FF_SPAN(FF_LABEL_PID)),
                              id_label(profile, set, FF_SPAN(FF_LABEL_TID))};
}

void ff_note_labels_lost(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    for (ff_labels_id set = 1; set < profile->label_sets.texts.count; set++) {
        struct ff_labels labels = ff_labels(profile, set);
        for (size_t i = 0; i < labels.count; i++) {
            struct ff_span key = ff_string(profile, labels.items[i].key);
            if (ff_span_is(key, FF_LABEL_THREAD) || ff_span_is(key, FF_LABEL_TID) ||
                ff_span_is(key, FF_LABEL_PID))
                continue;
            ff_note(write->diag,
                    "%s output leaves out labels other than the thread, such as %.*s; --group-by "
                    "makes one a frame, and pprof (.pb.gz) keeps them",
                    write->format, FF_SHOW(key));
            return;
        }
    }
}

bool ff_entries_open(struct ff_entries *entries, const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    *entries = (struct ff_entries){.profile = profile, .timed = ff_writes_time(write)};
    if (!entries->timed)
        return true;
    entries->rest = ff_zeroed(profile->rows.count, sizeof *entries->rest);
    if (!entries->rest)
        return false;
    for (size_t i = 0; i < profile->rows.count; i++)
        entries->rest[i].weight = profile->rows.items[i].weight;
    for (size_t i = 0; i < profile->log.count; i++)
        entries->rest[profile->log.items[i].row].entries++;
    return true;
}

struct log_order {
    const struct ff_profile *profile;
    size_t ties;
    uint32_t *ranks; /* of the rows, or NULL */
};

/* Most logs have few samples that share a time. Once there are many, ranking all rows is faster. */
static int compare_tied_rows(struct log_order *order, ff_row_id a, ff_row_id b)
{
    const struct ff_profile *profile = order->profile;
    if (order->ties++ == profile->rows.count / 4) {
        ff_row_id *sorted = ff_sorted_rows(profile);
        order->ranks = ff_places_in(sorted, profile->rows.count);
        free(sorted);
    }
    return order->ranks ? FF_ORDER(order->ranks[a], order->ranks[b])
                        : ff_row_compare(profile, a, b);
}

static int compare_logged(const void *left, const void *right, void *context)
{
    struct log_order *order = context;
    const struct ff_sample *a = &order->profile->log.items[*(const uint32_t *)left];
    const struct ff_sample *b = &order->profile->log.items[*(const uint32_t *)right];
    if (a->time != b->time)
        return FF_ORDER(a->time, b->time);
    return a->row != b->row ? compare_tied_rows(order, a->row, b->row)
                            : ff_sample_size_compare(a, b);
}

bool ff_entries_sort(struct ff_entries *entries)
{
    const struct ff_profile *profile = entries->profile;
    if (!entries->timed) {
        entries->order = ff_sorted_rows(profile);
        return entries->order != NULL;
    }
    if (profile->log.count > UINT32_MAX)
        return false;
    struct log_order order = {.profile = profile};
    uint32_t count = (uint32_t)profile->log.count, next = 1;
    while (next < count && compare_logged(&(uint32_t){next - 1}, &next, &order) <= 0)
        next++;
    entries->order = next < count ? ff_zeroed(count, sizeof *entries->order) : NULL;
    if (entries->order) {
        for (uint32_t i = 0; i < count; i++)
            entries->order[i] = i;
        ff_sort_nearly_sorted(entries->order, count, sizeof *entries->order, compare_logged,
                              &order);
    }
    free(order.ranks);
    return next >= count || entries->order;
}

bool ff_entries_next(struct ff_entries *entries, struct ff_entry *entry)
{
    const struct ff_profile *profile = entries->profile;
    if (entries->next == (entries->timed ? profile->log.count : profile->rows.count))
        return false;
    size_t at = entries->order ? entries->order[entries->next] : entries->next;
    entries->next++;
    if (!entries->timed) {
        const struct ff_row *row = &profile->rows.items[at];
        *entry = (struct ff_entry){row, 0, row->weight, row->count};
        return true;
    }
    /* The log holds doubles, so the last sample of a row takes up what they rounded away. */
    const struct ff_sample *sample = &profile->log.items[at];
    struct ff_row_rest *rest = &entries->rest[sample->row];
    ff_value weight = --rest->entries ? ff_value_from_double(sample->weight) : rest->weight;
    weight = FF_MIN(weight, rest->weight);
    rest->weight -= weight;
    *entry =
        (struct ff_entry){&profile->rows.items[sample->row], sample->time, weight, sample->count};
    return true;
}

void ff_entries_close(struct ff_entries *entries)
{
    free(entries->rest);
    free(entries->order);
}
