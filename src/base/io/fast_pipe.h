/* Large output to a pipe.
 *
 * write() makes the kernel allocate, fill and free a page at a time, while the reader waits for the
 * pipe's lock. vmsplice() lends it our own pages instead. A reader may pass those on rather than
 * copy them, so they are never written to again: each is dropped, and a fresh one takes its place.
 */
#ifndef FF_BASE_IO_FAST_PIPE_H
#define FF_BASE_IO_FAST_PIPE_H

#include <sys/types.h>

#include "base/span.h"

/* Start it zeroed. */
struct ff_fast_pipe {
    uint64_t written; /* by write() */
    bool refused;     /* it is no pipe, or the system does not allow this */
    char *mapped, *pages;
    size_t used; /* of `pages` */
};

/* Acts as write() does, for any descriptor. */
ssize_t ff_fast_pipe_write(struct ff_fast_pipe *pipe, int fd, struct ff_span bytes);
void ff_fast_pipe_free(struct ff_fast_pipe *pipe);

#endif
