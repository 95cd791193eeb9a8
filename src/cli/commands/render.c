#include <unistd.h>

#include "cli/command.h"

static int run_render(struct ff_invocation *invocation)
{
    const struct ff_output_options *output = &invocation->settings.output;
    bool on_terminal = !output->paths.count && !output->to && isatty(STDOUT_FILENO);
    bool as_text = on_terminal || (output->to && strcmp(output->to, "terminal") == 0);
    if (as_text && (output->view > FF_VIEW_FLAME || invocation->settings.draw.flamechart)) {
        ff_fail_usage(invocation->err, "only a flame graph can be drawn on a terminal");
        ff_way_out(invocation->err, "use -o FILE, or --to svg to print the XML");
        return FF_EXIT_FAILED;
    }
    return ff_run_pipeline(invocation, on_terminal ? "terminal" : "svg");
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
