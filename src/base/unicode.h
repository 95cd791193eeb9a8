/* Characters: UTF-8 and widths through utf8proc, UTF-16 through iconv. */
#ifndef FF_BASE_UNICODE_H
#define FF_BASE_UNICODE_H

#include "base/buf.h"

#define FF_REPLACEMENT_CHARACTER 0xfffdU

/* Removes and returns the first character of a text that is not empty. A byte that starts no valid
 * character is removed alone, and gives U+FFFD. */
uint32_t ff_utf8_next(struct ff_span *text);
void ff_buf_utf8(struct ff_buf *buf, uint32_t character);
/* The columns a character takes on a terminal: 0, 1 or 2. */
unsigned ff_character_columns(uint32_t character);

/* Moves `text`, in "UTF-16LE" or "UTF-16BE", to `buf` as UTF-8; a lone surrogate becomes U+FFFD.
 * If `more_follows`, a character cut off at the end stays in `text`. False, with errno set, if the
 * C library has no such converter. */
bool ff_buf_take_utf16(struct ff_buf *buf, struct ff_span *text, const char *encoding,
                       bool more_follows);

#endif
