/* Each cost's series is split wherever two levels fit it better than one, and the splits that noise
 * explains are then undone. A caller steps with its callee, so the step that stands out most is
 * taken first, and another only if it remains without the stacks of those taken. */
#include "analysis/sources/trend.h"

#include <math.h>

#include "analysis/gate.h"
#include "analysis/statistics.h"

/* Costs vary by a factor, so spreads are measured in logarithms. This share of the total is added
 * first, so that a cost of 0 has one. */
#define SOFTENING 0.01
#define LEAST_SPREAD 0.02
/* Where totals vary more than this between neighbours, they hide what functions do. */
#define UNSTEADY 0.05
/* The median distance between two normal values, in standard deviations. */
#define MEDIAN_GAP 0.954
#define SPLIT_Z 2.5
/* A step is its own if this much of it, and this z, is left without the stacks of other steps. */
#define OWN_SHARE 0.5
#define OWN_Z 4.0
#define SAME_FIT_Z 0.75
/* With fewer sources, the gaps between neighbours may be mostly steps. */
enum { LEAST_FOR_SPREAD = 5, TYPICAL_FUNCTIONS = 48 };
enum { IN_COST = 1, TAKEN = 2, SELF_TAKEN = 4 };

/* Sums over the sources before this one. */
struct sums {
    double value, level, squares, samples, exposure, sampling;
};

struct finder {
    struct ff_trend *trend;
    const struct ff_source_table *table;
    size_t count;
    double tests, usual_total, typical;
    /* Of the cost in hand. */
    size_t cost;
    double variance;
    struct sums *sums;
    size_t *bounds, bound_count; /* 0, where each further level begins, and `count` */

    double *scratch;
    FF_ARRAY(struct ff_step) candidates;
    unsigned char *function_flags, *node_flags;
};

double ff_trend_value(const struct ff_trend *trend, size_t cost, size_t source)
{
    return cost == FF_WHOLE_PROFILE ? trend->table->sources.items[source].total
           : trend->by_share        ? ff_table_share(trend->table, cost, source)
                                    : ff_table_weight(trend->table, cost, source);
}

struct ff_span ff_trend_name(const struct ff_trend *trend, size_t cost)
{
    return cost == FF_WHOLE_PROFILE ? FF_SPAN(FF_TOTAL_NAME) : ff_table_name(trend->table, cost);
}

static struct sums between(const struct finder *f, size_t from, size_t to)
{
    struct sums a = f->sums[from], b = f->sums[to];
    return (struct sums){b.value - a.value,     b.level - a.level,       b.squares - a.squares,
                         b.samples - a.samples, b.exposure - a.exposure, b.sampling - a.sampling};
}

/* Returns the variance between sources, less sampling's, from the gaps between neighbours. A few
 * steps do not move their median. */
static double take_up(struct finder *f, size_t cost)
{
    double whole = ff_trend_is_share(f->trend, cost) ? 1 : f->usual_total, previous = 0;
    f->cost = cost;
    for (size_t i = 0; i < f->count; i++) {
        const struct ff_source_costs *source = &f->table->sources.items[i];
        double value = ff_trend_value(f->trend, cost, i), soft = value + SOFTENING * whole;
        double level = log(soft / whole);
        double exposure = source->samples / (ff_trend_is_share(f->trend, cost) ? 1 : source->total);
        struct sums sum = f->sums[i];
        f->sums[i + 1] = (struct sums){
            sum.value + value,           sum.level + level,
            sum.squares + level * level, sum.samples + value * exposure,
            sum.exposure + exposure,     sum.sampling + value / (exposure * soft * soft)};
        f->scratch[i] = fabs(level - previous);
        previous = level;
    }
    double spread = ff_median(f->scratch + 1, f->count - 1) / MEDIAN_GAP;
    return fmax(spread * spread - f->sums[f->count].sampling / (double)f->count, 0);
}

