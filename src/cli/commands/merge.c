#include "cli/command.h"

static int run_merge(struct ff_invocation *invocation)
{
    return ff_run_pipeline(invocation, "folded");
}

const struct ff_command ff_merge_command = {
    .name = "merge",
    .summary = "add up profiles from many machines",
    .usage = "[OPTION...] FILE|DIR...",
    .about = "Adds files and directories, in any mix of formats and compressions. The sum is "
             "exact, and the same in any order. Inputs whose known units differ are refused.",
    .examples = "flamefold merge profiles/ -o fleet.folded\n"
                "flamefold merge --prefix-source --normalize web*.pb.gz -o fleet.svg\n"
                "find archive -name '*.zst' | flamefold merge --files-from - --keep-going",
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(MERGE),
    .run = run_merge,
};
