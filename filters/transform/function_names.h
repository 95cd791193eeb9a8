/* One name for each function, for outputs that add up or compare functions. */
#ifndef FF_TRANSFORM_FUNCTION_NAMES_H
#define FF_TRANSFORM_FUNCTION_NAMES_H

#include "filters/transform/options.h"
#include "profile/profile.h"

/* Returns the profile without suffixes such as `_[j]`, unless the options ask for those, and, in a
 * diff, without the numbers that a JVM gives a lambda anew in each run. That is `profile` itself if
 * no name changes, and otherwise `copy`, which starts zeroed and which the caller frees. NULL after
 * a failure. */
const struct ff_profile *ff_with_function_names(const struct ff_profile *profile,
                                                struct ff_profile *copy,
                                                const struct ff_filter_options *options,
                                                struct ff_error *err);

#endif