/* Its confidence is left holding the overall z. */
static struct ff_step step_at(const struct finder *f, size_t first, size_t source, size_t end)
{
    struct sums a = between(f, first, source), b = between(f, source, end);
    double left = (double)(source - first), right = (double)(end - source);
    bool shares = ff_trend_is_share(f->trend, f->cost);
    double z = shares ? ff_share_z((double[]){a.samples / a.exposure, b.samples / b.exposure},
                                   (double[]){a.exposure, b.exposure})
                      : ff_sampling_z(a.samples, b.samples, b.exposure / (a.exposure + b.exposure));
    double overall =
        ff_overall_z(z, b.level / right - a.level / left, f->variance * (1 / left + 1 / right));
    /* Subtracting sums leaves a rounding error where there was nothing. */
    double before = a.samples > 1e-6 ? a.value / left : 0;
    double after = b.samples > 1e-6 ? b.value / right : 0;
    return (struct ff_step){
        {f->cost, before, after, shares && z < 0 ? -z / FF_FALL_HANDICAP : fabs(z), overall},
        first,
        source,
        .end = end};
}

/* Where two levels fit best; 0 if they are no better than one. */
static size_t best_split(const struct finder *f, size_t first, size_t end)
{
    size_t best = 0;
    double most = SPLIT_Z;
    for (size_t at = first + 1; at < end; at++) {
        double z = step_at(f, first, at, end).contrast.confidence;
        if (z > most) {
            most = z;
            best = at;
        }
    }
    return best;
}

static void split(struct finder *f)
{
    f->bounds[0] = 0;
    f->bounds[1] = f->count;
    f->bound_count = 2;
    for (size_t i = 1; i < f->bound_count;) {
        size_t at = best_split(f, f->bounds[i - 1], f->bounds[i]);
        if (!at) {
            i++;
            continue;
        }
        memmove(f->bounds + i + 1, f->bounds + i, (f->bound_count++ - i) * sizeof *f->bounds);
        f->bounds[i] = at;
    }
}

static size_t freedom_of(const struct finder *f)
{
    return f->count - (f->bound_count - 1);
}

static double variance_within_levels(const struct finder *f)
{
    double squares = 0;
    for (size_t i = 1; i < f->bound_count; i++) {
        struct sums sum = between(f, f->bounds[i - 1], f->bounds[i]);
        squares += sum.squares - sum.level * sum.level / (double)(f->bounds[i] - f->bounds[i - 1]);
    }
    return freedom_of(f)
               ? squares / (double)freedom_of(f) - f->sums[f->count].sampling / (double)f->count
               : 0;
}

static struct ff_step bound_as_step(const struct finder *f, size_t i)
{
    return step_at(f, f->bounds[i - 1], f->bounds[i], f->bounds[i + 1]);
}

/* The typical spread is measured on other functions too, so it has some freedom of its own. */
static double confidence_of(const struct finder *f, double z)
{
    return ff_spread_confidence(z, freedom_of(f) + 2, f->tests);
}

static void undo_weak_splits(struct finder *f)
{
    for (double least_variance = f->variance; f->bound_count > 2;) {
        f->variance = fmax(least_variance, variance_within_levels(f));
        size_t weakest = 1;
        double least = INFINITY;
        for (size_t i = 1; i + 1 < f->bound_count; i++) {
            double z = bound_as_step(f, i).contrast.confidence;
            weakest = z < least ? i : weakest;
            least = fmin(least, z);
        }
        if (confidence_of(f, least) >= f->table->confidence)
            return;
        memmove(f->bounds + weakest, f->bounds + weakest + 1,
                (--f->bound_count - weakest) * sizeof *f->bounds);
    }
}

static double mean_total(const struct finder *f, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += f->table->sources.items[i].total;
    return sum / (double)(to - from);
}

static void measure(const struct finder *f, struct ff_step *step)
{
    step->size =
        (step->contrast.after - step->contrast.before) /
        (ff_trend_is_share(f->trend, f->cost) ? 1 : mean_total(f, step->first, step->source));
}

