#include "filters/write/entries.h"

#include "filters/write/options.h"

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

bool ff_entries_next(struct ff_entries *entries, struct ff_entry *entry)
{
    const struct ff_profile *profile = entries->profile;
    if (entries->next == (entries->timed ? profile->log.count : profile->rows.count))
        return false;
    if (!entries->timed) {
        const struct ff_row *row = &profile->rows.items[entries->next++];
        *entry = (struct ff_entry){row, 0, row->weight, row->count};
        return true;
    }
    /* The log holds doubles, so the last sample of a row takes up what they rounded away. */
    const struct ff_sample *sample = &profile->log.items[entries->next++];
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
}
