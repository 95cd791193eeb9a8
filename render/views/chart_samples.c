#include "render/views/chart_samples.h"

#include "analysis/moments.h"
#include "profile/labels.h"
#include "render/views/time_rules.h"

static double time_between(int64_t from, int64_t to)
{
    return (double)((uint64_t)to - (uint64_t)from);
}

/* `length` before `end`, or `earliest` if that is later. */
static int64_t time_before(int64_t end, double length, int64_t earliest)
{
    return length < time_between(earliest, end) ? (int64_t)((uint64_t)end - (uint64_t)length)
                                                : earliest;
}

/* Some profilers log a wait as it starts and others as it ends, and no format says which. A thread
 * does one thing at a time, so the right reading is the one in which its samples overlap less. */
static bool are_logged_at_end(const struct ff_chart_sample *samples, size_t count)
{
    double from_start = 0, from_end = 0;
    for (size_t i = 1; i < count; i++) {
        const struct ff_chart_sample *before = &samples[i - 1], *sample = &samples[i];
        if (before->lane != sample->lane || before->has_no_moment || sample->has_no_moment)
            continue;
        from_start += FF_MAX(before->weight - time_between(before->time, sample->time), 0);
        from_end += FF_MAX(sample->weight - time_between(before->time, sample->time), 0);
    }
    return from_end < FF_MAX_OVERLAP_RATIO * from_start;
}

int64_t ff_place_waits(struct ff_chart_sample *samples, size_t count, int64_t earliest)
{
    bool at_end = are_logged_at_end(samples, count);
    int64_t first = INT64_MAX;
    for (size_t i = count; i-- > 0;) {
        struct ff_chart_sample *sample = &samples[i];
        if (at_end)
            sample->time = time_before(sample->time, sample->weight, earliest);
        /* Waits that are noted late come in bursts, so each must also end before the next. */
        if (i + 1 < count && sample[1].lane == sample->lane)
            sample->time =
                FF_MIN(sample->time, time_before(sample[1].time, sample->weight, earliest));
        first = FF_MIN(first, sample->time);
    }
    return count ? first : earliest;
}

/* Numbers the threads from 1. Gives 0 for labels that name no thread, FF_NONE if memory ran out. */
static uint32_t thread_of(const struct ff_profile *profile, ff_labels_id labels,
                          struct ff_strtab *threads)
{
    ff_str key[] = {ff_label_value(profile, labels, FF_SPAN(FF_LABEL_TID)),
                    ff_label_value(profile, labels, FF_SPAN(FF_LABEL_THREAD)),
                    ff_label_value(profile, labels, FF_SPAN(FF_LABEL_PID)),
                    ff_label_value(profile, labels, FF_SPAN(FF_LABEL_HOST))};
    if (key[0] == FF_NONE && key[1] == FF_NONE)
        return 0;
    uint32_t id = ff_strtab_intern(threads, (struct ff_span){(const char *)key, sizeof key});
    return id == FF_NONE ? FF_NONE : id + 1;
}

static int compare_waits(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_chart_sample *x = a, *y = b;
    return x->lane != y->lane   ? FF_ORDER(x->lane, y->lane)
           : x->time != y->time ? FF_ORDER(x->time, y->time)
                                : FF_ORDER(x->node, y->node);
}

int64_t *ff_wait_starts(const struct ff_profile *profile)
{
    int64_t *starts = ff_zeroed(profile->log.count, sizeof *starts);
    /* Here `node` is the sample's place in the log. */
    struct ff_chart_sample *waits = ff_zeroed(profile->log.count, sizeof *waits);
    struct ff_strtab threads = {0};
    size_t count = 0;
    bool ok = starts && waits;
    for (uint32_t i = 0; ok && i < profile->log.count; i++) {
        const struct ff_sample *sample = &profile->log.items[i];
        const struct ff_row *row = &profile->rows.items[sample->row];
        starts[i] = sample->time;
        if (row->column != profile->primary ||
            ff_row_moment(profile, sample->row) == FF_MOMENT_UNKNOWN)
            continue;
        uint32_t thread = thread_of(profile, row->labels, &threads);
        ok = thread != FF_NONE;
        /* Samples that name no thread may be those of many, and so may overlap. */
        if (thread)
            waits[count++] =
                (struct ff_chart_sample){sample->time, sample->weight, .node = i, .lane = thread};
    }
    if (ok) {
        ff_sort(waits, count, sizeof *waits, compare_waits, NULL);
        ff_place_waits(waits, count, INT64_MIN);
        for (size_t i = 0; i < count; i++)
            starts[waits[i].node] = waits[i].time;
    }
    ff_strtab_free(&threads);
    free(waits);
    if (ok)
        return starts;
    free(starts);
    return NULL;
}
