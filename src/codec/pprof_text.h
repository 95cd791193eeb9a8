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

#endif
