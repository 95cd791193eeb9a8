/* Options of comparisons and call graphs. */
#ifndef FF_ANALYSIS_DIFF_OPTIONS_H
#define FF_ANALYSIS_DIFF_OPTIONS_H

#include "base/option.h"

enum ff_delta { FF_DELTA_DEFAULT, FF_DELTA_TOTAL, FF_DELTA_SELF };
enum ff_diff_layout { FF_DIFF_LAYOUT_DEFAULT, FF_DIFF_LAYOUT_AFTER, FF_DIFF_LAYOUT_SIDE_BY_SIDE };

struct ff_diff_options {
    enum ff_delta delta;
    enum ff_diff_layout layout;
    bool negate;
    const char *counts;
    struct ff_number confidence;
    long nodes;
    /* The limit of the diff command's gate, for the report to show. It is that command's option. */
    struct ff_number fail_above;
    /* The same for the outliers and trend commands: the label whose values are compared, and those
     * values in the order of the inputs, or NULL to have them sorted. */
    const char *by;
    const ff_strings *sources;
    size_t limit; /* --limit, for tables in pictures; 0 is the default */
};

extern const struct ff_option_group ff_diff_option_group;

/* Finds the mistakes that the option table cannot. */
bool ff_diff_options_check(const struct ff_diff_options *options, struct ff_error *err);

#endif