/* One burst moves the mean of a short level. */
static bool is_large_enough(const struct finder *f, const struct ff_step *step)
{
    double sources = (double)FF_MIN(step->source - step->first, step->end - step->source);
    double burst = ff_burst_share(f->table->sources.items[step->source].samples);
    return fabs(step->size) >= fmax(FF_LEAST_EFFECT, burst / sources);
}

static bool find_candidates(struct finder *f, size_t cost)
{
    double own = take_up(f, cost);
    f->variance = fmax(f->count >= LEAST_FOR_SPREAD ? own : 0, f->typical);
    split(f);
    undo_weak_splits(f);
    for (size_t i = 1; i + 1 < f->bound_count; i++) {
        struct ff_step step = bound_as_step(f, i);
        step.contrast.confidence = confidence_of(f, step.contrast.confidence);
        measure(f, &step);
        if (is_large_enough(f, &step) && !FF_PUSH(f->candidates, step))
            return false;
    }
    return true;
}

static void choose_measure(struct finder *f)
{
    struct ff_trend *trend = f->trend;
    for (size_t i = 0; i < f->count; i++)
        f->scratch[i] = f->table->sources.items[i].total;
    f->usual_total = ff_median(f->scratch, f->count);
    if (f->count >= LEAST_FOR_SPREAD && !f->table->profile->normalized)
        trend->unsteadiness = sqrt(take_up(f, FF_WHOLE_PROFILE));
    trend->by_share = f->table->profile->normalized || trend->unsteadiness > UNSTEADY;
    size_t costs[TYPICAL_FUNCTIONS], count = ff_table_largest(f->table, costs, FF_COUNT(costs));
    double variances[TYPICAL_FUNCTIONS];
    for (size_t i = 0; i < count; i++)
        variances[i] = take_up(f, costs[i]);
    f->typical = fmax(ff_median(variances, count), LEAST_SPREAD * LEAST_SPREAD);
}

static uint32_t function_of(const struct finder *f, size_t cost)
{
    return f->table->functions.items[cost / 2].function;
}

/* Flags the stacks of `step`, and those of the steps taken within its two levels. False if there
 * are none of those. */
static bool flag_stacks(struct finder *f, const struct ff_step *step)
{
    const struct ff_function_tree *tree = &f->table->tree;
    bool any = false;
    memset(f->function_flags, 0, tree->functions.count);
    for (size_t i = 0; i < f->trend->steps.count; i++) {
        const struct ff_step *taken = &f->trend->steps.items[i];
        size_t cost = taken->contrast.cost;
        if (taken->source <= step->first || taken->source >= step->end || cost == FF_WHOLE_PROFILE)
            continue;
        f->function_flags[function_of(f, cost)] |= ff_cost_is_self(cost) ? SELF_TAKEN : TAKEN;
        any = true;
    }
    size_t cost = step->contrast.cost;
    bool whole = cost == FF_WHOLE_PROFILE;
    if (!whole)
        f->function_flags[function_of(f, cost)] |= IN_COST;
    unsigned inherited = TAKEN | (whole || !ff_cost_is_self(cost) ? IN_COST : 0);
    f->node_flags[0] = whole ? IN_COST : 0;
    for (size_t i = 1; any && i < tree->view.nodes.count; i++)
        f->node_flags[i] =
            (unsigned char)((f->node_flags[tree->view.nodes.items[i].parent] & inherited) |
                            f->function_flags[tree->function[i]]);
    return any;
}

