/* --max-depth cuts stacks; the weight of what is cut stays with the last frame kept. */
#include "filters/transform/step.h"

struct limit {
    const uint32_t *depths;
    uint32_t deepest;
};

static uint32_t one_deeper(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)context, (void)node, (void)frame;
    return above + 1;
}

static uint32_t cut(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)frame;
    const struct limit *limit = context;
    return limit->depths[node] > limit->deepest ? above : node;
}

bool ff_limit_depth(const struct ff_step *step)
{
    uint32_t *depths =
        step->options->max_depth ? ff_walk_stacks(step->profile, 0, one_deeper, NULL) : NULL;
    if (depths)
        ff_move_stacks(step->profile, FF_ROOT, cut,
                       &(struct limit){depths, (uint32_t)step->options->max_depth});
    free(depths);
    return true;
}
