/* What counts as one function in views. docs/names.md has the rule. */
#ifndef FF_TRANSFORM_FUNCTION_NAMES_H
#define FF_TRANSFORM_FUNCTION_NAMES_H

#include "filters/transform/options.h"
#include "profile/profile.h"

/* Returns the profile with one name for each function, and different names for different ones:
 * V8's tiers are merged, Clojure's functions have their own names and one frame a call, and C++
 * overloads have their arguments. Suffixes such as `_[j]` are gone, unless the options ask for
 * them, and so are, in a diff, the numbers that a JVM gives a lambda anew in each run.
 *
 * The result is `profile` itself if nothing changes, and otherwise `copy`, which starts zeroed and
 * which the caller frees. It is for reading only. NULL after a failure. */
const struct ff_profile *ff_with_function_names(const struct ff_profile *profile,
                                                struct ff_profile *copy,
                                                const struct ff_filter_options *options,
                                                struct ff_error *err);

/* The same without the cost of a copy: the profile's own frames are renamed until
 * ff_view_names_end(), which is due even after a failure. `keep_kinds` leaves the suffixes on, for
 * a flame graph to colour by. */
struct ff_view_names {
    struct ff_profile *profile, copy;
    ff_str *as_read; /* by frame */
};

const struct ff_profile *ff_view_names_begin(struct ff_view_names *names,
                                             struct ff_profile *profile,
                                             const struct ff_filter_options *options,
                                             bool keep_kinds, struct ff_error *err);
void ff_view_names_end(struct ff_view_names *names);

/* If views show a frame of a runtime under another name, appends that and returns true. `is_julia`
 * is what ff_has_julia_frames() says of its profile. */
bool ff_add_source_name(struct ff_buf *out, struct ff_span name, bool is_julia);

#endif
