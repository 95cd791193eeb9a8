/* Constants of the flame chart and the heatmap that the explorer also receives in its data. */
#ifndef FF_RENDER_VIEWS_TIME_RULES_H
#define FF_RENDER_VIEWS_TIME_RULES_H

#include "base/clock.h"

/* A flame chart draws no pause narrower than this many of its narrowest boxes. */
#define FF_MIN_PAUSE_SLOTS 3
/* How long a sample lasts if its weight is not a time and no thread has a second sample. */
#define FF_DEFAULT_INTERVAL FF_MILLISECOND
/* A chart takes samples to be logged as they end if they then overlap less, by this factor. */
#define FF_MAX_OVERLAP_RATIO 0.8
/* One heatmap cell in this many may be heavier than the middle of the scale, as a spike. */
#define FF_CELLS_PER_OUTLIER 100

#endif
