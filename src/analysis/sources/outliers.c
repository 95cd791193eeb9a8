/* Each cost is judged alone. Sources far from the median are set aside, so that several odd ones do
 * not hide each other, and tested against the spread of the rest. Those that pass for normal rejoin
 * the rest, which widens its spread, and the others are tested again. */
#include "analysis/sources/outliers.h"

#include <math.h>

#include "analysis/statistics.h"

/* Shares vary by a factor rather than by an amount, so spreads are measured in log odds. This is
 * added first, so that a share of 0 has a value. */
#define SOFTENING 0.01
/* No function is taken to be steadier than this between sources, in log odds. */
#define LEAST_SPREAD 0.04
#define SET_ASIDE_Z 3.0
/* A normal distribution's standard deviation over its median absolute deviation. */
#define DEVIATIONS_PER_MAD 1.4826
/* A first look compares a source with all others, odd ones too, which may lower its z this much. */
#define MASKING 1.5
enum { TYPICAL_FUNCTIONS = 48 };

struct point {
    double share, level, samples;
    bool aside;
    struct ff_contrast contrast;
};

struct judge {
    const struct ff_source_table *table;
    size_t count;
    double tests;
    double typical; /* the least variance between sources that a cost is taken to have */
    struct point *points;
    double *scratch;
};

/* The sources that are not set aside. */
struct rest {
    size_t count;
    double share, level, samples, variance, lowest, highest;
};

static double level_of(double share)
{
    return log((share + SOFTENING) / (1 - share + SOFTENING));
}

/* The variance that sampling gives the level of this share, times the number of samples. */
static double sampling_variance(double share)
{
    double slope = 1 / (share + SOFTENING) + 1 / (1 - share + SOFTENING);
    return slope * slope * fmax(share * (1 - share), 0);
}

static void set_aside_far_ones(struct judge *j, size_t cost)
{
    for (size_t i = 0; i < j->count; i++) {
        double share = j->scratch[i] = ff_table_share(j->table, cost, i);
        j->points[i] = (struct point){share, level_of(share), j->table->sources.items[i].samples,
                                      .contrast.cost = cost};
    }
    double median = ff_median(j->scratch, j->count), middle = level_of(median);
    double noise = sampling_variance(median);
    for (size_t i = 0; i < j->count; i++) {
        struct point *point = &j->points[i];
        j->scratch[i] = point->contrast.z =
            fabs(point->level - middle) / sqrt(noise / point->samples + j->typical);
    }
    double scale = fmax(DEVIATIONS_PER_MAD * ff_median(j->scratch, j->count), 1);
    for (size_t i = 0; i < j->count; i++)
        j->points[i].aside = j->points[i].contrast.z > SET_ASIDE_Z * scale;
}

/* DerSimonian and Laird's estimate, in which a source with few samples counts for little. */
static struct rest describe_rest(const struct judge *j)
{
    struct rest rest = {.lowest = 1};
    const struct point *end = j->points + j->count;
    double inside = 0, weights = 0, squared_weights = 0, squares = 0;
    for (const struct point *point = j->points; point < end; point++) {
        if (point->aside)
            continue;
        rest.count++;
        rest.samples += point->samples;
        inside += point->share * point->samples;
        rest.lowest = fmin(rest.lowest, point->share);
        rest.highest = fmax(rest.highest, point->share);
    }
    double noise = sampling_variance(inside / rest.samples);
    for (const struct point *point = j->points; point < end; point++) {
        double weight = point->aside ? 0 : 1 / (noise / point->samples + j->typical);
        weights += weight;
        squared_weights += weight * weight;
        rest.share += weight * point->share;
        rest.level += weight * point->level;
        squares += weight * point->level * point->level;
    }
    rest.share /= weights;
    rest.level /= weights;
    double excess = squares - weights * rest.level * rest.level - (double)(rest.count - 1);
    rest.variance = j->typical;
    if (rest.count > 1 && excess > 0)
        rest.variance += excess / (weights - squared_weights / weights);
    return rest;
}

static bool stands_out(const struct judge *j, struct point *point, const struct rest *rest)
{
    if (rest->count < 2 || fabs(point->share - rest->share) < ff_burst_share(point->samples))
        return false;
    double sampling = ff_share_z((double[]){rest->share, point->share},
                                 (double[]){rest->samples, point->samples});
    double z = ff_overall_z(sampling, point->level - rest->level,
                            rest->variance * (1 + 1 / (double)rest->count));
    point->contrast.before = rest->share;
    point->contrast.after = point->share;
    point->contrast.z = sampling > 0 ? sampling : -sampling / FF_FALL_HANDICAP;
    /* The typical spread, measured on other functions, adds a degree of freedom. */
    point->contrast.confidence = ff_spread_confidence(z, rest->count, j->tests);
    return point->contrast.confidence >= j->table->confidence;
}

/* Most costs differ by no more than sampling explains, which is quick to see. */
static bool needs_a_look(const struct judge *j, size_t cost)
{
    const struct ff_source_costs *sources = j->table->sources.items;
    double inside = 0, samples = 0;
    for (size_t i = 0; i < j->count; i++) {
        inside += ff_table_share(j->table, cost, i) * sources[i].samples;
        samples += sources[i].samples;
    }
    for (size_t i = 0; i < j->count; i++) {
        double share = ff_table_share(j->table, cost, i), own = sources[i].samples;
        double others = (inside - share * own) / (samples - own), gap = share - others;
        if (fabs(gap) * MASKING < ff_burst_share(own) ||
            gap * gap * own < 4 * others * (1 - others))
            continue;
        double z = ff_share_z((double[]){others, share}, (double[]){samples - own, own});
        if (ff_normal_p(z * MASKING) * j->tests < 1 - j->table->confidence)
            return true;
    }
    return false;
}

