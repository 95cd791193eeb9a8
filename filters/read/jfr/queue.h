/* JFR samples on their way into the profile. Finding a sample's row and adding to it each
 * miss the cache; taking each step for many samples at once lets those misses overlap. */
#ifndef FF_READ_JFR_QUEUE_H
#define FF_READ_JFR_QUEUE_H

#include "filters/read/jfr/stacks.h"

/* `count` samples that each weigh `weight`, spread over `span`. A count of 0 is not known. */
struct ff_jfr_sample {
    uint64_t stack;   /* its key */
    ff_frame_id leaf; /* a frame to add to the stack, or 0 */
    ff_labels_id labels;
    ff_column_id column;
    uint32_t count;
    ff_value weight;
    int64_t time, span;
};

enum { FF_JFR_QUEUE_LENGTH = 64 };

struct ff_jfr_queue {
    struct ff_jfr_stacks *stacks;
    struct ff_map rows;
    size_t count;
    struct ff_jfr_sample samples[FF_JFR_QUEUE_LENGTH];
};

void ff_jfr_flush(struct ff_jfr_queue *queue);
/* Call it before the JFR chunk goes away. */
void ff_jfr_queue_close(struct ff_jfr_queue *queue);

static inline void ff_jfr_enqueue(struct ff_jfr_queue *queue, const struct ff_jfr_sample *sample,
                                  ff_column_id column, ff_value weight)
{
    /* Copying the struct whole would stall on the narrow stores that have just filled it. */
    queue->samples[queue->count++] =
        (struct ff_jfr_sample){sample->stack, sample->leaf, sample->labels, column,
                               sample->count, weight,       sample->time,   sample->span};
    if (queue->count == FF_JFR_QUEUE_LENGTH)
        ff_jfr_flush(queue);
}

#endif
