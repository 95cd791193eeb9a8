/* Writing gzip and zlib streams with libdeflate, on several cores. The input is cut into pieces at
 * fixed offsets and each is deflated by itself. They are joined into one ordinary stream, which has
 * the same bytes at any thread count. */
#ifndef FF_BASE_COMPRESSION_DEFLATE_H
#define FF_BASE_COMPRESSION_DEFLATE_H

#include "base/buf.h"

enum ff_deflate_format { FF_DEFLATE_GZIP, FF_DEFLATE_ZLIB };

/* Zeroed, it is ready to write gzip. */
struct ff_deflate {
    enum ff_deflate_format format;
    /* libdeflate's, from 1 (fastest) to 12 (smallest). 0 gives about the size that gzip does. */
    int level;

    struct ff_buf waiting;
    uint64_t done;
    uint32_t checksum;
};

/* Appends whatever output is ready. One call with all the input copies none of it. False if memory
 * ran out. */
bool ff_deflate_feed(struct ff_deflate *stream, struct ff_span input, bool last, unsigned threads,
                     struct ff_buf *output);
void ff_deflate_free(struct ff_deflate *stream);

#endif
