/* Output to a file, a pipe or memory, compressed or not. A regular file appears whole or not at
 * all: it is written beside its target, without a name where the file system allows, and renamed.
 * It keeps the owner and mode of the one that it replaces. */
#ifndef FF_BASE_IO_SINK_H
#define FF_BASE_IO_SINK_H

#include "base/buf.h"
#include "base/io/fast_pipe.h"

enum ff_compression { FF_COMPRESS_NONE, FF_COMPRESS_GZIP, FF_COMPRESS_ZSTD };

/* Write with the ff_buf and ff_escape functions on `buf`. It is drained when full, so what was
 * added cannot be changed or taken back. A failure is remembered, and sets buf.failed. */
struct ff_sink {
    struct ff_buf buf;

    const char *name;
    struct ff_error error;
    int fd;
    struct ff_fast_pipe pipe;
    struct ff_buf *memory;
    size_t max_bytes; /* the caller may limit `memory` so */
    unsigned threads; /* the caller may let compression use several */
    int level;        /* the caller may choose gzip's, as compression/deflate.h describes */
    char *target;     /* where a regular file goes once it is whole */
    char *temporary;  /* its name until then, if it has one */
    struct ff_compressor *compressor;
};

/* "-" is standard output. `path` must outlive the sink, and the sink must not move. */
bool ff_sink_open(struct ff_sink *sink, const char *path, enum ff_compression compression,
                  struct ff_error *err);
/* Appends to `memory`. */
bool ff_sink_open_memory(struct ff_sink *sink, struct ff_buf *memory,
                         enum ff_compression compression, struct ff_error *err);
/* Like ff_buf_add(), but a large block is written without being copied. */
void ff_sink_write(struct ff_sink *sink, const void *bytes, size_t len);
/* Says that what follows is unlike what came before, which gzip then codes apart. */
void ff_sink_break(struct ff_sink *sink);
/* Each of these two releases the sink. Only a commit makes the file appear. */
bool ff_sink_commit(struct ff_sink *sink, struct ff_error *err);
void ff_sink_discard(struct ff_sink *sink);

/* Says whether `path` could be written, without touching it. */
bool ff_sink_check(const char *path, struct ff_error *err);

#endif
