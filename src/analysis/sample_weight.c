#include "analysis/sample_weight.h"

#include "analysis/comparison.h"
#include "base/gcd.h"

enum {
    MANY_STACKS = 20,      /* this many stacks do not share a divisor by chance */
    LEAST_PERIOD = 10000,  /* with few stacks, a smaller divisor may be chance */
    SMALL_TOTAL = 1000000, /* a millisecond of cycles, a megabyte, a second of microseconds */
    RARE = 10,             /* sampling leaves a long tail of stacks with counts up to this */
    MAX_PER_STACK = 10000,
};

struct evidence {
    uint64_t divisor, stacks, rare;
    double sum, largest_total;
    bool fractions;
};

static bool is_bare(const struct ff_column *column)
{
    return !column->counted && !column->unit && column->total;
}

/* Looks at one column that has no sample counts, or at all such columns if given FF_NONE. */
static struct evidence gather(const struct ff_profile *profile, ff_column_id only)
{
    struct evidence found = {0};
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        if (!is_bare(column) || (only != FF_NONE && id != only))
            continue;
        double total = ff_value_to_double(FF_MAX(column->total, column->unfiltered));
        found.largest_total = FF_MAX(found.largest_total, total);
        found.sum += ff_value_to_double(column->total);
    }
    bool has_unsampled = ff_strtab_find(&profile->strings, FF_SPAN(FF_UNSAMPLED)) != FF_NONE;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (!row->weight || !is_bare(&profile->columns.items[row->column]) ||
            (only != FF_NONE && row->column != only))
            continue;
        /* That is the time that samples did not cover, so it is no multiple of their period. */
        if (has_unsampled &&
            ff_is_unsampled(ff_frame_name(profile, profile->nodes.items[row->node].frame)))
            continue;
        uint64_t whole = (uint64_t)(row->weight / FF_VALUE_ONE);
        found.fractions |= ff_value_of(whole) != row->weight;
        found.divisor = ff_gcd(whole, found.divisor);
        found.rare += whole <= RARE;
        found.stacks++;
    }
    return found;
}

/* What one sample weighs, or 0. */
static double conclude(struct evidence found)
{
    uint64_t divisor = found.divisor;
    bool many = found.stacks >= MANY_STACKS;
    bool aligned = divisor % 1024 == 0 || (many && divisor >= 8 && !(divisor & (divisor - 1)));
    if (found.fractions || aligned)
        return 0;
    if (divisor >= LEAST_PERIOD || (many && divisor > 1))
        return found.stacks > 1 ? (double)divisor : 0;
    bool long_tail =
        many && found.rare * 4 >= found.stacks && found.sum <= (double)found.stacks * MAX_PER_STACK;
    return found.largest_total <= SMALL_TOTAL || long_tail;
}

bool ff_stated_sample_weight(const struct ff_diff_options *options, double *weight,
                             struct ff_error *err)
{
    ff_value period = FF_VALUE_ONE;
    *weight = 0;
    if (!options->counts || strcmp(options->counts, FF_COUNTS_ARE_WEIGHTS) == 0)
        return true;
    if (strcmp(options->counts, "samples") != 0 &&
        (ff_value_parse(ff_span_of(options->counts), &period) != FF_VALUE_OK || !period))
        return ff_fail_usage(err,
                             "--counts takes samples, weights, or the weight of one sample, "
                             "not '%s'",
                             options->counts);
    *weight = ff_value_to_double(period);
    return true;
}

bool ff_find_sample_weights(const struct ff_profile *profile, const struct ff_diff_options *options,
                            double *weights)
{
    double stated;
    if (!ff_stated_sample_weight(options, &stated, &(struct ff_error){0}) ||
        (options->counts && stated == 0))
        return false;
    double shared = stated > 0 ? stated : conclude(gather(profile, FF_NONE));
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        weights[id] = 1;
        if (column->counted || !column->total ||
            strcmp(ff_column_unit(profile, id), "samples") == 0)
            continue;
        if (column->unit && stated == 0)
            return false;
        weights[id] = shared;
        if (shared > 0)
            continue;
        /* Runs recorded at different rates have different periods. */
        struct evidence own = gather(profile, id);
        weights[id] = conclude(own);
        if (weights[id] <= 1 || own.stacks < MANY_STACKS)
            return false;
    }
    return true;
}

const char *ff_plain_unit(const struct ff_profile *profile, const struct ff_diff_options *options)
{
    double weight;
    if (!profile->columns.count || profile->normalized ||
        !ff_stated_sample_weight(options, &weight, &(struct ff_error){0}))
        return "";
    const struct ff_column *column = &profile->columns.items[profile->primary];
    if (column->counted)
        return ff_value_of(column->count) == column->total ? "samples" : "";
    if (!options->counts)
        weight = conclude(gather(profile, profile->primary));
    return weight == 1 ? "samples" : "";
}
