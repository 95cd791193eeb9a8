/* Help text, made from the command and option tables. */
#ifndef FF_CLI_HELP_H
#define FF_CLI_HELP_H

#include "cli/command.h"

void ff_help_overview(struct ff_buf *out);
void ff_help_command(struct ff_buf *out, const struct ff_command *command);

#endif
