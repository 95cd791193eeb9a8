/* The meaning of --since and --until. */
#ifndef FF_TRANSFORM_TIME_RANGE_H
#define FF_TRANSFORM_TIME_RANGE_H

#include "filters/transform/options.h"
#include "profile/profile.h"

/* From `from` up to but not including `to`. An open end is INT64_MIN or INT64_MAX. */
struct ff_time_range {
    int64_t from, to;
};

/* The range that the options select of a recording that spans `timeline`. */
bool ff_time_range(const struct ff_filter_options *options, struct ff_timeline timeline,
                   struct ff_time_range *range, struct ff_error *err);

#endif
