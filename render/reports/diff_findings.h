/* What `diff --view report` draws above the differential flame graph. */
#ifndef FF_RENDER_REPORTS_DIFF_FINDINGS_H
#define FF_RENDER_REPORTS_DIFF_FINDINGS_H

#include "render/scene/scene.h"

/* Writes the summary, and draws the verdict and the tables. Sets `height` to what they take. */
bool ff_draw_findings(struct ff_scene *scene, const struct ff_write *write, double *height);

#endif
