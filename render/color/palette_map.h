/* The colours that --cp keeps in ./palette.map, as lines of NAME->rgb(R,G,B). */
#ifndef FF_RENDER_COLOR_PALETTE_MAP_H
#define FF_RENDER_COLOR_PALETTE_MAP_H

#include "base/strtab.h"
#include "render/color/color.h"

/* Zeroed, it is empty. */
struct ff_palette_map {
    struct ff_strtab names;
    FF_ARRAY(ff_color) colors;
    bool changed, failed;
};

/* A file that does not exist is an empty one. */
bool ff_palette_map_read(struct ff_palette_map *map, struct ff_error *err);
/* The name's stored colour. A name that has none is given `fresh`. */
ff_color ff_palette_map_color(struct ff_palette_map *map, struct ff_span name, ff_color fresh);
bool ff_palette_map_write(const struct ff_palette_map *map, struct ff_error *err);
void ff_palette_map_free(struct ff_palette_map *map);

#endif
