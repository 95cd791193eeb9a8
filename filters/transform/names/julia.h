/* Julia calls a method from untyped code through a wrapper, which views join with the method. */
#ifndef FF_TRANSFORM_JULIA_H
#define FF_TRANSFORM_JULIA_H

#include "profile/profile.h"

bool ff_has_julia_wrappers(const struct ff_profile *profile);
/* A wrapper stays where its method is not next to it, as when that was inlined. */
void ff_join_julia_wrappers(struct ff_profile *profile);

#endif
