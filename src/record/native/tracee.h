/* What differs between processors in reading a thread that ptrace has stopped. */
#ifndef FF_RECORD_NATIVE_TRACEE_H
#define FF_RECORD_NATIVE_TRACEE_H

#include <sys/types.h>

#include "arch/host.h"
#include "stacks/raw_stack.h"

/* Fills in `registers`, `in_call`, and the stack's `pc`, `sp` and `narrow`. On x86-64, a system
 * call that the stop has made fail is set to start again. */
bool ff_tracee_read(pid_t tid, uint64_t registers[FF_HOST_REGISTERS], struct ff_raw_stack *stack,
                    bool *in_call);

#endif
