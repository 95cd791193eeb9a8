/* The cost of every stack, and an order in which to walk them. Make it once for a profile, and
 * then ask for the lines or instructions of any functions. */
#ifndef FF_ANALYSIS_LINES_STACK_COSTS_H
#define FF_ANALYSIS_LINES_STACK_COSTS_H

#include "analysis/comparison.h"

/* By side. A profile that is no diff has only FF_AFTER. In a diff, each is the mean of its runs. */
struct ff_code_cost {
    ff_value self[2];
    ff_value total[2]; /* each sample counts once, however often its stack passes here */
};

struct ff_stack_costs {
    const struct ff_profile *profile;
    bool is_diff;
    struct ff_code_cost *costs; /* by node; the root's total is the profile's */
    ff_node_id *preorder;
    uint32_t *sizes; /* by node: the nodes in its subtree, itself included */
};

/* Of `column`, or of both sides if the profile is a diff. Free it even after a failure. */
bool ff_stack_costs_init(struct ff_stack_costs *stacks, const struct ff_profile *profile,
                         ff_column_id column, const struct ff_diff_options *options,
                         struct ff_error *err);
void ff_stack_costs_free(struct ff_stack_costs *stacks);

static inline ff_value ff_larger_side(const ff_value sides[2])
{
    return FF_MAX(sides[FF_BEFORE], sides[FF_AFTER]);
}

static inline void ff_add_sides(ff_value sum[2], const ff_value more[2])
{
    sum[FF_BEFORE] += more[FF_BEFORE];
    sum[FF_AFTER] += more[FF_AFTER];
}

/* Adds the total of the node at `position` of the preorder, unless a caller of it was added.
 * `counted_until` starts at 0 and is kept with the cost; positions must not decrease. */
static inline void ff_add_total_once(struct ff_code_cost *cost, uint32_t *counted_until,
                                     const struct ff_stack_costs *stacks, uint32_t position)
{
    if (position < *counted_until)
        return;
    ff_node_id node = stacks->preorder[position];
    ff_add_sides(cost->total, stacks->costs[node].total);
    *counted_until = position + stacks->sizes[node];
}

#endif
