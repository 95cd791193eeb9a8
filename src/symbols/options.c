#include "symbols/options.h"

#define AT(field) offsetof(struct ff_symbol_options, field)

static const struct ff_option options[] = {
    {"no-inline", 0, FF_OPTION_FLAG, AT(no_inline), NULL, "leave out inlined frames"},
    {"symfs", 0, FF_OPTION_PATH, AT(symfs), "DIR", "look for binaries under this directory"},
};

const struct ff_option_group ff_symbol_option_group = {"Symbols (perf.data and record)", options,
                                                       FF_COUNT(options)};
