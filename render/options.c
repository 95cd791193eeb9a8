#include "render/options.h"

#define AT(field) offsetof(struct ff_draw_options, field)

static const struct ff_option options[] = {
    {"title", 0, FF_OPTION_TEXT, AT(title), "TEXT", "the heading"},
};

const struct ff_option_group ff_draw_option_group = {"Pictures", options, FF_COUNT(options)};
