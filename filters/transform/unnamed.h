/* Unnamed functions in a diff. */
#ifndef FF_TRANSFORM_UNNAMED_H
#define FF_TRANSFORM_UNNAMED_H

#include "profile/profile.h"

/* "[app+0x1f0]" is another function in each build. This makes all of them "[app]" again, unless
 * build ids show that the profile has one build of that file. */
void ff_join_unlike_builds(struct ff_profile *profile);

#endif
