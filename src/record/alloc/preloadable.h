/* Whether the dynamic loader will put a library of ours into a program. */
#ifndef FF_RECORD_ALLOC_PRELOADABLE_H
#define FF_RECORD_ALLOC_PRELOADABLE_H

#include "base/error.h"

/* If not, `why` gives the cause and the way out. A script passes, as does an unreadable file. */
bool ff_is_preloadable(const char *program, struct ff_error *why);

#endif
