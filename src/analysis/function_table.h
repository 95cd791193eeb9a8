/* Cost by function, rather than by stack. */
#ifndef FF_ANALYSIS_FUNCTION_TABLE_H
#define FF_ANALYSIS_FUNCTION_TABLE_H

#include "base/regex.h"
#include "profile/profile.h"

struct ff_function_cost {
    struct ff_span name;
    ff_value self;
    ff_value total; /* each sample counts once, however often the function is on its stack */
};

typedef FF_ARRAY(struct ff_function_cost) ff_function_table;

/* Lists the functions of the primary column that have any cost, the largest self cost first, or
 * with `by_total` the largest total. With `callees`, it lists instead the direct callers of the
 * functions that match, each with the self and total cost of those calls. */
bool ff_function_table_build(ff_function_table *table, const struct ff_profile *profile,
                             struct ff_regex *callees, bool by_total, struct ff_error *err);

#endif
