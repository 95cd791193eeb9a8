/* Build ids, and the places that are named after them. */
#ifndef FF_SYMBOLS_BUILD_ID_H
#define FF_SYMBOLS_BUILD_ID_H

#include "symbols/symbols.h"

/* Keeps the first 20 bytes, as perf does. */
struct ff_build_id ff_build_id_of(struct ff_span bytes);
/* From a run of ELF notes in this machine's byte order. */
struct ff_build_id ff_build_id_in_notes(struct ff_span notes);
/* Whether `actual` will do for `wanted`. Anything does for an unknown id. */
bool ff_build_id_accepts(const struct ff_build_id *wanted, const struct ff_build_id *actual);

/* Appends "/.build-id/ab/cdef...". */
void ff_build_id_path(struct ff_buf *path, const struct ff_build_id *id);
/* Sets `path` to the entry of perf's build-id cache, followed by `suffix`; false if there can be
 * none. */
bool ff_build_id_cache_path(struct ff_buf *path, const struct ff_symbol_options *options,
                            const struct ff_build_id *id, const char *suffix);

#endif
