/* Draws a page in bands on several threads, and writes it as PNG. */
#ifndef FF_RENDER_CAIRO_PNG_H
#define FF_RENDER_CAIRO_PNG_H

#include "render/cairo/canvas.h"

cairo_status_t ff_png_write(struct ff_sink *sink, struct ff_canvas *canvas, int width, int height);

#endif
