/* Draws a page on any cairo surface. */
#ifndef FF_RENDER_CAIRO_CANVAS_H
#define FF_RENDER_CAIRO_CANVAS_H

#include <pthread.h>

#include "render/cairo/lettering.h"
#include "render/cairo/pixels.h"

struct ff_fit {
    double scale;   /* the surface's units for each pixel of the page */
    double squeeze; /* the share of its height that the body keeps */
    bool raster;
};

/* The page's height in its own pixels once its body is squeezed. */
double ff_fitted_height(const struct ff_page *page, struct ff_fit fit);

struct ff_placed_box {
    const struct ff_panel *panel;
    const struct ff_box *box;
    struct ff_rect rect;
};

struct ff_canvas {
    const struct ff_page *page;
    struct ff_fit fit;
    struct ff_font font;
    FF_ARRAY(struct ff_placed_box) boxes;

    pthread_mutex_t lock; /* guards the rest */
    struct ff_lettering lettering;
    struct ff_stamps stamps;
    struct ff_neighbours neighbours;
    struct ff_buf label;
};

/* `surface` is of the kind that will be drawn on. Close the canvas even after a failure. */
cairo_status_t ff_canvas_open(struct ff_canvas *canvas, const struct ff_page *page,
                              struct ff_fit fit, cairo_surface_t *surface);
/* Draws the part of the page that the surface shows. Threads may do so at once, each on its own. */
cairo_status_t ff_canvas_draw(struct ff_canvas *canvas, cairo_surface_t *surface);
/* Returns `status`, or else a failure that has not been reported yet. */
cairo_status_t ff_canvas_close(struct ff_canvas *canvas, cairo_status_t status);

#endif
