/* Measures text in a font, and fits names into boxes by the rule of analysis/names/shorten.h. */
#ifndef FF_RENDER_SCENE_LABEL_H
#define FF_RENDER_SCENE_LABEL_H

#include "analysis/names/shorten.h"
#include "render/options.h"

struct ff_scene;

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
/* Adds the names that the scene's labels must be told apart from. */
void ff_add_labelled_boxes(struct ff_neighbours *neighbours, const struct ff_scene *scene);
/* Sets `out` to the most telling part of a box's name that fits in `room`. */
void ff_fit_label(const struct ff_font *font, struct ff_neighbours *neighbours, struct ff_span name,
                  double room, struct ff_buf *out);

#endif
