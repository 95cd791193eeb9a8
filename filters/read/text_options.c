#include "filters/read/text_options.h"

#define AT(field) offsetof(struct ff_text_options, field)

static const struct ff_option options[] = {
    {"offsets", 0, FF_OPTION_FLAG, AT(offsets), NULL, "keep offsets within functions"},
    {"state", 0, FF_OPTION_TEXTS, AT(states), "STATE", "count Java threads in this state"},
};

const struct ff_option_group ff_text_option_group = {"Tracer and debugger text", options,
                                                     FF_COUNT(options)};
