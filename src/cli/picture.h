/* What a command that draws writes when it is given no output. */
#ifndef FF_CLI_PICTURE_H
#define FF_CLI_PICTURE_H

#include "cli/command.h"

/* SVG, but on a terminal the graph or the report as text. NULL, with an error, for a view that has
 * no form as text. */
const char *ff_picture_format(const struct ff_invocation *invocation, bool diff);

#endif
