/* Finding the sources, such as hosts, that spend their time unlike the rest. docs/outliers.md gives
 * the method. */
#ifndef FF_ANALYSIS_SOURCES_OUTLIERS_H
#define FF_ANALYSIS_SOURCES_OUTLIERS_H

#include "analysis/sources/contrast.h"

/* With fewer, there is no "rest" to differ from. */
enum { FF_LEAST_SOURCES = 3 };

struct ff_outlier {
    struct ff_contrast contrast; /* of shares, from 0 to 1: that of the rest, and this source's */
    size_t source;
    double lowest, highest; /* the shares among the rest */
    struct ff_caller caller;
};

struct ff_outliers {
    /* One for each source that stands out, with the function responsible. The worst is first. */
    FF_ARRAY(struct ff_outlier) list;
    /* Every cost that stands out in any source, sorted by source. They have no callers. */
    FF_ARRAY(struct ff_outlier) marks;
};

/* Free the result even after a failure. */
bool ff_rank_outliers(struct ff_outliers *outliers, const struct ff_source_table *table,
                      struct ff_error *err);
void ff_outliers_free(struct ff_outliers *outliers);

#endif
