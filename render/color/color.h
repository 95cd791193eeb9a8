/* Colours and the arithmetic on them. */
#ifndef FF_RENDER_COLOR_COLOR_H
#define FF_RENDER_COLOR_COLOR_H

#include "base/buf.h"

typedef uint32_t ff_color; /* 0xRRGGBB in sRGB */

/* From lightness (0 to 1), chroma (0 to about 0.3) and hue in degrees. Equal steps in these look
 * equal. A colour that sRGB lacks loses chroma until it fits. */
ff_color ff_oklch(double lightness, double chroma, double hue);
/* `from` at 0 and `to` at 1, by even steps to the eye. */
ff_color ff_color_mix(ff_color from, ff_color to, double share);
/* WCAG's contrast ratio, from 1 to 21. */
double ff_contrast(ff_color a, ff_color b);
/* A colour for text with a contrast of at least 4.5 on `fill`. */
ff_color ff_ink_on(ff_color fill);

/* As #rrggbb. */
void ff_buf_color(struct ff_buf *buf, ff_color color);
/* From #rrggbb or rgb(R,G,B). */
bool ff_color_parse(struct ff_span text, ff_color *color);

#endif
