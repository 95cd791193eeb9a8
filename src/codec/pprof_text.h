/* proto3 strings must be UTF-8, and names need not be. A byte that is not is stored as U+FFFD and
 * its two hex digits. A file that holds such a string has the comment FF_PPROF_BYTES_COMMENT. */
#ifndef FF_CODEC_PPROF_TEXT_H
#define FF_CODEC_PPROF_TEXT_H

#include "base/buf.h"

#define FF_PPROF_BYTES_COMMENT "#flamefold bytes version=1"

/* Appends `text` in its stored form. False, with nothing appended, if it is stored as it is. */
bool ff_pprof_escape(struct ff_buf *out, struct ff_span text);
/* Restores the bytes in place, and returns their number. */
size_t ff_pprof_unescape(char *text, size_t len);

/* A function called "[app+0x1f0]" in the module /bin/app is stored as line 0x1f0 of "[app]".
 * If `name` is such, this appends the stored name and returns the line; otherwise it returns 0. */
uint64_t ff_pprof_split_unnamed(struct ff_buf *out, struct ff_span name, struct ff_span module);
/* The reverse: if `stored` is "[app]", this appends "[app+0x1f0]" and returns true. */
bool ff_pprof_join_unnamed(struct ff_buf *out, struct ff_span stored, struct ff_span module,
                           uint64_t line);

#endif
