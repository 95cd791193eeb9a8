/* Options of the pictures. Most carry the name and meaning that flamegraph.pl gave them. */
#ifndef FF_RENDER_OPTIONS_H
#define FF_RENDER_OPTIONS_H

#include "base/option.h"

/* Each enum follows the order of its option's choices. */
enum ff_theme_name { FF_THEME_DEFAULT, FF_THEME_LIGHT, FF_THEME_DARK };
enum ff_color_by { FF_COLOR_BY_DEFAULT, FF_COLOR_BY_NAME, FF_COLOR_BY_KIND, FF_COLOR_BY_MODULE };
enum ff_sort_by { FF_SORT_DEFAULT, FF_SORT_NAME, FF_SORT_WEIGHT };
enum ff_colors {
    FF_COLORS_DEFAULT,
    FF_COLORS_HOT,
    FF_COLORS_MEM,
    FF_COLORS_IO,
    FF_COLORS_WAKEUP,
    FF_COLORS_CHAIN,
    FF_COLORS_JAVA,
    FF_COLORS_JS,
    FF_COLORS_PERL,
    FF_COLORS_RED,
    FF_COLORS_GREEN,
    FF_COLORS_BLUE,
    FF_COLORS_AQUA,
    FF_COLORS_YELLOW,
    FF_COLORS_PURPLE,
    FF_COLORS_ORANGE,
};

struct ff_draw_options {
    const char *title, *subtitle, *notes;
    const char *highlight;
    bool inverted, flamechart, full_height;
    enum ff_sort_by sort;
    bool source;
    ff_strings source_dirs;
    ff_strings sandwiched; /* no option: ff_settings_settle() moves --focus here */

    long width, height;
    const char *minwidth;
    struct ff_number scale;

    enum ff_theme_name theme;
    enum ff_color_by color_by;
    enum ff_colors colors;
    const char *bgcolors;
    bool hash, random, cp;

    const char *fonttype;
    struct ff_number fontsize, fontwidth;

    const char *countname, *nametype;
    struct ff_number total, factor;
    const char *nameattr, *encoding;

    struct ff_cairo_loader *loader; /* no option: a command may start it before it reads */
};

extern const struct ff_option_group ff_draw_option_group;

/* Finds the wrong values that the option table lets through, so that a command can refuse them
 * before it reads anything. */
bool ff_draw_check(const struct ff_draw_options *options, struct ff_error *err);

static inline double ff_draw_font_size(const struct ff_draw_options *options)
{
    return options->fontsize.given ? options->fontsize.value : 12;
}

/* The share, from 0 to 1, of `width` pixels under which --minwidth leaves a box out. */
double ff_draw_min_share(const struct ff_draw_options *options, double width);

#endif
