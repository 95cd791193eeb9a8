/* Judging a difference between sources, and finding where it arises. */
#ifndef FF_ANALYSIS_SOURCES_CONTRAST_H
#define FF_ANALYSIS_SOURCES_CONTRAST_H

#include "analysis/sources/table.h"

/* Where shares are compared, one function's growth shrinks all the rest. So a fall is blamed only
 * if it stands out this much more than any rise. */
#define FF_FALL_HANDICAP 1.2

/* A cost that differs between some sources and others, beyond noise. */
struct ff_contrast {
    size_t cost;
    double before, after; /* what is usual, or came first; and what differs from that */
    double z;             /* in standard deviations of sampling; not negative */
    double confidence;
};

/* Of contrasts between the same sources, the one in which the difference arises. `items` are
 * `stride` bytes apart, and each starts with its contrast. */
size_t ff_contrast_origin(const struct ff_source_table *table, const void *items, size_t stride,
                          size_t count);

/* Real samples are not independent: a cold cache, a preemption or a run of page faults gives a
 * burst of them in any one recording. This is the share of so many samples that a burst may take.
 */
double ff_burst_share(double samples);
/* Like ff_sampling_z(), for a share of `samples[0]` samples and one of `samples[1]`. */
double ff_share_z(const double shares[2], const double samples[2]);
/* The z of a difference that has both sampling noise and a `variance` between sources. */
double ff_overall_z(double sampling_z, double difference, double variance);
/* The confidence of such a z, where `freedom` went into the variance and there are `tests`. */
double ff_spread_confidence(double z, size_t freedom, double tests);

#endif