static bool judge_cost(struct judge *j, size_t cost, struct ff_outliers *outliers)
{
    set_aside_far_ones(j, cost);
    struct rest rest;
    for (bool rejoined = true; rejoined;) {
        rest = describe_rest(j);
        rejoined = false;
        for (struct point *point = j->points; point < j->points + j->count; point++) {
            if (point->aside && !stands_out(j, point, &rest)) {
                point->aside = false;
                rejoined = true;
            }
        }
    }
    for (size_t i = 0; i < j->count; i++)
        if (j->points[i].aside &&
            !FF_PUSH(outliers->marks, (struct ff_outlier){j->points[i].contrast, i, rest.lowest,
                                                          .highest = rest.highest}))
            return false;
    return true;
}

/* A few sources can agree by luck, so no function counts as steadier than the large ones are. */
static void find_typical_variance(struct judge *j)
{
    size_t costs[TYPICAL_FUNCTIONS], count = ff_table_largest(j->table, costs, FF_COUNT(costs));
    double variances[TYPICAL_FUNCTIONS];
    for (size_t i = 0; i < count; i++) {
        set_aside_far_ones(j, costs[i]);
        variances[i] = describe_rest(j).variance;
    }
    j->typical = fmax(j->typical, ff_median(variances, count));
}

static int compare_marks(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_outlier *x = a, *y = b;
    return x->source != y->source ? FF_ORDER(x->source, y->source)
                                  : FF_ORDER(x->contrast.cost, y->contrast.cost);
}

static int compare_worst_first(const void *a, const void *b, void *context)
{
    const struct ff_outlier *x = a, *y = b;
    int order = FF_ORDER(fabs(y->contrast.after - y->contrast.before),
                         fabs(x->contrast.after - x->contrast.before));
    return order ? order : compare_marks(a, b, context);
}

static bool blame(struct ff_outliers *outliers, const struct ff_source_table *table)
{
    struct ff_outlier *marks = outliers->marks.items;
    ff_sort(marks, outliers->marks.count, sizeof *marks, compare_marks, NULL);
    for (size_t first = 0, end = 0; first < outliers->marks.count; first = end) {
        while (end < outliers->marks.count && marks[end].source == marks[first].source)
            end++;
        size_t origin = ff_contrast_origin(table, marks + first, sizeof *marks, end - first);
        if (!FF_PUSH(outliers->list, marks[first + origin]))
            return false;
    }
    ff_sort(outliers->list.items, outliers->list.count, sizeof *marks, compare_worst_first, NULL);
    return true;
}

static bool name_callers(struct ff_outliers *outliers, const struct ff_source_table *table)
{
    const struct ff_profile *profile = table->profile;
    const struct ff_source_costs *sources = table->sources.items;
    struct ff_amounts *usual = ff_zeroed(profile->nodes.count, sizeof *usual);
    struct ff_amounts *totals = ff_zeroed(profile->nodes.count, sizeof *totals);
    struct ff_callers callers;
    bool ok = ff_callers_init(&callers, profile, &table->tree) && usual && totals;
    for (size_t i = 0; ok && i < table->sources.count; i++)
        ff_table_add_amounts(table, i, 1 / (sources[i].total * (double)table->sources.count),
                             FF_BEFORE, usual);
    for (size_t i = 0; ok && i < outliers->list.count; i++) {
        struct ff_outlier *one = &outliers->list.items[i];
        memcpy(totals, usual, profile->nodes.count * sizeof *totals);
        ff_table_add_amounts(table, one->source, 1 / sources[one->source].total, FF_AFTER, totals);
        ff_add_up_amounts(totals, profile);
        one->caller =
            ff_find_caller(&callers, table->functions.items[one->contrast.cost / 2].function,
                           totals, one->contrast.after > one->contrast.before);
    }
    ff_callers_free(&callers);
    free(usual);
    free(totals);
    return ok;
}

bool ff_rank_outliers(struct ff_outliers *outliers, const struct ff_source_table *table,
                      struct ff_error *err)
{
    *outliers = (struct ff_outliers){0};
    size_t count = table->sources.count;
    if (count < FF_LEAST_SOURCES)
        return ff_fail(err, "finding an outlier takes at least %d sources with samples, not %zu",
                       FF_LEAST_SOURCES, count) ||
               ff_way_out(err, "`flamefold diff` compares two");
    struct judge j = {table,
                      count,
                      (double)count * (double)ff_table_costs(table),
                      LEAST_SPREAD * LEAST_SPREAD,
                      ff_zeroed(count, sizeof *j.points),
                      ff_zeroed(count, sizeof *j.scratch)};
    bool ok = j.points && j.scratch;
    if (ok)
        find_typical_variance(&j);
    for (size_t cost = 0; ok && cost < ff_table_costs(table); cost++)
        ok = !needs_a_look(&j, cost) || judge_cost(&j, cost, outliers);
    free(j.points);
    free(j.scratch);
    return (ok && blame(outliers, table) &&
            (!outliers->list.count || name_callers(outliers, table))) ||
           ff_fail_memory(err);
}

void ff_outliers_free(struct ff_outliers *outliers)
{
    free(outliers->list.items);
    free(outliers->marks.items);
    *outliers = (struct ff_outliers){0};
}
