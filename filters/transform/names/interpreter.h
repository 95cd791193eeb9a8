/* Views leave CPython's own C functions out of the stacks that have Python frames. */
#ifndef FF_TRANSFORM_INTERPRETER_H
#define FF_TRANSFORM_INTERPRETER_H

#include "profile/profile.h"

bool ff_has_interpreter_frames(const struct ff_profile *profile);
/* Their weight goes to their callers. */
void ff_hide_interpreter_frames(struct ff_profile *profile);

#endif
