/* Setting a comparison up: scales, sample counts and the spread between runs. */
#include "analysis/comparison.h"

#include <math.h>

#include "analysis/sample_weight.h"
#include "analysis/statistics.h"

static int side_of(const struct ff_profile *profile, size_t column)
{
    return profile->columns.items[column].side == FF_SIDE_AFTER;
}

static void find_scales(struct ff_comparison *c)
{
    const struct ff_profile *profile = c->profile;
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        c->side[side_of(profile, id)].runs++;
        c->side[side_of(profile, id)].recorded +=
            ff_value_to_double(profile->columns.items[id].total);
        if (!*c->unit)
            c->unit = ff_column_unit(profile, id);
    }
    for (int side = 0; side < 2; side++)
        c->side[side].recorded /= FF_MAX(c->side[side].runs, 1);
    double target = profile->normalized ? c->side[FF_AFTER].recorded : 0;
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        struct ff_diff_side *side = &c->side[side_of(profile, id)];
        double total = ff_value_to_double(profile->columns.items[id].total);
        bool scaled = target > 0 && total > 0;
        c->scales[id] = scaled ? target / total : 1;
        side->total += scaled ? target : total;
    }
    for (int side = 0; side < 2; side++)
        c->side[side].total /= FF_MAX(c->side[side].runs, 1);
}

static double period_of(const struct ff_profile *profile, ff_column_id column)
{
    ff_value weight = 0;
    uint64_t count = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != column ||
            ff_is_unsampled(ff_frame_name(profile, profile->nodes.items[row->node].frame)))
            continue;
        weight += row->weight;
        count += row->count;
    }
    return count ? ff_value_to_double(weight) / (double)count : 0;
}

/* The diff command counts the samples of folded text before it filters; such columns have counts
 * but no unit. */
static void count_samples(struct ff_comparison *c, const struct ff_diff_options *options,
                          const double *sample_weights)
{
    const struct ff_profile *profile = c->profile;
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        double total = ff_value_to_double(column->total);
        double samples = column->counted ? (double)column->count : total / sample_weights[id];
        if (!column->total)
            continue;
        if (!(samples >= 0.5 && samples < 0x1p50)) {
            c->counts = FF_COUNTS_UNKNOWN;
            return;
        }
        c->side[side_of(profile, id)].samples += (uint64_t)llround(samples);
        if (column->unit &&
            (column->counted || strcmp(ff_column_unit(profile, id), "samples") == 0))
            continue;
        double period = column->counted ? period_of(profile, id) : total / samples;
        c->period = c->counts == FF_COUNTS_RECORDED || c->period == period ? period : 0;
        c->counts = options->counts ? FF_COUNTS_STATED : FF_COUNTS_ASSUMED;
    }
}

static void weigh_samples(struct ff_comparison *c)
{
    double sums[2] = {c->side[0].total * c->side[0].runs, c->side[1].total * c->side[1].runs};
    bool known = c->counts != FF_COUNTS_UNKNOWN;
    c->judged = known || c->profile->columns.count > 2;
    c->least_size =
        known || !c->judged ? FF_LEAST_SAMPLES : FF_NOMINAL_SAMPLES * FF_LEAST_UNCOUNTED_SHARE;
    for (int side = 0; side < 2; side++) {
        int model = c->side[side].samples ? side : !side;
        double weight = known && c->side[model].samples
                            ? sums[model] / (double)c->side[model].samples
                            : (sums[0] + sums[1]) / FF_NOMINAL_SAMPLES;
        c->side[side].sample_weight = weight > 0 ? weight : 1;
    }
    if (!known)
        c->side[0].samples = c->side[1].samples = 0;
    if (known && !*c->unit && c->period == 1)
        c->unit = "samples";
}

double ff_coarsen(double number, double bound)
{
    double large = bound > 0 ? ldexp(1, ilogb(bound) + 2) : 0;
    return (number + large) - large;
}

static bool tally_rows(struct ff_comparison *c, const double *sample_weights)
{
    const struct ff_profile *profile = c->profile;
    struct ff_tally *bounds = ff_zeroed(profile->columns.count, sizeof *bounds);
    if (!bounds)
        return false;
    for (size_t id = 0; id < profile->columns.count; id++)
        bounds[id].weight = ff_value_to_double(profile->columns.items[id].total);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        double weight = ff_value_to_double(row->weight), each = sample_weights[row->column];
        if (c->counts == FF_COUNTS_UNKNOWN)
            each = c->side[side_of(profile, row->column)].sample_weight / c->scales[row->column];
        else if (profile->columns.items[row->column].counted)
            each = weight / (double)FF_MAX(row->count, 1);
        c->rows[i] = (struct ff_tally){weight, weight * each};
        struct ff_tally *bound = &bounds[row->column];
        bound->squares = fmax(bound->squares, bound->weight * each);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct ff_tally bound = bounds[profile->rows.items[i].column];
        c->rows[i].weight = ff_coarsen(c->rows[i].weight, bound.weight);
        c->rows[i].squares = ff_coarsen(c->rows[i].squares, bound.squares);
    }
    free(bounds);
    return true;
}

bool ff_comparison_init(struct ff_comparison *c, const struct ff_profile *profile,
                        const struct ff_diff_options *options, struct ff_error *err)
{
    *c = (struct ff_comparison){.profile = profile, .unit = ""};
    if (!ff_diff_options_check(options, err))
        return false;
    c->confidence =
        options->confidence.given ? options->confidence.value / 100 : FF_DEFAULT_CONFIDENCE;
    c->scales = ff_zeroed(profile->columns.count, sizeof *c->scales);
    c->rows = ff_zeroed(profile->rows.count, sizeof *c->rows);
    double *sample_weights = ff_zeroed(profile->columns.count, sizeof *sample_weights);
    bool ok = c->scales && c->rows && sample_weights;
    if (ok) {
        find_scales(c);
        if (ff_find_sample_weights(profile, options, sample_weights))
            count_samples(c, options, sample_weights);
        else
            c->counts = FF_COUNTS_UNKNOWN;
        weigh_samples(c);
        ok = tally_rows(c, sample_weights) && ff_find_spread(c);
    }
    free(sample_weights);
    if (!ok)
        ff_comparison_free(c);
    return ok || ff_fail_memory(err);
}

struct ff_amounts *ff_own_amounts(const struct ff_comparison *c)
{
    const struct ff_profile *profile = c->profile;
    struct ff_amounts *amounts = ff_zeroed(profile->nodes.count, sizeof *amounts);
    /* Recursion can count a stack many times over. */
    double bound = 1024 * fmax(c->side[0].total, c->side[1].total);
    for (size_t i = 0; amounts && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        int side = side_of(profile, row->column);
        amounts[row->node].side[side] +=
            ff_coarsen(c->rows[i].weight * c->scales[row->column] / c->side[side].runs, bound);
    }
    return amounts;
}

void ff_comparison_free(struct ff_comparison *c)
{
    free(c->scales);
    free(c->rows);
    *c = (struct ff_comparison){0};
}
