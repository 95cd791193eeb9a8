/* The options that choose an engine, and those of single engines and runtimes. */
#ifndef FF_RECORD_ENGINE_OPTIONS_H
#define FF_RECORD_ENGINE_OPTIONS_H

#include "base/option.h"

struct ff_engine_options {
    const char *name;
    bool live, async;
};

/* Rows for a command's option table. AT(field) is the field's offset in the command's struct. */
// clang-format off
#define FF_ENGINE_OPTION_ROWS(AT) \
    {"engine", 0, FF_OPTION_TEXT, AT(name), "NAME", \
     "sample this way; `flamefold doctor` lists the engines"}, \
    {"live", 0, FF_OPTION_FLAG, AT(live), NULL, \
     "with -e alloc, show only what was never freed"}, \
    {"async", 0, FF_OPTION_FLAG, AT(async), NULL, \
     "put Node's callbacks under the code that arranged them"}
// clang-format on

#endif
