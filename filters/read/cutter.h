/* Cutting text that arrives in blocks of one size into runs of whole records. */
#ifndef FF_READ_CUTTER_H
#define FF_READ_CUTTER_H

#include "base/buf.h"

enum { FF_BLOCK_SIZE = 512 << 10 };
/* This many readable bytes lie on each side of what is cut. The byte before it is a newline. */
enum { FF_BLOCK_PADDING = 64 };

/* The length of the longest start of `text` that holds only whole records; 0 if none does. */
typedef size_t ff_whole_records(struct ff_span text);

/* Start with `whole_records` and `offset` set. Release `carry` at the end. */
struct ff_cutter {
    ff_whole_records *whole_records; /* NULL if each line is a record */
    uint64_t offset;                 /* of the carry in the input */
    struct ff_buf carry;             /* the start of a record, left by the last block */
    size_t searched;                 /* how much of the carry is known to hold no whole record */
    bool ended, too_long;
    bool added_newline; /* the input lacked its last one */
};

/* Where in `buffer` to put the next block; NULL if memory ran out. */
char *ff_block_room(struct ff_buf *buffer);
/* Returns the whole records that end in that block, which may be none. They lie in `buffer`. A
 * block of fewer than FF_BLOCK_SIZE bytes is the last. So is one with a `seam` (see below). */
struct ff_span ff_cut_block(struct ff_cutter *cutter, struct ff_buf *buffer, size_t len,
                            size_t seam);

/* How many bytes at the end of `text` follow the last sure start of a record, or FF_NOT_FOUND. It
 * needs to know nothing of what precedes the text, so two threads can agree where to part. If
 * the last FF_NEAR_SEAM bytes have a seam, that is the one. */
enum { FF_NEAR_SEAM = 32 << 10 };
size_t ff_find_seam(const struct ff_cutter *cutter, struct ff_span text);

static inline size_t ff_whole_lines(struct ff_span text)
{
    return ff_span_last_index(text, '\n') + 1;
}

#endif
