/* Which language a process runs, so that advice can be about that one. */
#ifndef FF_STACKS_LANGUAGES_H
#define FF_STACKS_LANGUAGES_H

#include "base/span.h"

struct ff_language {
    const char *name;
    const char *files; /* of its program or library, without version or extension; blanks between */
    const char *jit_cure; /* how to have its generated code listed, or NULL */
    const char *profiler; /* if we cannot see its functions: how to get a profile that we read */
};

/* Row 0 stands for any other. */
extern const struct ff_language ff_languages[];
enum { FF_LANGUAGE_JAVA = 1, FF_LANGUAGE_JULIA = 4, FF_LANGUAGE_COUNT = 12 };

/* The row of the language whose runtime this file is. */
uint8_t ff_language_of(struct ff_span path);

#endif
