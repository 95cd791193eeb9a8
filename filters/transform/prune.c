/* --min-percent folds small frames into their callers, or into [other] if they have none. */
#include "filters/transform/step.h"
#include "profile/rekey.h"
#include "profile/view.h"

struct pruning {
    struct ff_view view;
    bool *large; /* by view node */
    ff_node_id other;
    ff_column_id column; /* whose rows move; FF_NONE for all */
    const ff_node_id *moved;
};

static uint32_t keep_large(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)frame;
    const struct pruning *pruning = context;
    return pruning->large[pruning->view.index[node]] ? node : above ? above : pruning->other;
}

static bool move_row(void *context, struct ff_row *row)
{
    const struct pruning *pruning = context;
    if (pruning->column == FF_NONE || row->column == pruning->column)
        row->node = pruning->moved[row->node];
    return true;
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

static bool prune_column(const struct ff_step *step, ff_node_id other, ff_column_id only)
{
    struct ff_profile *profile = step->profile;
    struct pruning pruning = {.other = other, .column = only};
    if (!ff_view_build_all(&pruning.view, profile, step->err))
        return false;
    pruning.large = ff_zeroed(pruning.view.nodes.count, sizeof *pruning.large);
    bool ok = pruning.large || ff_fail_memory(step->err);
    for (ff_column_id column = 0; ok && column < profile->columns.count; column++)
        if (only == FF_NONE || column == only)
            ok = mark_large(&pruning, step, column);
    ff_node_id *moved = ok ? ff_walk_stacks(profile, FF_ROOT, keep_large, &pruning) : NULL;
    pruning.moved = moved;
    if (moved)
        ff_profile_edit_rows(profile, move_row, &pruning);
    free(moved);
    free(pruning.large);
    ff_view_free(&pruning.view);
    return ok;
}

bool ff_prune(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    if (!step->options->min_percent.value)
        return true;
    ff_node_id other =
        ff_child(profile, FF_ROOT, ff_named_frame(profile, FF_SPAN("[other]"), FF_KIND_SYNTHETIC));
    /* In a diff, a frame that is large on either side stays on both. */
    if (ff_profile_is_diff(profile))
        return prune_column(step, other, FF_NONE);
    /* Otherwise each event goes by its own weights. */
    bool ok = true;
    for (ff_column_id column = 0; ok && column < profile->columns.count; column++)
        ok = prune_column(step, other, column);
    return ok;
}
