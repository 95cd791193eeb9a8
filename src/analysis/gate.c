#include "analysis/gate.h"

#include "analysis/statistics.h"

/* The samples that a new function, the easiest change to see, needs in all runs together. */
static double least_visible(const struct ff_comparison *c, size_t tests)
{
    unsigned samples = FF_LEAST_SAMPLES;
    while (ff_corrected_confidence(ff_normal_p(ff_sampling_z(0, samples, 0.5)), (double)tests) <
           c->confidence)
        samples++;
    return samples;
}

static void keep_largest(struct ff_gate_doubt *doubt, enum ff_doubt kind, struct ff_span name,
                         double percent)
{
    if (percent > doubt->percent)
        *doubt = (struct ff_gate_doubt){kind, name, percent};
}

struct ff_gate_doubt ff_find_doubt(const struct ff_comparison *c,
                                   const struct ff_function_changes *functions,
                                   const struct ff_tally *totals, double percent)
{
    struct ff_gate_doubt doubt = {.percent = percent};
    size_t runs = c->profile->columns.count;
    double samples = (double)c->side[FF_BEFORE].samples, whole = c->side[FF_BEFORE].total;
    if (!c->judged || percent == 0 || whole == 0)
        return doubt;
    if (samples > 0)
        keep_largest(&doubt, FF_DOUBT_FEW_SAMPLES, FF_SPAN(""),
                     100 * least_visible(c, functions->tests) / samples);
    if (!doubt.kind)
        keep_largest(&doubt, runs > 2 ? FF_DOUBT_SPREAD : FF_DOUBT_NOISE, FF_SPAN(""),
                     100 * ff_possible_growth(c, totals) / whole);
    if (doubt.kind)
        return doubt;
    /* Backwards, so that a callee is named and not a caller with the same stacks. */
    for (size_t cost = functions->costs; cost-- > 0;) {
        const struct ff_change *change = &functions->changes[cost];
        struct ff_span name = ff_frame_name(c->profile, functions->tree.functions.items[cost / 2]);
        if (change->significant || ff_is_unsampled(name))
            continue;
        /* With shares there is no total to show how much the runs vary. */
        if (c->profile->normalized && runs > 2)
            keep_largest(&doubt, FF_DOUBT_SPREAD, name,
                         100 * ff_possible_growth(c, &functions->tallies[cost * runs]) / whole);
        else
            keep_largest(&doubt, FF_DOUBT_NOISE, name,
                         100 * (change->after - change->before) / whole);
    }
    return doubt;
}
