/* Options of the filters. */
#ifndef FF_TRANSFORM_OPTIONS_H
#define FF_TRANSFORM_OPTIONS_H

#include "base/option.h"

struct ff_filter_options {
    const char *since, *until;
    ff_strings set_labels, labels;
    bool drop_idle;
    bool kernel, jit, all, lines, strip_hex, raw_names, interpreter_frames;
    ff_strings include, exclude, focus, hide, replace;
    bool fixed_strings;
    bool fold_recursion, reverse;
    ff_strings group_by;
    long max_depth;
    struct ff_number min_percent;
    ff_strings then;
};

extern const struct ff_option_group ff_filter_option_group;

#endif
