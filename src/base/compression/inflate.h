/* Undoing deflate. libdeflate takes only whole buffers, so a gzip stream goes through zlib, or
 * through ISA-L in the `inflate` module, which is faster. */
#ifndef FF_BASE_COMPRESSION_INFLATE_H
#define FF_BASE_COMPRESSION_INFLATE_H

#include "base/span.h"

struct ff_inflated {
    size_t taken, made;
    bool member_ended;  /* the next step starts another */
    const char *damage; /* what is wrong with the data, or NULL */
};

struct ff_inflater {
    /* NULL if memory ran out. */
    void *(*open)(void);
    /* Neither size may pass 1 GiB. A member's first step must be given its whole header. */
    struct ff_inflated (*step)(void *state, struct ff_span input, char *into, size_t room);
    /* A second state that goes on from where this one is. NULL if memory ran out. */
    void *(*copy)(void *state);
    void (*close)(void *state);
};

/* The faster one for an input of `size` bytes, where 0 means that the size is not known. */
const struct ff_inflater *ff_inflater_for(uint64_t size);

/* Undoes a whole zlib stream of exactly `size` bytes. False if it is not one. */
bool ff_inflate_zlib(struct ff_span from, char *into, size_t size);

#endif
