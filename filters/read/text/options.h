/* Options of the readers of debugger, tracer and thread dump text. */
#ifndef FF_READ_TEXT_OPTIONS_H
#define FF_READ_TEXT_OPTIONS_H

#include "base/option.h"

struct ff_text_options {
    bool offsets, keep_arguments;
    ff_strings states;
    bool no_thread_names, short_packages;
};

extern const struct ff_option_group ff_text_option_group;

#endif
