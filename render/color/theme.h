/* The colours of everything in a picture but its data. */
#ifndef FF_RENDER_COLOR_THEME_H
#define FF_RENDER_COLOR_THEME_H

#include "render/color/color.h"
#include "render/options.h"

struct ff_theme {
    bool dark;
    ff_color background, background_bottom; /* they differ for a gradient */
    ff_color text, muted;                   /* for text, and for secondary text */
    ff_color rule;                          /* axes and dividing lines */
    ff_color neutral;                       /* a fill with no meaning, such as no change */
};

/* From --theme and --bgcolors; without --theme, a dark background brings the dark theme. False if
 * --bgcolors names no colour, which is then ignored. */
bool ff_theme_init(struct ff_theme *theme, const struct ff_draw_options *options);

#endif
