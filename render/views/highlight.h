/* --highlight: marks the frames that match a pattern, and states their share. */
#ifndef FF_RENDER_VIEWS_HIGHLIGHT_H
#define FF_RENDER_VIEWS_HIGHLIGHT_H

#include "render/scene/scene.h"

/* Call it once the panels are fitted, and before the scene is written. Does nothing without the
 * option. The share counts every stack, drawn or not. */
bool ff_highlight(struct ff_scene *scene, const struct ff_write *write);

#endif
