/* Writing gzip on several cores. The input is cut into pieces at fixed offsets and each is deflated
 * by itself, so the output is one ordinary member, with the same bytes at any thread count. */
#ifndef FF_BASE_GZIP_H
#define FF_BASE_GZIP_H

#include "base/buf.h"

/* Zeroed, it is ready. */
struct ff_gzip {
    struct ff_buf waiting; /* the end of what is done, as a dictionary, and then what is not */
    size_t dictionary_size;
    uint64_t done;
    uint32_t checksum;
};

/* Appends whatever output is ready. False if memory ran out. */
bool ff_gzip_feed(struct ff_gzip *gzip, struct ff_span input, bool last, unsigned threads,
                  struct ff_buf *output);
void ff_gzip_free(struct ff_gzip *gzip);

#endif
