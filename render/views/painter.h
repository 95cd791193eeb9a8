/* What the flame graph and the flame chart of a profile share: colours, hover text and header. */
#ifndef FF_RENDER_VIEWS_PAINTER_H
#define FF_RENDER_VIEWS_PAINTER_H

#include "render/color/palette.h"
#include "render/color/palette_map.h"
#include "render/scene/scene.h"

struct ff_painter {
    struct ff_scene *scene;
    const struct ff_profile *profile;
    struct ff_column column; /* the one shown; empty if the profile is */
    const char *unit;
    ff_value whole;        /* the weight that counts as 100% */
    struct ff_stems stems; /* until a view is built or forgotten */
    struct ff_view view;

    struct ff_palette palette;
    struct ff_palette_map map;
    bool keeps_map;
    uint32_t *colors;         /* by frame, once known */
    uint32_t *waiting_colors; /* the same, for boxes whose time is off the CPU */
    bool *waiting_stacks;     /* by profile node, where only some of the time is off the CPU */
    bool *waiting;            /* then, by view node: nearly all of its time is */
    bool *wakers;             /* by view node, under --colors chain */
};

/* Also writes the scene's summary and legend and, if `with_view`, sets `view` for a graph as wide
 * as the scene. Free the painter even after a failure. */
bool ff_painter_init(struct ff_painter *painter, struct ff_scene *scene,
                     const struct ff_write *write, bool with_view);
/* Sets `view` to the nodes that weigh at least `min_size`. */
bool ff_painter_build_view(struct ff_painter *painter, double min_size);
/* Allows another view to be built. */
void ff_painter_forget_view(struct ff_painter *painter);
/* Saves the colours that --cp keeps. */
bool ff_painter_finish(struct ff_painter *painter);
void ff_painter_free(struct ff_painter *painter);

ff_color ff_painter_color(struct ff_painter *painter, uint32_t node);
/* "1.25 s, 12.50%" */
void ff_painter_amount(const struct ff_painter *painter, struct ff_buf *buf, ff_value weight);
/* Adds the lines of hover text on a view node's cost, after its total, and on its origin. */
void ff_painter_details(const struct ff_painter *painter, struct ff_buf *hover, uint32_t node,
                        const struct ff_cost *cost);

/* Fills the scene with the samples in the order of time. */
bool ff_draw_chart(struct ff_painter *painter);

#endif
