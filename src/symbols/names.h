/* Demangled names and file paths for one binary, each made once, on first use. */
#ifndef FF_SYMBOLS_NAMES_H
#define FF_SYMBOLS_NAMES_H

#include "base/buf.h"
#include "base/strtab.h"

/* Ready when zeroed. Running out of memory gives empty text. */
struct ff_names {
    bool mangled; /* leave names as the compiler wrote them */
    struct ff_strtab texts;
    struct ff_map by_symbol;
    struct ff_buf demangled, tidied;
};

/* The frame name for `symbol`. The result is cached by `symbol.ptr`, so those bytes must not move.
 */
struct ff_span ff_names_frame(struct ff_names *names, struct ff_span symbol);
/* The frame name for `symbol` followed by `suffix`. Both are copied. */
struct ff_span ff_names_join(struct ff_names *names, struct ff_span symbol, const char *suffix);
/* A lasting copy of "DIRECTORY/FILE", or of `file` if that is absolute or `directory` is NULL. */
struct ff_span ff_names_path(struct ff_names *names, const char *directory, const char *file);
void ff_names_free(struct ff_names *names);

#endif
