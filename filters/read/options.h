/* Options of the readers. */
#ifndef FF_READ_OPTIONS_H
#define FF_READ_OPTIONS_H

#include "filters/read/text/options.h"
#include "symbols/options.h"

enum ff_weight { FF_WEIGHT_DEFAULT, FF_WEIGHT_SAMPLES, FF_WEIGHT_PERIOD };

struct ff_read_options {
    const char *from;
    /* The pipeline picks the event and applies --weight samples. A reader need only look at these
     * to save work, or where its default weight is not the period. */
    const char *event;
    enum ff_weight weight;
    bool strict, allow_empty;
    long threads;
    bool pid, tid, addrs, srcline;
    struct ff_text_options text;
    struct ff_symbol_options symbols;
    /* Not an option. Whoever reads several inputs sets it, and warns of idle options once at the
     * end (applies.h). Where it is NULL, each input gives its own warning. */
    struct ff_option_use *use;

    struct ff_chore *chore; /* nor this; if it is set, a reader may leave its freeing to it */
};

extern const struct ff_option_group ff_read_option_group;

#endif
