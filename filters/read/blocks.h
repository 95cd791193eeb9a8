/* Reading text on all cores. Threads read blocks small enough to stay in their
 * cache. They add to one call tree, and keep the rest in profiles of their own, which are added up
 * at the end. */
#ifndef FF_READ_BLOCKS_H
#define FF_READ_BLOCKS_H

#include "filters/read/cutter.h"
#include "filters/read/reader.h"
#include "profile/path_queue.h"

#define FF_BLOCK_NO_MOMENT INT64_MAX

/* The arguments of ff_row() and ff_add_at(). A negative time stands for ff_add(). A time
 * of FF_BLOCK_NO_MOMENT is logged, but does not stretch the timeline. */
struct ff_block_sample {
    ff_ticket stack;
    ff_labels_id labels;
    ff_column_id column;
    uint32_t count;
    int64_t time;
    ff_value weight;
};

/* One thread's part of the work. */
struct ff_block_worker {
    struct ff_profile *profile; /* for all but nodes */
    struct ff_tree_lane lane;
    struct ff_path_queue stacks; /* its tickets hold until the end of the block */
    const struct ff_read_options *options;
    const void *shared; /* as passed to ff_read_blocks() */
    void *state;        /* the parser's own, zeroed at first */
    /* Whole records, ending in a newline, with the padding that cutter.h describes. */
    struct ff_span block;
    uint64_t offset;    /* of the block in the input */
    bool added_newline; /* it is the last, and the input does not end in one */

    struct ff_skips skips;
    FF_ARRAY(struct ff_block_sample) samples; /* of this block */
};

struct ff_block_parser {
    size_t state_size;
    ff_whole_records *whole_records; /* NULL if each line is a record */
    /* Returns the number of lines in the block. */
    size_t (*parse)(struct ff_block_worker *worker);
    void (*release)(struct ff_block_worker *worker);
};

/* Reads the rest of the source. Columns end up in the order in which the input first has them.
 * With `in_order`, one thread sees all blocks. */
bool ff_read_blocks(struct ff_read *read, const struct ff_block_parser *parser, const void *shared,
                    bool in_order);

/* The id that a frame of the worker's profile has in the one that is being read. It is the same for
 * all workers, and the one that `stacks` takes. */
static inline ff_frame_id ff_block_frame(struct ff_block_worker *worker, ff_frame_id own)
{
    return ff_tree_lane_frame(&worker->lane, own);
}

/* The profile that is being read, for its frames and their strings alone. Other workers that have a
 * new frame wait until ff_block_unlock_frames(), which notes any failure in the worker's profile.
 */
struct ff_profile *ff_block_lock_frames(struct ff_block_worker *worker);
void ff_block_unlock_frames(struct ff_block_worker *worker);

/* Adds a sample at the end of the block. */
void ff_block_add(struct ff_block_worker *worker, const struct ff_block_sample *sample);
/* Counts `line`, which lies in the block, as unreadable. */
void ff_block_skip(struct ff_block_worker *worker, struct ff_span line, const char *reason);

#endif
