#include "filters/read/text/options.h"

#define AT(field) offsetof(struct ff_text_options, field)

static const struct ff_option options[] = {
    {"offsets", 0, FF_OPTION_FLAG, AT(offsets), NULL, "keep offsets within functions"},
    {"keep-arguments", 0, FF_OPTION_FLAG, AT(keep_arguments), NULL,
     "keep the argument lists in C++ names"},
    {"state", 0, FF_OPTION_TEXTS, AT(states), "STATE",
     "jstack: count threads in this state, or all (default: running)"},
    {"no-thread-names", 0, FF_OPTION_FLAG, AT(no_thread_names), NULL,
     "jstack: put no thread name at the root"},
    {"short-packages", 0, FF_OPTION_FLAG, AT(short_packages), NULL,
     "jstack: write java.util.Map as j.u.Map"},
};

const struct ff_option_group ff_text_option_group = {"Tracer and debugger text", options,
                                                     FF_COUNT(options)};
