/* Loading cairo and the fonts takes as long as reading a large profile, so it is done meanwhile. */
#ifndef FF_RENDER_SCENE_CAIRO_LOADER_H
#define FF_RENDER_SCENE_CAIRO_LOADER_H

#include "render/options.h"

struct ff_cairo_loader;

/* Starts to load what `format` needs, on a thread of its own if there are `threads` to spare. NULL
 * if it needs nothing, or memory ran out. `options` must outlive the loader. */
struct ff_cairo_loader *
ff_cairo_loader_start(const char *format, const struct ff_draw_options *options, unsigned threads);
/* Accepts NULL. */
void ff_cairo_loader_free(struct ff_cairo_loader *loader);

#endif
