/* Bounds-checked reads from a copy of a thread's stack. */
#ifndef FF_UNWIND_STACK_COPY_H
#define FF_UNWIND_STACK_COPY_H

#include "base/span.h"

/* The copy of a stack that started at `start`. */
struct ff_stack_copy {
    const char *bytes;
    uint64_t start, size;
    bool overrun; /* a read has gone past its end */
};

/* A read up to this far above a copy's start counts as a truncated stack, not a bad address. */
#define FF_LARGEST_STACK (UINT64_C(64) << 20)

/* Reads `size` bytes, at most 8. */
static inline bool ff_stack_read(struct ff_stack_copy *stack, uint64_t address, size_t size,
                                 uint64_t *value)
{
    uint64_t offset = address - stack->start;
    if (offset < stack->size && size <= stack->size - offset) {
        *value = 0;
        memcpy(value, stack->bytes + offset, size);
        return true;
    }
    stack->overrun |= offset < FF_LARGEST_STACK;
    return false;
}

#endif
