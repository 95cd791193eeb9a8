/* --focus starts each stack at its outermost matching frame, and drops stacks that have none. */
#include "filters/transform/matcher.h"

static uint32_t reroot(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    struct ff_matcher *matcher = context;
    if (!ff_matcher_matches(matcher, frame) && above == FF_NONE)
        return FF_NONE;
    return ff_child(matcher->step->profile, above == FF_NONE ? FF_ROOT : above, frame);
}

bool ff_focus(const struct ff_step *step)
{
    if (!step->options->focus.count)
        return true;
    struct ff_matcher matcher;
    bool ok = ff_matcher_open(&matcher, step, "--focus", &step->options->focus);
    if (ok)
        ff_move_stacks(step->profile, FF_NONE, reroot, &matcher);
    return ff_matcher_close(&matcher, ok);
}
