#include "cli/picture.h"

#include <unistd.h>

const char *ff_picture_format(const struct ff_invocation *invocation, bool diff)
{
    const struct ff_output_options *output = &invocation->settings.output;
    bool on_terminal = !output->paths.count && !output->to && isatty(STDOUT_FILENO);
    if (on_terminal && diff && output->view == FF_VIEW_REPORT)
        return "text";
    bool as_text = on_terminal || (output->to && strcmp(output->to, "terminal") == 0);
    if (as_text && (output->view > FF_VIEW_FLAME || invocation->settings.draw.flamechart)) {
        ff_fail_usage(invocation->err, "only a flame graph can be drawn on a terminal");
        ff_way_out(invocation->err, "use -o FILE, or --to svg to print the XML");
        return NULL;
    }
    return on_terminal ? "terminal" : "svg";
}
