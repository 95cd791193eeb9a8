/* Telling change from noise. */
#include <math.h>

#include "analysis/comparison.h"
#include "analysis/statistics.h"

struct summary {
    double mean[2];
    double sampling[2]; /* the variance of one run that sampling causes */
    double deviations;  /* the sum of the runs' squared distances from their side's mean */
};

static struct summary summarize(const struct ff_comparison *c, const struct ff_tally *tallies)
{
    const struct ff_column *columns = c->profile->columns.items;
    size_t count = c->profile->columns.count;
    struct summary sum = {0};
    for (size_t id = 0; id < count; id++) {
        int side = columns[id].side == FF_SIDE_AFTER;
        sum.mean[side] += tallies[id].weight * c->scales[id];
        sum.sampling[side] += tallies[id].squares * c->scales[id] * c->scales[id];
    }
    for (int side = 0; count > 2 && side < 2; side++) {
        sum.mean[side] /= FF_MAX(c->side[side].runs, 1);
        sum.sampling[side] /= FF_MAX(c->side[side].runs, 1);
    }
    for (size_t id = 0; count > 2 && id < count; id++) {
        double distance =
            tallies[id].weight * c->scales[id] - sum.mean[columns[id].side == FF_SIDE_AFTER];
        sum.deviations += distance * distance;
    }
    return sum;
}

static double samples_of(const struct ff_comparison *c, const struct summary *sum, int side)
{
    return sum->mean[side] * c->side[side].runs / c->side[side].sample_weight;
}

/* Allow for the rounding error that scaling adds to a whole number of samples. */
static double size_of(const struct ff_comparison *c, const struct summary *sum)
{
    return (samples_of(c, sum, FF_BEFORE) + samples_of(c, sum, FF_AFTER)) * (1 + 1e-12);
}

double ff_comparison_size(const struct ff_comparison *c, const struct ff_tally *tallies)
{
    struct summary sum = summarize(c, tallies);
    return size_of(c, &sum);
}

static void discount(const struct ff_comparison *c, const struct summary *sum, double samples[2])
{
    double variance = 0;
    for (int side = 0; side < 2; side++) {
        double each = c->side[side].sample_weight;
        samples[side] = samples_of(c, sum, side);
        variance += sum->sampling[side] * c->side[side].runs / (each * each);
    }
    double worth = variance > 0 ? (samples[0] + samples[1]) / variance : 1;
    samples[0] *= worth;
    samples[1] *= worth;
}

void ff_effective_samples(const struct ff_comparison *c, const struct ff_tally *tallies,
                          double samples[2])
{
    struct summary sum = summarize(c, tallies);
    discount(c, &sum, samples);
}

static double sampling_z(const struct ff_comparison *c, const struct summary *sum)
{
    double samples[2], before = c->side[0].runs / c->side[0].sample_weight,
                       after = c->side[1].runs / c->side[1].sample_weight;
    discount(c, sum, samples);
    return ff_sampling_z(samples[0], samples[1], after / (before + after));
}

double ff_comparison_z(const struct ff_comparison *c, const struct ff_tally *tallies)
{
    struct summary sum = summarize(c, tallies);
    return sampling_z(c, &sum);
}

static double sampling_variance(const struct ff_comparison *c, const struct summary *sum)
{
    return c->counts == FF_COUNTS_UNKNOWN ? 0 : (sum->sampling[0] + sum->sampling[1]) / 2;
}

static double mean_square(const struct summary *sum)
{
    return (sum->mean[0] * sum->mean[0] + sum->mean[1] * sum->mean[1]) / 2;
}

static double error_between_runs(const struct ff_comparison *c, double variance)
{
    return sqrt(variance * (1.0 / c->side[0].runs + 1.0 / c->side[1].runs));
}

/* A t-test whose variance is at least what sampling and the typical spread predict. */
static double p_between_runs(const struct ff_comparison *c, const struct summary *sum)
{
    unsigned freedom = (unsigned)c->profile->columns.count - 2;
    double predicted = sampling_variance(c, sum) + c->spread * mean_square(sum);
    double variance = fmax(sum->deviations / freedom, predicted);
    double error = error_between_runs(c, variance);
    return error > 0 ? ff_student_p((sum->mean[1] - sum->mean[0]) / error, FF_FLOOR_WORTH * freedom)
                     : 0;
}

