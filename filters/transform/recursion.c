/* --fold-recursion makes one frame of a function and its direct calls to itself. */
#include "filters/transform/step.h"

static uint32_t skip_repeat(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    struct ff_profile *profile = context;
    const struct ff_frame *frames = profile->frames.items;
    bool repeat =
        above != FF_ROOT && frames[profile->nodes.items[above].frame].name == frames[frame].name;
    return repeat ? above : ff_child(profile, above, frame);
}

bool ff_fold_recursion(const struct ff_step *step)
{
    if (step->options->fold_recursion)
        ff_move_stacks(step->profile, FF_ROOT, skip_repeat, step->profile);
    return true;
}
