#include "cli/command.h"

static int run_filter(struct ff_invocation *invocation)
{
    return ff_run_pipeline(invocation, "folded");
}

const struct ff_command ff_filter_command = {
    .name = "filter",
    .summary = "keep, drop and rewrite stacks",
    .usage = "[OPTION...] [FILE...]",
    .about = "Applies filters and prints folded stacks. Patterns are PCRE2 regular expressions, "
             "matched against each frame's name, and every pattern option may be repeated. All "
             "other commands take the same filters.",
    .examples = "flamefold filter -I parse -X 'Unsafe\\.park' app.folded\n"
                "flamefold filter --focus handle_request --fold-recursion perf.data\n"
                "flamefold filter --replace 'worker-\\d+=worker' app.folded",
    .groups = FF_DEFAULT_GROUPS,
    .run = run_filter,
};
