#include "cli/picture.h"

static int run_render(struct ff_invocation *invocation)
{
    const char *format = ff_picture_format(invocation, false);
    return format ? ff_run_pipeline(invocation, format) : FF_EXIT_FAILED;
}

const struct ff_command ff_render_command = {
    .name = "render",
    .summary = "draw a flame graph",
    .usage = "[OPTION...] [FILE...]",
    .about = "Draws any profile as SVG, PNG or PDF, or as the HTML explorer. Without -o, SVG goes "
             "to standard output, but a terminal gets the graph as text.",
    .examples = "perf script | flamefold render -o app.svg -o app.png\n"
                "flamefold render perf.data --theme dark --inverted -o app.html\n"
                "flamefold render cpu.pb.gz --view callgraph -o calls.pdf",
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(DRAW),
    .run = run_render,
};
