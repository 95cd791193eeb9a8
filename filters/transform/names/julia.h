/* Julia's frames in views. It calls a method from untyped code through a wrapper, which views join
 * with the method. */
#ifndef FF_TRANSFORM_JULIA_H
#define FF_TRANSFORM_JULIA_H

#include "profile/profile.h"

bool ff_has_julia_frames(const struct ff_profile *profile);
/* By frame: whether it is a Julia function with the name of a C function of the profile, as `main`
 * often is. The caller frees it. NULL if memory ran out, which is noted in the profile. */
bool *ff_julia_namesakes_of_c(struct ff_profile *profile);
/* What views add to the names of those. */
#define FF_JULIA_MARK " (Julia)"

bool ff_has_julia_wrappers(const struct ff_profile *profile);
/* A wrapper stays where its method is not next to it, as when that was inlined. */
void ff_join_julia_wrappers(struct ff_profile *profile);

#endif
