/* Reading text on all cores. Threads read blocks small enough to stay in their
 * cache. They add to one call tree, and keep the rest in profiles of their own, which are added up
 * at the end. */
#ifndef FF_READ_BLOCKS_H
#define FF_READ_BLOCKS_H

#include "filters/read/cutter.h"
#include "filters/read/reader.h"
#include "profile/shared_tree.h"

enum { FF_BLOCK_WAITING = 4 };

/* The arguments of ff_row() and ff_add_at(). A negative time stands for ff_add(). */
struct ff_block_sample {
    ff_node_id node;
    ff_labels_id labels;
    ff_column_id column;
    uint32_t count;
    int64_t time;
    ff_value weight;
};

/* One thread's part of the work. */
struct ff_block_worker {
    struct ff_profile *profile; /* for all but nodes, which come from ff_block_child() */
    struct ff_tree_lane *lane;  /* NULL if one thread reads all */
    const struct ff_read_options *options;
    const void *shared; /* as passed to ff_read_blocks() */
    void *state;        /* the parser's own, zeroed at first */
    /* Whole records, ending in a newline, with the padding that cutter.h describes. */
    struct ff_span block;
    uint64_t offset; /* of the block in the input */

    struct ff_skips skips;
    struct ff_block_sample waiting[FF_BLOCK_WAITING];
    size_t samples; /* given to ff_block_add() in this block */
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

static inline ff_node_id ff_block_child(struct ff_block_worker *worker, ff_node_id parent,
                                        ff_frame_id frame)
{
    return worker->lane ? ff_tree_lane_child(worker->lane, parent, frame)
                        : ff_child(worker->profile, parent, frame);
}

/* Adds a sample by the end of the block. It waits for a few more, while its row is fetched. */
void ff_block_add(struct ff_block_worker *worker, const struct ff_block_sample *sample);
/* Counts `line`, which lies in the block, as unreadable. */
void ff_block_skip(struct ff_block_worker *worker, struct ff_span line, const char *reason);

#endif
