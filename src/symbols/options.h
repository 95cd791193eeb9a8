/* How addresses become names. */
#ifndef FF_SYMBOLS_OPTIONS_H
#define FF_SYMBOLS_OPTIONS_H

#include "base/option.h"

struct ff_symbol_options {
    bool no_inline;
    bool lines; /* not an option here: set from the transforms' --lines */
    bool live; /* nor is this: few addresses come at a time, and memory counts for more than time */
    bool no_demangle;
    bool debuginfod;
    const char *symfs;
    const char *kallsyms;
    const char *build_id_dir;
    ff_strings debug_dirs;
};

extern const struct ff_option_group ff_symbol_option_group;

#endif
