/* Writing gzip and zlib streams with libdeflate, on several cores. The input is cut into pieces of
 * a fixed size and each is deflated by itself. They are joined into one ordinary stream, which has
 * the same bytes at any thread count. */
#ifndef FF_BASE_COMPRESSION_DEFLATE_H
#define FF_BASE_COMPRESSION_DEFLATE_H

#include "base/array.h"
#include "base/buf.h"

enum ff_deflate_format { FF_DEFLATE_GZIP, FF_DEFLATE_ZLIB };

/* Zeroed, it is ready to write gzip. */
struct ff_deflate {
    enum ff_deflate_format format;
    /* libdeflate's, from 1 (fastest) to 12 (smallest). 0 gives about the size that gzip does. */
    int level;

    struct ff_buf waiting;
    FF_ARRAY(size_t) breaks; /* in `waiting` */
    uint64_t done;
    uint32_t checksum;
};

/* How much input keeps the threads busy. Less than that is copied, to wait for more. */
size_t ff_deflate_batch_size(unsigned threads);
/* Appends whatever output is ready. False if memory ran out. */
bool ff_deflate_feed(struct ff_deflate *stream, struct ff_span input, bool last, unsigned threads,
                     struct ff_buf *output);
/* Says that what follows is unlike what came before. A new piece starts here, with codes of its
 * own, unless the one in hand is still small. */
void ff_deflate_break(struct ff_deflate *stream);
void ff_deflate_free(struct ff_deflate *stream);

#endif