static bool is_its_own(struct finder *f, const struct ff_step *step)
{
    const struct ff_source_table *table = f->table;
    if (!flag_stacks(f, step))
        return true;
    bool shares = ff_trend_is_share(f->trend, step->contrast.cost);
    double change = 0, remaining = 0;
    for (size_t i = step->first; i < step->end; i++) {
        const struct ff_source_costs *source = &table->sources.items[i];
        ff_value own = 0, left = 0;
        for (size_t at = source->first_row; at < source->first_row + source->rows; at++) {
            unsigned flags = f->node_flags[table->tree.view.index[table->rows[at].node]];
            ff_value weight = flags & (TAKEN | SELF_TAKEN) ? 0 : table->rows[at].weight;
            left += weight;
            own += flags & IN_COST ? weight : 0;
        }
        double value = shares && left ? (double)own / (double)left : ff_value_to_double(own);
        change += i < step->source ? -value / (double)(step->source - step->first)
                                   : value / (double)(step->end - step->source);
        remaining += ff_value_to_double(left) / source->total / (double)(step->end - step->first);
    }
    double part =
        change * (shares ? remaining : 1) / (step->contrast.after - step->contrast.before);
    return part >= OWN_SHARE && part * step->contrast.z >= OWN_Z &&
           part * fabs(step->size) >= FF_LEAST_EFFECT;
}

static int compare_conspicuous_first(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_step *x = a, *y = b;
    int order = FF_ORDER(y->contrast.z, x->contrast.z);
    if (!order)
        order = FF_ORDER(x->source, y->source);
    return order ? order : FF_ORDER(x->contrast.cost, y->contrast.cost);
}

static int compare_largest_first(const void *a, const void *b, void *context)
{
    const struct ff_step *x = a, *y = b;
    const struct ff_trend *trend = context;
    int order = trend->by_share ? FF_ORDER(fabs(y->size), fabs(x->size))
                                : FF_ORDER(fabs(y->contrast.after - y->contrast.before),
                                           fabs(x->contrast.after - x->contrast.before));
    return order ? order : compare_conspicuous_first(a, b, NULL);
}

/* Noise can shift a small step by a source or two. If it fits about as well where a clearer step
 * was found, it belongs there. */
static struct ff_step align_with_taken(struct finder *f, struct ff_step step)
{
    take_up(f, step.contrast.cost);
    for (size_t i = 0; i < f->trend->steps.count; i++) {
        size_t source = f->trend->steps.items[i].source;
        if (source <= step.first || source >= step.end)
            continue;
        struct ff_step moved = step_at(f, step.first, source, step.end);
        if (moved.contrast.z < step.contrast.z - SAME_FIT_Z)
            continue;
        moved.contrast.confidence = step.contrast.confidence;
        measure(f, &moved);
        return moved.size * step.size > 0 ? moved : step;
    }
    return step;
}

static bool take_steps(struct finder *f)
{
    struct ff_step *left = f->candidates.items;
    size_t count = f->candidates.count;
    struct ff_step *rivals = ff_zeroed(count, sizeof *rivals);
    bool ok = rivals != NULL;
    ff_sort(left, count, sizeof *left, compare_conspicuous_first, NULL);
    while (ok && count) {
        size_t rival_count = 0, chosen = 0;
        bool own = is_its_own(f, left);
        for (size_t i = 0; own && i < count; i++)
            if (left[i].source == left->source)
                rivals[rival_count++] = left[i];
        if (own && left->contrast.cost != FF_WHOLE_PROFILE) {
            size_t cost = rivals[ff_contrast_origin(f->table, rivals, sizeof *rivals, rival_count)]
                              .contrast.cost;
            while (left[chosen].source != left->source || left[chosen].contrast.cost != cost)
                chosen++;
        }
        if (own && (!chosen || is_its_own(f, &left[chosen]))) {
            struct ff_step step = align_with_taken(f, left[chosen]);
            ok = FF_PUSH(f->trend->steps, step);
        }
        memmove(left + chosen, left + chosen + 1, (--count - chosen) * sizeof *left);
    }
    f->candidates.count = 0;
    free(rivals);
    return ok;
}

