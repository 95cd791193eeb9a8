/* Reading text on all cores. Threads take turns to read a chunk small enough to stay in their
 * cache, parse it into a profile of their own, and the profiles are added up at the end. */
#ifndef FF_READ_CHUNKS_H
#define FF_READ_CHUNKS_H

#include "filters/read/reader.h"

/* This many readable bytes lie on each side of a chunk. The byte before it is a newline. */
enum { FF_CHUNK_PADDING = 64 };

/* One thread's part of the work. */
struct ff_chunk_worker {
    struct ff_profile *profile;
    const struct ff_read_options *options;
    const void *shared; /* as passed to ff_read_chunks() */
    void *state;        /* the parser's own, zeroed at first */
    /* Whole records, ending in a newline. */
    struct ff_span chunk;
    uint64_t offset; /* of the chunk in the input */

    struct ff_skips skips;
};

struct ff_chunk_parser {
    size_t state_size;
    /* The length of the longest start of `text` that holds only whole records; 0 if none does. */
    size_t (*whole_records)(struct ff_span text);
    void (*parse)(struct ff_chunk_worker *worker);
    void (*release)(struct ff_chunk_worker *worker);
};

/* Reads the rest of the source. Columns end up in the order in which the input first has them.
 * With `in_order`, one thread sees all chunks. */
bool ff_read_chunks(struct ff_read *read, const struct ff_chunk_parser *parser, const void *shared,
                    bool in_order);
/* Counts `line`, which lies in the chunk, as unreadable. */
void ff_chunk_skip(struct ff_chunk_worker *worker, struct ff_span line, const char *reason);
/* A `whole_records` for formats with one record a line. */
size_t ff_whole_lines(struct ff_span text);

#endif
