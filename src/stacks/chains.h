/* When a call chain counts as whole, and what to say of those that are not. Raw stacks and the
 * text of perf script are judged by the same rules and in the same words. */
#ifndef FF_STACKS_CHAINS_H
#define FF_STACKS_CHAINS_H

#include "base/buf.h"

/* Junk above a thread's first function is at most a few words deep. */
enum { FF_OUTER_STEPS = 4 };
/* What the kernel stops at unless kernel.perf_event_max_stack was raised. */
enum { FF_DEFAULT_CHAIN_LIMIT = 127 };

#define FF_NO_POINTER_SYMPTOM "are broken for lack of frame pointers"
#define FF_NO_POINTER_CURE                                                                         \
    "build with -fno-omit-frame-pointer, or record with `perf record --call-graph dwarf`"
#define FF_JIT_POINTER_CURE "have the JIT keep frame pointers"
#define FF_JAVA_POINTER_CURE FF_JIT_POINTER_CURE ", as Java does with -XX:+PreserveFramePointer"
#define FF_SHORT_COPY_SYMPTOM "are deeper than the copy of the stack"
#define FF_SHORT_COPY_CURE                                                                         \
    "`perf record --call-graph dwarf,65528` copies the most that it can; for more, build with "    \
    "-fno-omit-frame-pointer and record with -g"
#define FF_AT_LIMIT_SYMPTOM "were cut at the kernel's limit on depth"
#define FF_AT_LIMIT_CURE                                                                           \
    "raise the sysctl kernel.perf_event_max_stack to see their outermost callers"

/* Whether threads start with a function of this name. */
bool ff_is_thread_entry(struct ff_span name);
bool ff_is_c_library(struct ff_span path);

/* Whether a fault of `count` stacks among `all` is worth a warning. */
bool ff_fault_is_notable(uint64_t count, uint64_t all);
/* Appends "SOURCE: 12 of 20 stacks (60%) ". `source` may be NULL. */
void ff_add_share_of_stacks(struct ff_buf *text, const char *source, uint64_t count, uint64_t all);
/* Appends ", most in MODULE", for a module that has `count` of the `total` faults. */
void ff_add_faulty_module(struct ff_buf *text, const char *module, uint64_t count, uint64_t total);

#endif
