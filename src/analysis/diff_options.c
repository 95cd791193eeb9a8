#include "analysis/diff_options.h"

#include "analysis/sample_weight.h"

#define AT(field) offsetof(struct ff_diff_options, field)

static const struct ff_option options[] = {
    {"delta", 0, FF_OPTION_CHOICE, AT(delta), "total|self",
     "colour by the change in this cost (default: total)"},
    {"layout", 0, FF_OPTION_CHOICE, AT(layout), "after|side-by-side",
     "draw the after profile and what was removed, or both profiles"},
    {"negate", 0, FF_OPTION_FLAG, AT(negate), NULL, "swap the colours of growth and shrinkage"},
    {"counts", 0, FF_OPTION_TEXT, AT(counts), "samples|weights|PERIOD",
     "what folded text's numbers are (default: judged from their size)"},
    {"confidence", 0, FF_OPTION_PERCENT, AT(confidence), "P",
     "how sure a change must be to count (default: 99%)"},
    {"nodes", 0, FF_OPTION_COUNT, AT(nodes), "N",
     "show at most this many functions in a call graph (default: 60)"},
};

const struct ff_option_group ff_diff_option_group = {"Diffs and call graphs", options,
                                                     FF_COUNT(options)};

bool ff_diff_options_check(const struct ff_diff_options *given, struct ff_error *err)
{
    if (given->confidence.given && (given->confidence.value < 50 || given->confidence.value >= 100))
        return ff_fail_usage(err,
                             "--confidence is a percentage from 50 to below 100, such as 99.9");
    return ff_stated_sample_weight(given, &(double){0}, err);
}
