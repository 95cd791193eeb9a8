#include "cli/command.h"

static int run_fold(struct ff_invocation *invocation)
{
    return ff_run_pipeline(invocation, "folded");
}

const struct ff_command ff_fold_command = {
    .name = "fold",
    .summary = "collapse any profiler's output into folded stacks",
    .usage = "[OPTION...] [FILE...]",
    .about = "Prints one line for each distinct stack, with its weight, sorted. The input format "
             "is detected from the content, through gzip and zstd.",
    .examples = "perf script | flamefold fold > app.folded\n"
                "flamefold fold --tid --kernel perf.data\n"
                "flamefold fold --split-unnamed stripped.pb.gz\n"
                "flamefold fold recording.jfr --event alloc -o alloc.folded.zst",
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(TEXT) | FF_SHOW_GROUP(SYMBOLS),
    .run = run_fold,
};
