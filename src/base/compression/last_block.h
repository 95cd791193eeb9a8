/* Deflate's blocks do not say how long they are. Inflating them would tell, but costs half as much
 * as deflating did. This only steps over their codes. */
#ifndef FF_BASE_COMPRESSION_LAST_BLOCK_H
#define FF_BASE_COMPRESSION_LAST_BLOCK_H

#include "base/span.h"

/* In bits from the start of the deflated data. */
struct ff_deflate_block {
    size_t start, end;
};

enum { FF_DEFLATE_PADDING = 32 };

/* For our own output, of which it checks only enough to stay in bounds. FF_DEFLATE_PADDING bytes
 * after it are read, and must be there. */
bool ff_find_last_block(struct ff_span deflated, struct ff_deflate_block *block);

#endif
