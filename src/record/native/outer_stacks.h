/* Completes stacks that are deeper than the kernel's copy, from the thread's live stack.
 *
 * The thread has run on since the sample, but outer frames outlive inner ones. They are used only
 * on evidence that they have stood still: see ff_outer_stacks_join(). */
#ifndef FF_RECORD_NATIVE_OUTER_STACKS_H
#define FF_RECORD_NATIVE_OUTER_STACKS_H

#include "record/native/native.h"

/* Set `native`, and zero the rest. */
struct ff_outer_stacks {
    struct ff_native *native;
    int64_t taken; /* when the current batch of samples was taken from the kernel */
    FF_ARRAY(struct ff_stack_mark) marks;
    FF_ARRAY(struct ff_outer_stack) threads; /* those whose stacks were cut of late */
    struct ff_buf spare, joined;
};

/* For each batch, as soon as it is taken: begin, mark every sample, and then read. */
void ff_outer_stacks_begin(struct ff_outer_stacks *outer);
void ff_outer_stacks_mark(struct ff_outer_stacks *outer, const struct ff_raw_stack *stack);
void ff_outer_stacks_read(struct ff_outer_stacks *outer);

/* Lengthens the copy in `stack`, until the next call. False, and `stack` is unchanged, unless
 * - no later sample, nor the thread as it waits now, has left the frames where the copy ends,
 * - the return addresses at the end of the copy are still in the live stack, and
 * - those beyond it are as at the read before, and have not been going back and forth. */
bool ff_outer_stacks_join(struct ff_outer_stacks *outer, struct ff_task *task,
                          struct ff_raw_stack *stack);
void ff_outer_stacks_free(struct ff_outer_stacks *outer);

#endif
