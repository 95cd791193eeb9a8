/* The processor that this build samples. Every sampler passes on registers as perf does: one word
 * for each bit of FF_HOST_ARCH->perf_mask, lowest bit first. */
#ifndef FF_ARCH_HOST_H
#define FF_ARCH_HOST_H

#include <ucontext.h>

#include "arch/arch.h"

#define FF_HOST_ARCH (&ff_arch_x86_64)
enum { FF_HOST_REGISTERS = 17 };

/* These exist only in a build for a supported processor. They are safe in a signal handler, and
 * return the stack pointer. */
struct user_regs_struct;
uint64_t ff_host_registers_from_ptrace(uint64_t values[FF_HOST_REGISTERS],
                                       const struct user_regs_struct *from);
uint64_t ff_host_registers_from_ucontext(uint64_t values[FF_HOST_REGISTERS],
                                         const ucontext_t *from);

#endif
