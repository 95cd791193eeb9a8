#include "render/color/diff_colors.h"

#include "analysis/statistics.h"

ff_color ff_change_color(const struct ff_theme *theme, int step, bool negate)
{
    if (!step)
        return theme->neutral;
    double strength = (abs(step) - 1.0) / (FF_CHANGE_STEPS - 1);
    bool red = (step > 0) != negate;
    double lightness = theme->dark ? 0.45 + 0.25 * strength : 0.88 - 0.33 * strength;
    double chroma = 0.07 + (red ? 0.125 : 0.09) * strength;
    return ff_oklch(lightness, chroma, red ? 30 : 252);
}
