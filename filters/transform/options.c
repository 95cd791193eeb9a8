#include "filters/transform/options.h"

#define AT(field) offsetof(struct ff_filter_options, field)

static const struct ff_option options[] = {
    {"since", 0, FF_OPTION_TEXT, AT(since), "TIME",
     "keep samples from 12.5s after the start, -30s from the end, or 14:02"},
    {"until", 0, FF_OPTION_TEXT, AT(until), "TIME", "keep samples before this time"},
    {"set-label", 0, FF_OPTION_TEXTS, AT(set_labels), "KEY=VALUE", "give every sample this label"},
    {"label", 0, FF_OPTION_TEXTS, AT(labels), "KEY=VALUE", "keep samples with this label"},
    {"drop-idle", 0, FF_OPTION_FLAG, AT(drop_idle), NULL,
     "drop the threads that waited in one place throughout"},
    {"lines", 0, FF_OPTION_FLAG, AT(lines), NULL, "add file and line to names"},
    {"kernel", 0, FF_OPTION_FLAG, AT(kernel), NULL, "mark kernel frames with _[k]"},
    {"jit", 0, FF_OPTION_FLAG, AT(jit), NULL, "mark JIT-compiled frames with _[j]"},
    {"all", 0, FF_OPTION_FLAG, AT(all), NULL, "both of the above"},
    {"include", 'I', FF_OPTION_TEXTS, AT(include), "RE", "keep stacks with a matching frame"},
    {"exclude", 'X', FF_OPTION_TEXTS, AT(exclude), "RE", "drop stacks with a matching frame"},
    {"focus", 0, FF_OPTION_TEXTS, AT(focus), "RE",
     "start stacks at their outermost matching frame"},
    {"hide", 0, FF_OPTION_TEXTS, AT(hide), "RE", "remove matching frames, keeping their weight"},
    {"replace", 0, FF_OPTION_TEXTS, AT(replace), "RE=TEXT", "rewrite names; $1 is the first group"},
    {"strip-hex", 's', FF_OPTION_FLAG, AT(strip_hex), NULL, "rewrite addresses in names as 0x..."},
    {"raw-names", 0, FF_OPTION_FLAG, AT(raw_names), NULL,
     "in pictures and tables, name frames as folded text does"},
    {"interpreter-frames", 0, FF_OPTION_FLAG, AT(interpreter_frames), NULL,
     "in pictures and tables, keep CPython's C functions among Python's"},
    {"fold-recursion", 0, FF_OPTION_FLAG, AT(fold_recursion), NULL,
     "merge a function with its direct calls to itself"},
    {"reverse", 0, FF_OPTION_FLAG, AT(reverse), NULL,
     "turn stacks round, to merge from the leaves"},
    {"group-by", 0, FF_OPTION_TEXTS, AT(group_by), "KEY", "put the value of a label at the root"},
    {"max-depth", 0, FF_OPTION_COUNT, AT(max_depth), "N", "cut stacks to this many frames"},
    {"min-percent", 0, FF_OPTION_PERCENT, AT(min_percent), "P",
     "fold frames under this share into their callers"},
    {"then", 0, FF_OPTION_TEXTS, AT(then), "FILTER=VALUE",
     "filter what all the others left, as in --then include=RE"},
    {"fixed-strings", 0, FF_OPTION_FLAG, AT(fixed_strings), NULL, "take patterns literally"},
};

const struct ff_option_group ff_filter_option_group = {"Filters, in the order they apply", options,
                                                       FF_COUNT(options)};
