/* Several events in one picture. */
#ifndef FF_RECORD_SIDE_BY_SIDE_H
#define FF_RECORD_SIDE_BY_SIDE_H

#include "profile/profile.h"

/* If the columns share a unit, makes them one, in which each event's stacks stand on a root frame
 * such as [cpu] or [offcpu]. */
void ff_put_side_by_side(struct ff_profile *profile);

#endif
