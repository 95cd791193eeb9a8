#include "cli/groups.h"

static const struct ff_option general_options[] = {
    {"quiet", 'q', FF_OPTION_FLAG, offsetof(struct ff_general_options, quiet), NULL,
     "print warnings and errors, but no notes or progress"},
    {"help", 'h', FF_OPTION_FLAG, offsetof(struct ff_general_options, help), NULL,
     "show this help"},
};

const struct ff_option_group ff_general_option_group = {"General", general_options,
                                                        FF_COUNT(general_options)};

size_t ff_option_groups(const struct ff_option_group *own, unsigned shared,
                        const struct ff_option_group *groups[FF_MAX_OPTION_GROUPS])
{
    struct ff_settings settings = {0};
    struct ff_option_binding bindings[FF_GROUP_COUNT];
    ff_settings_bind(&settings, bindings);
    size_t count = 0;
    if (own)
        groups[count++] = own;
    for (unsigned i = 0; i < FF_GROUP_COUNT; i++)
        if (shared & 1U << i)
            groups[count++] = bindings[i].group;
    groups[count++] = &ff_general_option_group;
    return count;
}

bool ff_option_is_shadowed(const struct ff_option_group *own, const struct ff_option *option,
                           struct ff_span name)
{
    void *settings;
    struct ff_error ignored;
    const struct ff_option *found =
        own ? ff_option_find(&(struct ff_option_binding){own, NULL}, 1, name, &settings, &ignored)
            : NULL;
    return found && found != option;
}
