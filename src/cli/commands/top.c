#include "cli/command.h"

static int run_top(struct ff_invocation *invocation)
{
    return ff_run_pipeline(invocation, "text");
}

const struct ff_command ff_top_command = {
    .name = "top",
    .summary = "list functions by self and total cost",
    .usage = "[OPTION...] [FILE...]",
    .about = "Prints each function's own cost and its cost with callees, as text, JSON, CSV or "
             "Markdown. A recursive function counts once for each sample.",
    .examples = "flamefold top perf.data --limit 20\n"
                "flamefold top app.folded --callers '^malloc$'\n"
                "flamefold top perf.data --by module\n"
                "flamefold top perf.data --tree --focus '^main$'\n"
                "flamefold top cpu.pb.gz --cum -o top.csv",
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(EXPORT),
    .run = run_top,
};
