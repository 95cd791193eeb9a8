/* Tells JavaScript stacks apart, without naming their frames. */
#ifndef FF_RECORD_ASYNC_MODULE_FINGERPRINT_H
#define FF_RECORD_ASYNC_MODULE_FINGERPRINT_H

#include <stdint.h>

/* One thread's. Zeroed, it is ready. */
struct ff_fingerprints {
    const uintptr_t *top_frame; /* where V8 notes the frame from which it last called C++ */
    uintptr_t stack_end;
    unsigned calls_without_top;
};

/* A hash of the stack that called the addon; 0 if V8 will not say. */
uint64_t ff_fingerprint(struct ff_fingerprints *thread);

#endif
