/* --min-percent folds small frames into their callers, or into [other] if they have none. */
#include "filters/transform/step.h"
#include "profile/view.h"

struct pruning {
    struct ff_view view;
    bool *large; /* by view node */
    ff_node_id other;
};

static uint32_t keep_large(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)frame;
    const struct pruning *pruning = context;
    return pruning->large[pruning->view.index[node]] ? node : above ? above : pruning->other;
}

static bool mark_large(struct pruning *pruning, const struct ff_step *step, ff_column_id column)
{
    struct ff_cost *costs = ff_view_costs(&pruning->view, step->profile, column);
    if (!costs)
        return ff_fail_memory(step->err);
    ff_value percent = ff_value_from_double(FF_MIN(step->options->min_percent.value, 101));
    ff_value least = ff_value_scale(costs[0].total, percent, ff_value_of(100));
    for (size_t i = 0; i < pruning->view.nodes.count; i++)
        pruning->large[i] |= costs[i].total && costs[i].total >= least;
    free(costs);
    return true;
}

bool ff_prune(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    if (!step->options->min_percent.value)
        return true;
    struct pruning pruning = {
        .other = ff_child(profile, FF_ROOT,
                          ff_named_frame(profile, FF_SPAN("[other]"), FF_KIND_SYNTHETIC))};
    if (!ff_view_build_all(&pruning.view, profile, step->err))
        return false;
    pruning.large = ff_zeroed(pruning.view.nodes.count, sizeof *pruning.large);
    bool ok = pruning.large || ff_fail_memory(step->err);
    /* In a diff, a frame that is large on either side stays on both. */
    for (ff_column_id column = 0; ok && column < profile->columns.count; column++)
        if (column == profile->primary || ff_profile_is_diff(profile))
            ok = mark_large(&pruning, step, column);
    if (ok)
        ff_move_stacks(profile, FF_ROOT, keep_large, &pruning);
    free(pruning.large);
    ff_view_free(&pruning.view);
    return ok;
}
