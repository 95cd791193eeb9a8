/* A thread's stack as a sampler took it. Chains and registers use the kernel's conventions for perf
 * events, whichever sampler they come from. */
#ifndef FF_STACKS_RAW_STACK_H
#define FF_STACKS_RAW_STACK_H

#include <linux/perf_event.h>

#include "base/span.h"

typedef uint64_t ff_unaligned_u64 __attribute__((aligned(1), may_alias));

/* Since Linux 6.19 a chain may end in this marker and a cookie, in place of its user part. */
#define FF_CHAIN_DEFERRED ((uint64_t)-640)

/* Where a thread was. Only `pid` and `tid` are required; nothing here is kept or copied. */
struct ff_raw_stack {
    int32_t pid, tid;
    int64_t time; /* when it was taken, on CLOCK_MONOTONIC, if that was a while ago */
    /* Addresses, leaf first, in user space until a PERF_CONTEXT_ marker says otherwise. All but the
     * first after a marker are return addresses. */
    const ff_unaligned_u64 *chain;
    size_t depth;
    bool from_return; /* the chain's first address is a return address too */
    bool chain_cut;   /* the chain stopped for lack of room */

    /* User registers to unwind from: one word for each bit of the mask, numbered as in
     * <asm/perf_regs.h>. Without them, `pc` and `sp` are used if they are not 0. */
    const ff_unaligned_u64 *registers;
    uint64_t register_mask;
    uint64_t pc, sp;
    bool narrow; /* the process has 32-bit registers, and is not unwound */
    /* The stack from its pointer upwards. What it unwinds to follows the chain's kernel part, and
     * replaces its user part unless that gets further. */
    const void *bytes;
    size_t size;
    bool captured; /* ff_stacks_capture() was true while the thread stood here */

    const char *leaf; /* the name of a synthetic frame to put on top, or NULL */
};

#endif
