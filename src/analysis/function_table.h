/* Cost by function, rather than by stack. */
#ifndef FF_ANALYSIS_FUNCTION_TABLE_H
#define FF_ANALYSIS_FUNCTION_TABLE_H

#include "base/regex.h"
#include "profile/profile.h"

struct ff_function_cost {
    struct ff_span name;
    ff_value self;
    ff_value total; /* each sample counts once, however often the function is on its stack */
    uint32_t depth; /* in a call tree, from 0 */
};

typedef FF_ARRAY(struct ff_function_cost) ff_function_table;

/* Each of these lists what has any cost in the primary column. The names last as long as the
 * profile. The caller frees the table's items, even after a failure. */

/* The functions, the largest self cost first, or with `by_total` the largest total. With `callees`,
 * it lists instead the direct callers of the functions that match, each with the self and total
 * cost of those calls. */
bool ff_function_table_build(ff_function_table *table, const struct ff_profile *profile,
                             struct ff_regex *callees, bool by_total, struct ff_error *err);
/* What the functions that match call directly, each with the cost of those calls. */
bool ff_callee_table_build(ff_function_table *table, const struct ff_profile *profile,
                           struct ff_regex *callers, bool by_total, struct ff_error *err);
/* By "module", by "file", or by the values of the label `key`. What has none is listed under
 * FF_UNKNOWN_GROUP. */
bool ff_group_table_build(ff_function_table *table, const struct ff_profile *profile,
                          const char *key, bool by_total, struct ff_error *err);
/* The call tree in preorder, the costliest callee first, without the calls that have less than
 * `min_share` of the total. */
bool ff_call_table_build(ff_function_table *table, const struct ff_profile *profile,
                         double min_share, struct ff_error *err);

#define FF_UNKNOWN_GROUP "[unknown]"

#endif
