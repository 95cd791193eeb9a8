/* Finding where a function's cost steps up or down along sources in order, such as builds.
 * docs/trend.md gives the method. */
#ifndef FF_ANALYSIS_SOURCES_TREND_H
#define FF_ANALYSIS_SOURCES_TREND_H

#include "analysis/sources/contrast.h"

/* The cost of a step in the total that no function explains. */
#define FF_WHOLE_PROFILE SIZE_MAX

struct ff_step {
    struct ff_contrast contrast; /* of ff_trend_value(), as the means of the two levels */
    /* The level before is that of the sources from `first` up to `source`, where the level after
     * begins. That lasts up to `end`. */
    size_t first, source, end;
    double size; /* the change as a share of the total before */
    struct ff_caller caller;
};

struct ff_trend {
    const struct ff_source_table *table;
    /* Shares are compared: because --normalize asks, or because the totals vary by `unsteadiness`
     * from one source to the next. */
    bool by_share;
    double unsteadiness;
    FF_ARRAY(struct ff_step) steps; /* the largest first */
    /* The costs to show: those with steps, then the largest. */
    size_t main_costs[12], main_count;
};

/* Free the result even after a failure. */
bool ff_find_trend(struct ff_trend *trend, const struct ff_source_table *table,
                   struct ff_error *err);
void ff_trend_free(struct ff_trend *trend);

/* A share from 0 to 1 or a weight, as the trend compares them. The total is always a weight. */
double ff_trend_value(const struct ff_trend *trend, size_t cost, size_t source);
struct ff_span ff_trend_name(const struct ff_trend *trend, size_t cost);

static inline bool ff_trend_is_share(const struct ff_trend *trend, size_t cost)
{
    return trend->by_share && cost != FF_WHOLE_PROFILE;
}

#endif
