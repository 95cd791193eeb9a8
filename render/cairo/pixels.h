/* Draws the commonest shapes of a PNG straight into its pixels. A graph has thousands of letters
 * and boxes, and cairo takes many times as long for each. */
#ifndef FF_RENDER_CAIRO_PIXELS_H
#define FF_RENDER_CAIRO_PIXELS_H

#include <pango/pangocairo.h>

#include "base/arena.h"
#include "base/hash.h"
#include "render/scene/backend.h"

/* The glyphs that have been drawn, at one scale. Zeroed, it has none. */
struct ff_stamps {
    struct ff_map by_glyph;
    FF_ARRAY(struct ff_stamp) all;
    struct ff_arena coverage;
};

/* These two are for a context that only scales and moves, on an RGB24 image. Where they are false
 * they have drawn nothing, and cairo must. */
bool ff_pixels_fill(cairo_t *cr, struct ff_rect rect, double radius, ff_color color);
/* Draws a line whose baseline starts at (x, y). */
bool ff_pixels_write(cairo_t *cr, struct ff_stamps *stamps, PangoLayoutLine *line, double x,
                     double y, ff_color color);

void ff_stamps_free(struct ff_stamps *stamps);

#endif
