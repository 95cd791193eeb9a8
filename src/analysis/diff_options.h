/* Options of comparisons. */
#ifndef FF_ANALYSIS_DIFF_OPTIONS_H
#define FF_ANALYSIS_DIFF_OPTIONS_H

#include "base/option.h"

struct ff_diff_options {
    bool negate;
};

extern const struct ff_option_group ff_diff_option_group;

#endif
