/* The colours of change, shared by diff pictures, call graphs and the explorer. */
#ifndef FF_RENDER_COLOR_DIFF_COLORS_H
#define FF_RENDER_COLOR_DIFF_COLORS_H

#include "render/color/theme.h"

/* For a step of ff_change_step(): red for growth, blue for shrinkage, and the theme's neutral for
 * 0. Lightness follows the size of the step, so the scale holds without red-green vision. */
ff_color ff_change_color(const struct ff_theme *theme, int step, bool negate);

#endif
