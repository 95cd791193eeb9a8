#include "analysis/interval.h"

#include "profile/labels.h"

struct tick {
    uint64_t thread; /* the strings of its host or file, and of its id or name */
    int64_t time;
};

static uint64_t either_label(const struct ff_profile *profile, ff_labels_id labels,
                             const char *first, const char *second)
{
    ff_str value = ff_label_value(profile, labels, ff_span_of(first));
    return value != FF_NONE ? value : ff_label_value(profile, labels, ff_span_of(second));
}

static int compare_ticks(const void *a, const void *b, void *context)
{
    (void)context;
    const struct tick *x = a, *y = b;
    return x->thread != y->thread ? FF_ORDER(x->thread, y->thread) : FF_ORDER(x->time, y->time);
}

static int compare_gaps(const void *a, const void *b, void *context)
{
    (void)context;
    return FF_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool ff_find_interval(const struct ff_profile *profile, ff_column_id column, uint64_t *interval)
{
    struct tick *ticks = ff_zeroed(profile->log.count, sizeof *ticks);
    uint64_t *gaps = ff_zeroed(profile->log.count, sizeof *gaps);
    bool ok = ticks && gaps;
    size_t count = 0, gap_count = 0;
    for (size_t i = 0; ok && i < profile->log.count; i++) {
        const struct ff_sample *sample = &profile->log.items[i];
        const struct ff_row *row = &profile->rows.items[sample->row];
        if (row->column != column || !(sample->weight > 0))
            continue;
        uint64_t place = either_label(profile, row->labels, FF_LABEL_SOURCE, FF_LABEL_HOST);
        uint64_t thread = either_label(profile, row->labels, FF_LABEL_TID, FF_LABEL_THREAD);
        ticks[count++] = (struct tick){place << 32 | thread, sample->time};
    }
    ff_sort(ticks, count, sizeof *ticks, compare_ticks, NULL);
    for (size_t i = 1; i < count; i++)
        if (ticks[i].thread == ticks[i - 1].thread && ticks[i].time != ticks[i - 1].time)
            gaps[gap_count++] = (uint64_t)ticks[i].time - (uint64_t)ticks[i - 1].time;
    ff_sort(gaps, gap_count, sizeof *gaps, compare_gaps, NULL);
    *interval = gap_count ? gaps[(gap_count - 1) / 2] : 0;
    free(ticks);
    free(gaps);
    return ok;
}
