/* The groups of options that a command has. */
#ifndef FF_CLI_GROUPS_H
#define FF_CLI_GROUPS_H

#include "cli/command.h"

/* Options that every command has. */
struct ff_general_options {
    bool help, quiet;
};

extern const struct ff_option_group ff_general_option_group;

enum { FF_MAX_OPTION_GROUPS = FF_GROUP_COUNT + 2 };

/* Lists `own` unless it is NULL, the shared groups in the mask `shared`, and the general options.
 * Returns how many that makes. */
size_t ff_option_groups(const struct ff_option_group *own, unsigned shared,
                        const struct ff_option_group *groups[FF_MAX_OPTION_GROUPS]);
/* Whether `name`, a name or letter of `option`, means another option because `own` has it too. */
bool ff_option_is_shadowed(const struct ff_option_group *own, const struct ff_option *option,
                           struct ff_span name);

#endif
