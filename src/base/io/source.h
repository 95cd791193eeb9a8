/* Input from a file, a pipe or memory. gzip and zstd are undone, UTF-16 becomes UTF-8, a byte order
 * mark is dropped, and lines that end in a lone CR end in LF. */
#ifndef FF_BASE_IO_SOURCE_H
#define FF_BASE_IO_SOURCE_H

#include <sys/types.h>

#include "base/buf.h"

/* The longest line, and the most that ff_source_all() holds. */
#define FF_MAX_LINE ((size_t)64 << 20)
#define FF_MAX_WHOLE_INPUT ((size_t)1 << 30)

/* Something that yields bytes: a descriptor, or a decoder over another source. */
struct ff_stream {
    /* Returns at least one byte, 0 at the end, or -1 with `err` set. */
    ssize_t (*read)(struct ff_stream *stream, char *into, size_t room, struct ff_error *err);
    void (*close)(struct ff_stream *stream);
};

/* After a failure a source acts as if it had ended, and `failed` is set. Whoever opened it checks
 * that once, after the reader returns, and reports `error` in place of the reader's own. */
struct ff_source {
    const char *name; /* the path, or "standard input" */
    bool failed;
    struct ff_error error;
    uint64_t offset; /* decoded bytes taken so far */
    uint64_t line;   /* lines that ff_source_line() has returned */
    /* For a regular file that needed no decoding, a descriptor for pread() whose offset
     * 0 is the start of the input. Otherwise -1. The source closes it. */
    int file;
    uint64_t size; /* of the file or memory before decoding; 0 for a pipe */
    bool from_memory;

    struct ff_stream *stream;
    struct ff_buf buffer;
    struct ff_span pending;
    bool ended;
};

/* "-" is standard input. `path` and `diag` must outlive the source. */
bool ff_source_open(struct ff_source *source, const char *path, const struct ff_diag *diag,
                    struct ff_error *err);
/* The bytes are not copied. */
bool ff_source_open_memory(struct ff_source *source, struct ff_span bytes, const char *name,
                           struct ff_error *err);
void ff_source_close(struct ff_source *source);

/* The bytes ahead, without taking them: at least `want`, unless the input ends first. Spans from
 * a source are valid until the next call that reads. */
struct ff_span ff_source_peek(struct ff_source *source, size_t want);
/* Takes `count` bytes that a peek has shown. */
void ff_source_skip(struct ff_source *source, size_t count);
/* Copies `count` bytes, or fewer if the input ends. */
size_t ff_source_read(struct ff_source *source, void *into, size_t count);
/* Takes a line, without its LF or CRLF. False at the end. */
bool ff_source_line(struct ff_source *source, struct ff_span *line);
/* Takes all that is left. False, and the source fails, beyond `limit` bytes. */
bool ff_source_all(struct ff_source *source, size_t limit, struct ff_span *all);

#endif
