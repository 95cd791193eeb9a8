/* --hide removes matching frames; their own weight goes to their callers. */
#include "filters/transform/matcher.h"
#include "profile/rekey.h"

static uint32_t skip_hidden(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    struct ff_matcher *matcher = context;
    return ff_matcher_matches(matcher, frame) ? above
                                              : ff_child(matcher->step->profile, above, frame);
}

bool ff_hide(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    if (!step->options->hide.count)
        return true;
    struct ff_matcher matcher;
    bool ok = ff_matcher_open(&matcher, step, "--hide", &step->options->hide);
    size_t count = profile->nodes.count;
    ff_node_id *moved = ok ? ff_walk_stacks(profile, FF_ROOT, skip_hidden, &matcher) : NULL;
    if (moved) {
        /* Other tools drop a line with no frames, and its weight with it. */
        ff_node_id hidden = ff_child(
            profile, FF_ROOT, ff_named_frame(profile, FF_SPAN("[hidden]"), FF_KIND_SYNTHETIC));
        for (size_t node = 1; node < count; node++)
            moved[node] = moved[node] ? moved[node] : hidden;
        ff_profile_move_nodes(profile, moved);
    }
    free(moved);
    return ff_matcher_close(&matcher, ok);
}