struct ff_change ff_judge(const struct ff_comparison *c, const struct ff_tally *tallies,
                          size_t tests)
{
    struct summary sum = summarize(c, tallies);
    struct ff_change change = {.before = sum.mean[0], .after = sum.mean[1]};
    if (fabs(change.after - change.before) <= change.after * 1e-14)
        change.before = change.after;
    if (!c->judged || change.before == change.after || size_of(c, &sum) < c->least_size)
        return change;
    double p = c->counts == FF_COUNTS_UNKNOWN ? 0 : ff_normal_p(sampling_z(c, &sum));
    if (c->profile->columns.count > 2 && p * (double)tests < 1)
        p = fmax(p, p_between_runs(c, &sum));
    change.confidence = ff_corrected_confidence(p, (double)tests);
    change.significant = change.confidence >= c->confidence;
    return change;
}

/* Functions vary more than their sum does, so their typical spread is no floor here. The test is
 * one-sided, as the gate's question is. */
struct ff_change ff_judge_total(const struct ff_comparison *c, const struct ff_tally *tallies)
{
    struct summary sum = summarize(c, tallies);
    struct ff_change change = ff_judge(c, tallies, 1);
    unsigned freedom = (unsigned)c->profile->columns.count - 2;
    if (!freedom || change.before == change.after || size_of(c, &sum) < c->least_size)
        return change;
    double growth = change.after - change.before, p = 0;
    if (sum.deviations > 0)
        p = ff_student_p(growth / error_between_runs(c, sum.deviations / freedom), freedom);
    if (c->counts != FF_COUNTS_UNKNOWN)
        p = fmax(p, ff_normal_p(sampling_z(c, &sum)));
    change.confidence = 1 - p / 2;
    change.significant = change.confidence >= c->confidence;
    return change;
}

double ff_possible_growth(const struct ff_comparison *c, const struct ff_tally *tallies)
{
    struct summary sum = summarize(c, tallies);
    unsigned freedom = (unsigned)c->profile->columns.count - 2;
    double growth = sum.mean[1] - sum.mean[0];
    return freedom
               ? growth + ff_student_95(freedom) * error_between_runs(c, sum.deviations / freedom)
               : growth;
}

struct ff_change *ff_judge_all(const struct ff_comparison *c, const struct ff_tally *tallies,
                               size_t count, size_t *tests)
{
    size_t runs = c->profile->columns.count, tested = 0;
    for (size_t i = 0; i < count; i++)
        tested += ff_comparison_size(c, &tallies[i * runs]) >= c->least_size;
    struct ff_change *changes = ff_zeroed(count, sizeof *changes);
    for (size_t i = 0; changes && i < count; i++)
        changes[i] = ff_judge(c, &tallies[i * runs], tested);
    if (tests)
        *tests = tested;
    return changes;
}

/* The median, over the functions with a large self cost, of what sampling does not explain. */
bool ff_find_spread(struct ff_comparison *c)
{
    const struct ff_profile *profile = c->profile;
    size_t runs = profile->columns.count, names = profile->strings.texts.count;
    if (runs <= 2)
        return true;
    struct ff_tally *selves = ff_zeroed(names * runs, sizeof *selves);
    double *spreads = ff_zeroed(names, sizeof *spreads);
    bool ok = selves && spreads;
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        ff_str name = profile->frames.items[profile->nodes.items[row->node].frame].name;
        ff_tally_add(&selves[name * runs + row->column], c->rows[i]);
    }
    size_t count = 0;
    double least = (c->side[0].total + c->side[1].total) * FF_LEAST_SHARE_FOR_SPREAD;
    for (size_t name = 0; ok && name < names; name++) {
        struct summary sum = summarize(c, &selves[name * runs]);
        if (sum.mean[0] + sum.mean[1] > least)
            spreads[count++] = (sum.deviations / (double)(runs - 2) - sampling_variance(c, &sum)) /
                               mean_square(&sum);
    }
    c->spread = fmax(ff_median(spreads, count), 0);
    free(selves);
    free(spreads);
    return ok;
}
