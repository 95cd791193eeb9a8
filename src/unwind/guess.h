/* Recovers a frame pointer that is not known. Of a blocked thread the kernel tells only SP and PC,
 * and the functions nearest the system call often leave FP in its register. */
#ifndef FF_UNWIND_GUESS_H
#define FF_UNWIND_GUESS_H

#include "unwind/unwind.h"

/* The address of the frame record of the function at `address` in `code`, whose stack pointer is
 * `sp`; 0 if none is found. */
uint64_t ff_guess_frame_pointer(const struct ff_unwind_input *input, const struct ff_code *code,
                                uint64_t address, uint64_t sp);

/* Whether `address`, which may be signed, follows a call or ends a signal handler. Any address in
 * generated code passes, since that cannot be read. */
bool ff_is_return_address(const struct ff_unwind_input *input, uint64_t address);
/* Where the call before the return address leads, or 0 if it is not a direct one. Only where
 * instructions have one size. */
uint64_t ff_call_target(const struct ff_unwind_input *input, uint64_t address);

#endif
