/* What differs between processors in V8's frames. To add one, write its file and list it in node.c.
 *
 * On all of them a whole frame has a frame record, and the slots that layout.h gives. */
#ifndef FF_RUNTIME_NODE_PROCESSOR_H
#define FF_RUNTIME_NODE_PROCESSOR_H

#include "unwind/unwind.h"

enum { FF_V8_BYTES_BEFORE = 32, FF_V8_BYTES_AFTER = 48 };

/* The instructions around the place where a thread was interrupted. */
struct ff_v8_instructions {
    struct ff_span before, after; /* adjacent, and within one piece of code */
    bool near_start;              /* `before` begins with the code's first instruction */
    bool is_baseline;
};

struct ff_v8_processor {
    unsigned machine;
    unsigned closure_register; /* DWARF's number; it holds the closure on entry to a function */
    int32_t regexp_slot;       /* from FP, in a compiled regular expression: its last argument */
    /* If the function has not built its frame yet or has removed it, so that FP is the caller's,
     * sets the return address and the caller's SP. */
    bool (*find_frameless_return)(const struct ff_v8_instructions *code,
                                  const struct ff_owned_frame *frame, uint64_t *pc, uint64_t *sp);
};

extern const struct ff_v8_processor ff_v8_x86_64, ff_v8_aarch64;

#endif
