/* Leading from a function, which is often a library's, back to the code that the user can edit. */
#ifndef FF_ANALYSIS_CALLERS_H
#define FF_ANALYSIS_CALLERS_H

#include "analysis/comparison.h"
#include "analysis/function_tree.h"

/* Its texts belong to the profile. All are empty if no caller is the user's. */
struct ff_caller {
    struct ff_span name, file;
    uint32_t line; /* of the call; 0 where it is not known */
};

struct ff_callers {
    const struct ff_profile *profile;
    const struct ff_function_tree *tree;
    /* By profile node: the frame of its nearest caller in the user's code, or 0; and the next
     * outermost call of the same function, or 0. */
    uint32_t *nearest, *next;
    uint32_t *first; /* by function */
    struct ff_amounts *by_frame;
    double *by_name;
};

/* False if memory ran out. Free it either way. */
bool ff_callers_init(struct ff_callers *callers, const struct ff_profile *profile,
                     const struct ff_function_tree *tree);
void ff_callers_free(struct ff_callers *callers);

/* Adds each profile node's amounts to those of its callers. */
void ff_add_up_amounts(struct ff_amounts *amounts, const struct ff_profile *profile);
/* The caller under which `function` grew most, or shrank most. `totals` is by profile node. */
struct ff_caller ff_find_caller(struct ff_callers *callers, uint32_t function,
                                const struct ff_amounts *totals, bool grew);

#endif
