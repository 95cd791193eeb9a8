/* The symbols that Julia gives its compiled methods, in jitdumps and in system images. */
#ifndef FF_SYMBOLS_JITDUMP_JULIA_NAME_H
#define FF_SYMBOLS_JITDUMP_JULIA_NAME_H

#include "base/span.h"

#define FF_JULIA_WRAPPER "jfptr_"

/* Whether only a Julia process has a function of this name. */
bool ff_is_julias_own(struct ff_span name);
/* "julia_solve!_412" and its wrapper "jfptr_solve!_413" give "solve!". The
 * number differs from run to run. Any other name is returned whole. */
struct ff_span ff_julia_name(struct ff_span symbol);

#endif
