/* The samples of a flame chart, and when each of them began. */
#ifndef FF_RENDER_VIEWS_CHART_SAMPLES_H
#define FF_RENDER_VIEWS_CHART_SAMPLES_H

#include "profile/profile.h"

struct ff_chart_sample {
    int64_t time;
    double weight;
    uint32_t count, node, lane; /* `node` is of the view */
    ff_labels_id labels;
    bool waits, has_no_moment;
};

/* Moves samples of wall or off-CPU time to where the nanoseconds that they weigh began, but not
 * before `earliest`. They are sorted by lane and then by time, and stay so. Returns the first time.
 */
int64_t ff_place_waits(struct ff_chart_sample *samples, size_t count, int64_t earliest);

/* For each sample of the log, in the primary column, when the wait that it weighs began. The caller
 * frees it; NULL if memory ran out. */
int64_t *ff_wait_starts(const struct ff_profile *profile);

#endif
