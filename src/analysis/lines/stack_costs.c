#include "analysis/lines/stack_costs.h"

static bool add_diff(struct ff_stack_costs *stacks, const struct ff_diff_options *options,
                     struct ff_error *err)
{
    struct ff_comparison comparison;
    if (!ff_comparison_init(&comparison, stacks->profile, options, err))
        return false;
    const struct ff_profile *profile = stacks->profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        int side = profile->columns.items[row->column].side == FF_SIDE_AFTER;
        double scale = comparison.scales[row->column] / comparison.side[side].runs;
        stacks->costs[row->node].self[side] +=
            scale == 1 ? row->weight
                       : ff_value_from_double(ff_value_to_double(row->weight) * scale);
    }
    ff_comparison_free(&comparison);
    return true;
}

/* Parents precede their children, so sizes take one pass backwards and places one forwards. */
static bool order_nodes(struct ff_stack_costs *stacks)
{
    const struct ff_node *nodes = stacks->profile->nodes.items;
    size_t count = stacks->profile->nodes.count;
    uint32_t *next_place = ff_zeroed(count, sizeof *next_place);
    if (!next_place)
        return false;
    for (size_t node = count; node-- > 0;) {
        stacks->sizes[node]++;
        ff_add_sides(stacks->costs[node].total, stacks->costs[node].self);
        if (node == FF_ROOT)
            break;
        stacks->sizes[nodes[node].parent] += stacks->sizes[node];
        ff_add_sides(stacks->costs[nodes[node].parent].total, stacks->costs[node].total);
    }
    next_place[FF_ROOT] = 1;
    for (ff_node_id node = 1; node < count; node++) {
        uint32_t place = next_place[nodes[node].parent];
        next_place[nodes[node].parent] += stacks->sizes[node];
        next_place[node] = place + 1;
        stacks->preorder[place] = node;
    }
    free(next_place);
    return true;
}

bool ff_stack_costs_init(struct ff_stack_costs *stacks, const struct ff_profile *profile,
                         ff_column_id column, const struct ff_diff_options *options,
                         struct ff_error *err)
{
    size_t count = profile->nodes.count;
    *stacks = (struct ff_stack_costs){.profile = profile,
                                      .is_diff = ff_profile_is_diff(profile),
                                      .costs = ff_zeroed(count, sizeof *stacks->costs),
                                      .preorder = ff_zeroed(count, sizeof *stacks->preorder),
                                      .sizes = ff_zeroed(count, sizeof *stacks->sizes)};
    if (!stacks->costs || !stacks->preorder || !stacks->sizes)
        return ff_fail_memory(err);
    if (stacks->is_diff && !add_diff(stacks, options, err))
        return false;
    for (size_t i = 0; !stacks->is_diff && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == column)
            stacks->costs[row->node].self[FF_AFTER] += row->weight;
    }
    return order_nodes(stacks) || ff_fail_memory(err);
}

void ff_stack_costs_free(struct ff_stack_costs *stacks)
{
    free(stacks->costs);
    free(stacks->preorder);
    free(stacks->sizes);
    *stacks = (struct ff_stack_costs){0};
}
