/* How addresses become names. */
#ifndef FF_SYMBOLS_OPTIONS_H
#define FF_SYMBOLS_OPTIONS_H

#include "base/option.h"

struct ff_symbol_options {
    bool no_inline;
    const char *symfs;
};

extern const struct ff_option_group ff_symbol_option_group;

#endif
