/* Fits flame graphs to a page: cuts the towers that are too thin to label, and gathers long runs of
 * frames into bands. Every box stays in its panel with its weight; only its row and state change.
 */
#ifndef FF_RENDER_SCENE_FIT_H
#define FF_RENDER_SCENE_FIT_H

#include "render/scene/scene.h"

/* A narrower box, in pixels at the default font size, holds no label worth reading. */
#define FF_LABELLED_WIDTH 30
/* How many rows of thin boxes stay above the highest label. */
#define FF_SPARE_ROWS 2

/* The height that is left for the body. Write the summary and the legend first. */
double ff_page_room(struct ff_scene *scene);
/* How many rows fit in `height`; never too few for ff_panel_fit(). */
uint32_t ff_rows_in(const struct ff_scene *scene, double height);

/* Makes a full panel at most `max_rows` tall, unless --full-height is given. It may be called again
 * with another limit. */
void ff_panel_fit(struct ff_scene *scene, struct ff_panel *panel, uint32_t max_rows);
/* Shows only the first `rows` rows, with no marks. */
void ff_panel_collapse(struct ff_panel *panel, uint32_t rows);

/* Explains the marks of cuts and bands, if there are any, in a line under `y`. */
void ff_add_fit_key(struct ff_scene *scene, double y);

#endif
