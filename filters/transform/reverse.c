/* --reverse turns each stack round. */
#include "filters/transform/step.h"
#include "profile/expansion.h"
#include "profile/rekey.h"

/* Reversed stacks share little, and each of their frames then takes memory. */
enum { FREE_NODES = 2000000, MAX_GROWTH = 256 };

bool ff_reverse(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    if (!step->options->reverse)
        return true;
    if (!ff_check_expansion(profile, (struct ff_expansion){0}, "--reverse", step->err))
        return false;
    ff_node_id *moved = ff_unset_ids(profile->nodes.count);
    if (!moved)
        return ff_fail_memory(step->err);
    size_t limit = FREE_NODES + MAX_GROWTH * profile->nodes.count;
    for (size_t i = 0; i < profile->rows.count && !profile->failure; i++) {
        if (profile->nodes.count > limit) {
            free(moved);
            return ff_fail(step->err,
                           "--reverse would make over %zu frames, the limit for this profile",
                           limit) ||
                   ff_way_out(step->err,
                              "shorten the stacks first with `flamefold filter --max-depth N`");
        }
        ff_node_id leaf = profile->rows.items[i].node;
        if (moved[leaf] != FF_NONE)
            continue;
        moved[leaf] = FF_ROOT;
        for (ff_node_id node = leaf; node; node = profile->nodes.items[node].parent)
            moved[leaf] = ff_child(profile, moved[leaf], profile->nodes.items[node].frame);
    }
    ff_profile_move_nodes(profile, moved);
    free(moved);
    return true;
}