static bool name_callers(struct finder *f)
{
    const struct ff_source_table *table = f->table;
    const struct ff_profile *profile = table->profile;
    struct ff_amounts *totals = ff_zeroed(profile->nodes.count, sizeof *totals);
    struct ff_callers callers;
    bool ok = ff_callers_init(&callers, profile, &table->tree) && totals;
    for (size_t i = 0; ok && i < f->trend->steps.count; i++) {
        struct ff_step *step = &f->trend->steps.items[i];
        if (step->contrast.cost == FF_WHOLE_PROFILE)
            continue;
        memset(totals, 0, profile->nodes.count * sizeof *totals);
        for (size_t at = step->first; at < step->end; at++) {
            bool after = at >= step->source;
            double whole = f->trend->by_share ? table->sources.items[at].total : f->usual_total;
            size_t sources = after ? step->end - step->source : step->source - step->first;
            ff_table_add_amounts(table, at, 1 / (whole * (double)sources), after, totals);
        }
        ff_add_up_amounts(totals, profile);
        step->caller =
            ff_find_caller(&callers, function_of(f, step->contrast.cost), totals, step->size > 0);
    }
    ff_callers_free(&callers);
    free(totals);
    return ok;
}

static void add_main_cost(struct ff_trend *trend, size_t cost)
{
    for (size_t i = 0; i < trend->main_count; i++)
        if (trend->main_costs[i] / 2 == cost / 2)
            return;
    if (cost != FF_WHOLE_PROFILE && trend->main_count < FF_COUNT(trend->main_costs))
        trend->main_costs[trend->main_count++] = cost;
}

static void choose_main_costs(struct ff_trend *trend)
{
    enum { WITHOUT_STEPS = 6 };
    size_t largest[WITHOUT_STEPS], count = ff_table_largest(trend->table, largest, WITHOUT_STEPS);
    for (size_t i = 0; i < trend->steps.count; i++)
        add_main_cost(trend, trend->steps.items[i].contrast.cost);
    for (size_t i = 0; i < count; i++)
        add_main_cost(trend, largest[i]);
}

bool ff_find_trend(struct ff_trend *trend, const struct ff_source_table *table,
                   struct ff_error *err)
{
    *trend = (struct ff_trend){.table = table};
    size_t count = table->sources.count;
    if (count < 2)
        return ff_fail(err, "a trend takes at least 2 sources with samples, not %zu", count) ||
               ff_way_out(err, "name the builds or days in order, the oldest first");
    struct finder f = {.trend = trend,
                       .table = table,
                       .count = count,
                       .tests = (double)(count - 1) * (double)ff_table_costs(table),
                       .sums = ff_zeroed(count + 1, sizeof *f.sums),
                       .bounds = ff_zeroed(count + 1, sizeof *f.bounds),
                       .scratch = ff_zeroed(count, sizeof *f.scratch),
                       .function_flags = ff_zeroed(table->tree.functions.count, 1),
                       .node_flags = ff_zeroed(table->tree.view.nodes.count + 1, 1)};
    bool ok = f.sums && f.bounds && f.scratch && f.function_flags && f.node_flags;
    if (ok)
        choose_measure(&f);
    for (size_t cost = 0; ok && cost < ff_table_costs(table); cost++)
        ok = find_candidates(&f, cost);
    /* The total comes last, for what no function explains. */
    ok =
        ok && take_steps(&f) &&
        (table->profile->normalized || (find_candidates(&f, FF_WHOLE_PROFILE) && take_steps(&f))) &&
        (!trend->steps.count || name_callers(&f));
    ff_sort(trend->steps.items, trend->steps.count, sizeof *trend->steps.items,
            compare_largest_first, trend);
    choose_main_costs(trend);
    free(f.sums);
    free(f.bounds);
    free(f.scratch);
    free(f.candidates.items);
    free(f.function_flags);
    free(f.node_flags);
    return ok || ff_fail_memory(err);
}

void ff_trend_free(struct ff_trend *trend)
{
    free(trend->steps.items);
    *trend = (struct ff_trend){0};
}
