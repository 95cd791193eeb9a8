/* Telling a function that brings new work from one that only holds old work under a new name. */
#ifndef FF_ANALYSIS_MOVED_H
#define FF_ANALYSIS_MOVED_H

#include "analysis/function_changes.h"

/* For each function that only one side has, how much of its total cost the other side has too:
 * in the same callees of the same caller, reached directly or through another such function.
 * Indexed by function. The caller frees it; NULL if memory ran out. */
double *ff_moved_costs(const struct ff_function_changes *functions,
                       const struct ff_comparison *comparison);

#endif
