/* The table of output formats. */
#ifndef FF_PIPELINE_FORMATS_H
#define FF_PIPELINE_FORMATS_H

#include "profile/writer.h"

struct ff_format {
    const char *name;
    const char *extensions; /* separated by '|'; may be empty */
    const char *media_type;
    const char *summary;
    enum { FF_FORMAT_TEXT, FF_FORMAT_BINARY, FF_FORMAT_GZIPPED } encoding;
    /* The first that suits the view and the profile is used. */
    const struct ff_writer *writers[6];
};

extern const struct ff_format ff_formats[];
extern const size_t ff_format_count;

#endif
