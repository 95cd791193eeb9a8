/* Filters and renaming leave frames behind that no stack has any more. */
#ifndef FF_PROFILE_USED_H
#define FF_PROFILE_USED_H

#include "profile/profile.h"

/* By frame: whether it is on a stack of `column`, which may be FF_ALL_COLUMNS. The caller frees the
 * array; NULL if memory ran out. */
bool *ff_used_frames(const struct ff_profile *profile, ff_column_id column);

#endif
