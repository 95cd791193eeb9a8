/* The boxes of an SVG, and the state that they share with the rest of its writer. */
#ifndef FF_RENDER_SVG_BOXES_H
#define FF_RENDER_SVG_BOXES_H

#include <pthread.h>

#include "render/scene/backend.h"
#include "render/svg/nameattr.h"

/* All names are added first, so the order in which labels are fitted does not matter. */
struct ff_svg_labels {
    pthread_mutex_t lock;
    struct ff_neighbours neighbours;
};

/* Each thread has its own. */
struct ff_svg {
    struct ff_buf *out;
    struct ff_sink *sink;
    const struct ff_page *page;
    const struct ff_scene *scene;
    struct ff_font font;
    struct ff_svg_labels *labels;
    const struct ff_nameattr *nameattr;
    struct ff_buf label, hover, scratch;
    ff_color usual_ink;
    /* Caches the text colour for each fill. The key is the fill plus one, so 0 marks an empty slot.
     */
    struct {
        ff_color fill, ink;
    } inks[2039];
};

void ff_svg_add_patch(struct ff_svg *svg, struct ff_rect rect, double radius, ff_color fill,
                      unsigned style);
/* A large panel's are made on the sink's threads. */
void ff_svg_add_boxes(struct ff_svg *svg, const struct ff_panel *panel);
void ff_svg_add_band(struct ff_svg *svg, const struct ff_panel *panel, const struct ff_box *band);
/* Says whether memory lasted. */
bool ff_svg_free_buffers(struct ff_svg *svg);

#endif
