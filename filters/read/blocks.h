/* Reading text on all cores. Threads take turns to read a block small enough to stay in their
 * cache, parse it into a profile of their own, and the profiles are added up at the end. */
#ifndef FF_READ_BLOCKS_H
#define FF_READ_BLOCKS_H

#include "filters/read/reader.h"

/* This many readable bytes lie on each side of a block. The byte before it is a newline. */
enum { FF_BLOCK_PADDING = 64 };

/* One thread's part of the work. */
struct ff_block_worker {
    struct ff_profile *profile;
    const struct ff_read_options *options;
    const void *shared; /* as passed to ff_read_blocks() */
    void *state;        /* the parser's own, zeroed at first */
    /* Whole records, ending in a newline. */
    struct ff_span block;
    uint64_t offset; /* of the block in the input */

    struct ff_skips skips;
};

struct ff_block_parser {
    size_t state_size;
    /* The length of the longest start of `text` that holds only whole records; 0 if none does. */
    size_t (*whole_records)(struct ff_span text);
    void (*parse)(struct ff_block_worker *worker);
    void (*release)(struct ff_block_worker *worker);
};

/* Reads the rest of the source. Columns end up in the order in which the input first has them.
 * With `in_order`, one thread sees all blocks. */
bool ff_read_blocks(struct ff_read *read, const struct ff_block_parser *parser, const void *shared,
                    bool in_order);
/* Counts `line`, which lies in the block, as unreadable. */
void ff_block_skip(struct ff_block_worker *worker, struct ff_span line, const char *reason);
/* A `whole_records` for formats with one record a line. */
size_t ff_whole_lines(struct ff_span text);

#endif
