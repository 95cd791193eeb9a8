/* Recovers a frame pointer that is not known. Of a blocked thread the kernel tells only SP and PC,
 * and the functions nearest the system call often leave FP in its register. */
#ifndef FF_UNWIND_GUESS_H
#define FF_UNWIND_GUESS_H

#include "unwind/unwind.h"

/* The address of the frame record of the function at `address` in `code`, whose stack pointer is
 * `sp`; 0 if none is found. */
uint64_t ff_guess_frame_pointer(const struct ff_unwind_input *input, const struct ff_code *code,
                                uint64_t address, uint64_t sp);

#endif
