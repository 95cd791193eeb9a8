/* Draws a page on any cairo surface. */
#ifndef FF_RENDER_CAIRO_CANVAS_H
#define FF_RENDER_CAIRO_CANVAS_H

#include <cairo.h>

#include "render/scene/backend.h"

struct ff_fit {
    double scale;   /* the surface's units for each pixel of the page */
    double squeeze; /* the share of its height that the body keeps */
    bool raster;
};

/* The page's height in its own pixels once its body is squeezed. */
double ff_fitted_height(const struct ff_page *page, struct ff_fit fit);
cairo_status_t ff_cairo_draw(cairo_surface_t *surface, const struct ff_page *page,
                             struct ff_fit fit);

#endif
