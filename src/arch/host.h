/* The processor that this build samples. Every sampler passes on registers as perf does: one word
 * for each bit of FF_HOST_ARCH->perf_mask, lowest bit first. */
#ifndef FF_ARCH_HOST_H
#define FF_ARCH_HOST_H

#include <ucontext.h>

#include "arch/arch.h"

#if defined(__aarch64__) && defined(__AARCH64EL__) && defined(__LP64__)
#define FF_HOST_AARCH64 1
#define FF_HOST_ARCH (&ff_arch_aarch64)
enum { FF_HOST_REGISTERS = 33 };
#else
#define FF_HOST_ARCH (&ff_arch_x86_64)
enum { FF_HOST_REGISTERS = 17 };
#endif

/* Where this is 0, FF_HOST_ARCH is only the default for recordings, and nothing may be sampled. */
#if defined(FF_HOST_AARCH64) || (defined(__x86_64__) && defined(__LP64__))
#define FF_HOST_SUPPORTED 1
#else
#define FF_HOST_SUPPORTED 0
#endif

/* These exist only in a build for a supported processor. They are safe in a signal handler, and
 * return the stack pointer. */
struct user_regs_struct;
uint64_t ff_host_registers_from_ptrace(uint64_t values[FF_HOST_REGISTERS],
                                       const struct user_regs_struct *from);
uint64_t ff_host_registers_from_ucontext(uint64_t values[FF_HOST_REGISTERS],
                                         const ucontext_t *from);

/* Copies part of a live stack. A sanitizer's memcpy() would object to other functions' frames. */
__attribute__((no_sanitize("address", "thread"))) static inline void
ff_host_copy_stack(void *to, uintptr_t from, size_t size)
{
#ifdef __x86_64__
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    size_t at = 0;
    for (; at + sizeof(word) <= size; at += sizeof(word))
        *(word *)((char *)to + at) = *(const volatile word *)(from + at);
    for (; at < size; at++)
        ((char *)to)[at] = *(const volatile char *)(from + at);
#endif
}

#endif
