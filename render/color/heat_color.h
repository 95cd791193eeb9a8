/* The colour scale of heatmaps, in pictures and in the explorer. */
#ifndef FF_RENDER_COLOR_HEAT_COLOR_H
#define FF_RENDER_COLOR_HEAT_COLOR_H

#include "render/color/theme.h"

/* `strength` is from 0 to 1. */
static inline ff_color ff_heat_color(const struct ff_theme *theme, double strength)
{
    return theme->dark
               ? ff_oklch(0.38 + 0.5 * strength, 0.11 + 0.05 * strength, 15 + 75 * strength)
               : ff_oklch(0.93 - 0.43 * strength, 0.08 + 0.11 * strength, 90 - 63 * strength);
}

#endif
