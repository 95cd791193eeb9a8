/* Options of the pictures. */
#ifndef FF_RENDER_OPTIONS_H
#define FF_RENDER_OPTIONS_H

#include "base/option.h"

struct ff_draw_options {
    const char *title;
};

extern const struct ff_option_group ff_draw_option_group;

#endif
