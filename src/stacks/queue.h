/* Recorded samples that wait to be walked, while other threads unwind them. Each waits with a copy
 * of its thread and address space, so it comes out as if it had been walked at once. Before
 * anything else that the walker reads is changed, the queue must be drained. */
#ifndef FF_STACKS_QUEUE_H
#define FF_STACKS_QUEUE_H

#include "stacks/recording.h"

struct ff_stacks_queue;

/* Its samples go on to ff_stacks_walk_sample(), on the caller's thread. NULL if memory ran out. */
struct ff_stacks_queue *ff_stacks_queue_new(struct ff_stacks *stacks);
/* Accepts NULL. */
void ff_stacks_queue_free(struct ff_stacks_queue *queue);

/* These stand for ff_stacks_walker_pass_time() and ff_stacks_walk_sample(). False if memory ran
 * out. */
bool ff_stacks_queue_time(struct ff_stacks_queue *queue, uint64_t time);
bool ff_stacks_queue_add(struct ff_stacks_queue *queue, const struct ff_stacks_sample *sample,
                         uint32_t event, uint64_t weight);

const void *ff_stacks_queue_lowest_lent(const struct ff_stacks_queue *queue);
void ff_stacks_queue_drain(struct ff_stacks_queue *queue);

#endif
