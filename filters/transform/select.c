/* --include and --exclude keep or drop whole stacks. */
#include "filters/transform/matcher.h"
#include "profile/rekey.h"

static uint32_t has_match(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    return ff_matcher_matches(context, frame) || above;
}

struct selection {
    const uint32_t *matching;
    bool keep;
};

static bool is_selected(void *context, struct ff_row *row)
{
    const struct selection *selection = context;
    return selection->matching[row->node] == selection->keep;
}

static bool select_stacks(const struct ff_step *step, const char *option,
                          const ff_strings *patterns, bool keep)
{
    if (!patterns->count)
        return true;
    struct ff_matcher matcher;
    bool ok = ff_matcher_open(&matcher, step, option, patterns);
    uint32_t *matching = ok ? ff_walk_stacks(step->profile, false, has_match, &matcher) : NULL;
    if (matching)
        ff_profile_edit_rows(step->profile, is_selected, &(struct selection){matching, keep});
    free(matching);
    return ff_matcher_close(&matcher, ok);
}

bool ff_include(const struct ff_step *step)
{
    return select_stacks(step, "--include", &step->options->include, true);
}

bool ff_exclude(const struct ff_step *step)
{
    return select_stacks(step, "--exclude", &step->options->exclude, false);
}
