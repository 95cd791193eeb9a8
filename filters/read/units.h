/* Other tools' units of time and memory. */
#ifndef FF_READ_UNITS_H
#define FF_READ_UNITS_H

#include "base/span.h"

struct ff_unit {
    const char *name; /* "nanoseconds", "bytes", or NULL for any other unit */
    uint64_t scale;   /* how many of those one is; 1 for any other */
};

struct ff_unit ff_base_unit(struct ff_span unit);

#endif
