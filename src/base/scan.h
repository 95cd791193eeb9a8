/* Vectorised scans over text. */
#ifndef FF_BASE_SCAN_H
#define FF_BASE_SCAN_H

#include "base/span.h"

size_t ff_count_lines(struct ff_span text);
/* How many bytes the two texts share at their start, or at their end. */
size_t ff_common_prefix(struct ff_span a, struct ff_span b);
size_t ff_common_suffix(struct ff_span a, struct ff_span b);
/* The start of the first line after a newline in `text` that does not begin with a tab, or the
 * length of the text. */
size_t ff_skip_tabbed_lines(struct ff_span text);
/* Lists where `byte` is in `text`, and returns how often. `offsets` needs room for one more than
 * the text is long. Up to 63 bytes after the text are read, and must be there. */
size_t ff_find_all(struct ff_span text, char byte, uint32_t *offsets);

#endif
