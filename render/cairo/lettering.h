/* Measures and shapes text with pango. For one thread at a time. */
#ifndef FF_RENDER_CAIRO_LETTERING_H
#define FF_RENDER_CAIRO_LETTERING_H

#include <pango/pangocairo.h>

#include "render/scene/label.h"

struct ff_lettering {
    PangoLayout *layout;
    PangoFontDescription *description;
    struct ff_buf text;
};

/* Finds the scene's font, which is slow the first time. Of the scene it reads only the options and
 * the font size. Release the result with g_object_unref(). */
PangoFontMap *ff_load_fonts(const struct ff_draw_options *options);

/* For surfaces of the kind that `cr` draws on, at its scale. */
void ff_lettering_open(struct ff_lettering *lettering, PangoFontMap *fonts, cairo_t *cr,
                       const struct ff_draw_options *options);
void ff_lettering_close(struct ff_lettering *lettering);
void ff_lettering_set_font(struct ff_lettering *lettering, double size, bool bold);
/* Returns the text's width. */
double ff_lettering_set_text(struct ff_lettering *lettering, struct ff_span text);

#endif
