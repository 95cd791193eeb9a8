/* --fold-recursion makes one frame of a function and its direct calls to itself. */
#include "filters/transform/step.h"
#include "profile/kind.h"

static struct ff_span function_of(const struct ff_profile *profile, ff_frame_id frame)
{
    struct ff_span name = ff_frame_name(profile, frame);
    ff_take_kind_suffix(&name);
    return name;
}

/* A user function that calls a kernel function of the same name is not recursion. */
static bool is_repeat(const struct ff_profile *profile, ff_frame_id caller, ff_frame_id callee)
{
    struct ff_frame a = profile->frames.items[caller], b = profile->frames.items[callee];
    return a.name == b.name ||
           ((a.kind == FF_KIND_KERNEL) == (b.kind == FF_KIND_KERNEL) &&
            ff_span_equal(function_of(profile, caller), function_of(profile, callee)));
}

static uint32_t skip_repeat(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    struct ff_profile *profile = context;
    bool repeat = above != FF_ROOT && is_repeat(profile, profile->nodes.items[above].frame, frame);
    return repeat ? above : ff_child(profile, above, frame);
}

bool ff_fold_recursion(const struct ff_step *step)
{
    if (step->options->fold_recursion)
        ff_move_stacks(step->profile, FF_ROOT, skip_repeat, step->profile);
    return true;
}
