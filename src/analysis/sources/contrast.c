#include "analysis/sources/contrast.h"

#include <math.h>

#include "analysis/statistics.h"

/* A callee that has this much of its caller's difference is named instead. */
#define NEARLY_ALL 0.9
/* Beyond this, Student's distribution barely changes, and takes longer to compute. */
enum { MAX_FREEDOM = 300 };

static const struct ff_contrast *item_at(const void *items, size_t stride, size_t index)
{
    return (const struct ff_contrast *)((const char *)items + stride * index);
}

static bool has_both(const struct ff_contrast *contrast)
{
    return contrast->before > 0 && contrast->after > 0;
}

/* For two costs with the same stacks. As in a diff, that is the callee, unless the code is on one
 * side only: then it is its entry point. A total is named before the same function's self cost. */
static bool is_nearer(const struct ff_source_table *table, const struct ff_contrast *a,
                      const struct ff_contrast *b)
{
    int order = FF_ORDER(table->functions.items[a->cost / 2].depth,
                         table->functions.items[b->cost / 2].depth);
    return order ? (order > 0) == has_both(a) : a->cost < b->cost;
}

size_t ff_contrast_origin(const struct ff_source_table *table, const void *items, size_t stride,
                          size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        const struct ff_contrast *one = item_at(items, stride, i),
                                 *leader = item_at(items, stride, best);
        if (one->z > leader->z || (one->z == leader->z && is_nearer(table, one, leader)))
            best = i;
    }
    const struct ff_contrast *whole = item_at(items, stride, best);
    for (size_t i = 0; has_both(whole) && i < count; i++) {
        const struct ff_contrast *one = item_at(items, stride, i),
                                 *leader = item_at(items, stride, best);
        double size = one->before + one->after, least = leader->before + leader->after;
        if ((one->after - one->before) / (whole->after - whole->before) >= NEARLY_ALL &&
            (size < least || (size == least && is_nearer(table, one, leader))))
            best = i;
    }
    return best;
}

/* Up to 40 samples, but from 2% to 5% of the recording; and never under 20 samples. */
double ff_burst_share(double samples)
{
    return fmax(fmax(fmin(40 / samples, 0.05), 0.02), 20 / samples);
}

double ff_share_z(const double shares[2], const double samples[2])
{
    double all = samples[0] + samples[1];
    double pooled = (shares[0] * samples[0] + shares[1] * samples[1]) / all;
    /* Count whichever is rarer: the samples in the function, or those outside it. */
    bool outside = pooled > 0.5;
    double z =
        ff_sampling_z(fmax(outside ? 1 - shares[0] : shares[0], 0) * samples[0],
                      fmax(outside ? 1 - shares[1] : shares[1], 0) * samples[1], samples[1] / all);
    return outside ? -z / sqrt(pooled) : z / sqrt(1 - pooled);
}

double ff_overall_z(double sampling_z, double difference, double variance)
{
    return sampling_z == 0 || difference == 0
               ? 0
               : 1 / sqrt(1 / (sampling_z * sampling_z) + variance / (difference * difference));
}

double ff_spread_confidence(double z, size_t freedom, double tests)
{
    if (ff_normal_p(z) * tests >= 1)
        return 0;
    size_t credited = FF_MIN(FF_FLOOR_WORTH * FF_MAX(freedom, 1), MAX_FREEDOM);
    return ff_corrected_confidence(ff_student_p(z, (unsigned)credited), tests);
}
