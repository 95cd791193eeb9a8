#include "analysis/diff_options.h"

#define AT(field) offsetof(struct ff_diff_options, field)

static const struct ff_option options[] = {
    {"negate", 0, FF_OPTION_FLAG, AT(negate), NULL, "swap the colours of growth and shrinkage"},
};

const struct ff_option_group ff_diff_option_group = {"Comparing", options, FF_COUNT(options)};
