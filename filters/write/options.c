#include "filters/write/options.h"

#define AT(field) offsetof(struct ff_export_options, field)

static const struct ff_option options[] = {
    {"limit", 0, FF_OPTION_COUNT, AT(limit), "N", "list at most this many functions"},
    {"cum", 0, FF_OPTION_FLAG, AT(cumulative), NULL, "order functions by total cost, not self"},
    {"callers", 0, FF_OPTION_TEXT, AT(callers), "RE", "list the callers of matching functions"},
    {"callees", 0, FF_OPTION_TEXT, AT(callees), "RE", "list what matching functions call"},
    {"tree", 0, FF_OPTION_FLAG, AT(tree), NULL, "list the call tree, costliest branch first"},
    {"by", 0, FF_OPTION_TEXT, AT(by), "KEY", "list costs by module, file or a label's values"},
    {"split-unnamed", 0, FF_OPTION_FLAG, AT(split_unnamed), NULL,
     "folded text: tell unnamed functions apart, as [app+0x1f0]"},
    {"no-timestamps", 0, FF_OPTION_FLAG, AT(no_timestamps), NULL,
     "add up samples instead of keeping the time of each"},
};

const struct ff_option_group ff_export_option_group = {"Tables and exports", options,
                                                       FF_COUNT(options)};
