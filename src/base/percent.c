#include "base/percent.h"

#include <math.h>

enum { DEFAULT_DECIMALS = 2, MAX_DECIMALS = 6 };
/* Division can leave an exact half just below itself. This lifts it, so that it always rounds up.
 * render/shared/percent.js follows the same rule. */
#define ROUND_HALF_UP (1 + 1e-14)

void ff_buf_percent(struct ff_buf *buf, double part, double whole)
{
    static const double scales[MAX_DECIMALS] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};
    double percent = whole > 0 ? fmin(100 * (part / whole) * ROUND_HALF_UP, 1e15) : 0;
    unsigned decimals = percent == 0 || fabs(percent) >= 100 ? 0 : DEFAULT_DECIMALS;
    while (decimals && decimals < MAX_DECIMALS && fabs(percent) * scales[decimals] < 0.5)
        decimals++;
    ff_buf_fixed(buf, percent, decimals);
    ff_buf_byte(buf, '%');
}
