/* Shares the page among the lanes of a flame chart. The main threads get a caption and room for
 * their stacks; brief ones get one row, with their name beside them. */
#ifndef FF_RENDER_VIEWS_LANES_H
#define FF_RENDER_VIEWS_LANES_H

#include "render/scene/scene.h"

/* The texts must outlive the call. */
struct ff_lane {
    struct ff_panel *panel;
    const char *caption, *amount; /* for a lane of full height */
    const char *name, *command;   /* for one row; `command`, unless it is empty, follows `name` */
    const char *cost;             /* a shorter `amount` */
    double share;                 /* of the chart's weight */
};

/* Places and fits the panels. `lanes` are sorted with the heaviest first. */
void ff_arrange_lanes(struct ff_scene *scene, const struct ff_lane *lanes, size_t count);

#endif
