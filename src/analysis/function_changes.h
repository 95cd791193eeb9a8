/* The comparison of each function, wherever it is called from. */
#ifndef FF_ANALYSIS_FUNCTION_CHANGES_H
#define FF_ANALYSIS_FUNCTION_CHANGES_H

#include "analysis/comparison.h"
#include "analysis/function_tree.h"

/* Each function has two costs, which are numbered side by side. */
#define FF_TOTAL_OF(function) (2 * (size_t)(function))
#define FF_SELF_OF(function) (2 * (size_t)(function) + 1)

struct ff_function_changes {
    struct ff_function_tree tree;
    size_t costs, tests;
    struct ff_tally *tallies;  /* by cost, then column */
    struct ff_change *changes; /* by cost */
};

bool ff_compare_functions(struct ff_function_changes *functions,
                          const struct ff_comparison *comparison, struct ff_error *err);
/* Tallies and judges anew, after the tree's functions were regrouped. False if memory ran out. */
bool ff_judge_functions(struct ff_function_changes *functions,
                        const struct ff_comparison *comparison);
void ff_function_changes_free(struct ff_function_changes *functions);

#endif
