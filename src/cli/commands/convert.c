#include "cli/command.h"

static int run_convert(struct ff_invocation *invocation)
{
    return ff_run_pipeline(invocation, NULL);
}

const struct ff_command ff_convert_command = {
    .name = "convert",
    .summary = "change a profile's format",
    .usage = "[OPTION...] [FILE...] -o FILE|--to FORMAT",
    .about = "Writes a profile in another format, and says what that format cannot carry.",
    .examples = "flamefold convert perf.data -o app.pb.gz\n"
                "flamefold convert app.cpuprofile -o app.jfr -o app.speedscope.json\n"
                "flamefold convert recording.jfr --to perf-script > stacks.txt",
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(EXPORT),
    .run = run_convert,
};
