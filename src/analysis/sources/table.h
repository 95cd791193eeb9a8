/* The cost of each function in each of many sources: hosts, builds or days. A source is one value
 * of a label. The outliers and the steps of a trend are both found in this table. */
#ifndef FF_ANALYSIS_SOURCES_TABLE_H
#define FF_ANALYSIS_SOURCES_TABLE_H

#include "analysis/callers.h"
#include "analysis/function_changes.h"

/* A smaller change, as a share of the total, is never reported. */
#define FF_LEAST_EFFECT 0.01

struct ff_source_costs {
    struct ff_span name;
    double total;
    double stated_samples; /* estimated where they are not known */
    double samples;        /* how many independent ones those are worth */
    size_t first_row, rows;
};

struct ff_table_function {
    uint32_t function; /* in the tree */
    uint32_t depth;    /* of its deepest call that is not recursive */
};

struct ff_source_table {
    const struct ff_profile *profile;
    const char *unit;
    double confidence; /* what a finding needs, from 0 to 1 */
    struct ff_function_tree tree;
    /* Those with samples, in the order of options->sources, or else by name. */
    FF_ARRAY(struct ff_source_costs) sources;
    bool counted;        /* every source's number of samples is known */
    double unlabelled;   /* the weight of the samples that are in no source */
    struct ff_row *rows; /* of the primary column, by source */
    /* The functions that matter in some source. Each has two costs, as FF_TOTAL_OF() and
     * FF_SELF_OF() number them by its place here. */
    FF_ARRAY(struct ff_table_function) functions;
    double *weights; /* by cost, then source */
};

/* The sources are the values of the label options->by. Free the table even after a failure. */
bool ff_source_table_build(struct ff_source_table *table, const struct ff_profile *profile,
                           const struct ff_diff_options *options, struct ff_error *err);
void ff_source_table_free(struct ff_source_table *table);

static inline size_t ff_table_costs(const struct ff_source_table *table)
{
    return 2 * table->functions.count;
}

static inline double ff_table_weight(const struct ff_source_table *table, size_t cost,
                                     size_t source)
{
    return table->weights[cost * table->sources.count + source];
}

static inline double ff_table_share(const struct ff_source_table *table, size_t cost, size_t source)
{
    return ff_table_weight(table, cost, source) / table->sources.items[source].total;
}

static inline bool ff_cost_is_self(size_t cost)
{
    return cost == FF_SELF_OF(cost / 2);
}

struct ff_span ff_table_name(const struct ff_source_table *table, size_t cost);
/* Fills `costs` with the self costs that have the largest mean share, of at least 0.5%, and returns
 * how many. */
size_t ff_table_largest(const struct ff_source_table *table, size_t *costs, size_t room);
/* Adds one source's self costs, times `scale`, to one side of `amounts`, which is by profile node.
 * The scaled costs of all sources added must come to about 1. */
void ff_table_add_amounts(const struct ff_source_table *table, size_t source, double scale,
                          int side, struct ff_amounts *amounts);

#endif
