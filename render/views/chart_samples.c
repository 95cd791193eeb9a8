#include "render/views/chart_samples.h"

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
