/* Options of the tables and interchange formats. */
#ifndef FF_WRITE_OPTIONS_H
#define FF_WRITE_OPTIONS_H

#include "base/option.h"

struct ff_export_options {
    bool no_timestamps, split_unnamed;
    const char *callers, *callees, *by;
    long limit;
    bool cumulative, tree;
    bool plain_types; /* no option: pprof's sample types are named without '-' and ':' */
};

extern const struct ff_option_group ff_export_option_group;

#endif
