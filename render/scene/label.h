/* Fits names into boxes. render/shared/names.js does the same in the browser, and must agree. */
#ifndef FF_RENDER_SCENE_LABEL_H
#define FF_RENDER_SCENE_LABEL_H

#include "render/options.h"

#define FF_ELLIPSIS "\u2026"

/* Widths are in ems. */
struct ff_font {
    float ascii[95]; /* from the space on */
    float least;     /* no character counts as narrower */
};

/* Widths that hold for whichever font a viewer finds, or those that --fontwidth gives. */
void ff_font_estimate(struct ff_font *font, const struct ff_draw_options *options);
double ff_text_width(const struct ff_font *font, struct ff_span text);

/* The start of `text` and an ellipsis, or all of it if it fits in `room`; or nothing. */
void ff_fit_text(const struct ff_font *font, struct ff_span text, double room, struct ff_buf *out);
/* Sets `out` to the most telling part of a function's name that fits in `room`: the source location
 * and arguments go first, then qualifiers from the left, and only then the end. */
void ff_fit_label(const struct ff_font *font, struct ff_span name, double room, struct ff_buf *out);

#endif
