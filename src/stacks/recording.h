/* What the reader of a recording needs from a stack set, beyond stacks.h. */
#ifndef FF_STACKS_RECORDING_H
#define FF_STACKS_RECORDING_H

#include <time.h>

#include "stacks/stacks.h"
#include "symbols/symbols.h"

/* From now on samples are named and added in batches, on another thread where there is one. The
 * profile must be left alone until ff_stacks_finish(). With `growing`, the program may still be
 * writing its JIT maps, so names are put off for as long as memory allows. */
void ff_stacks_use_batches(struct ff_stacks *stacks, bool growing);
/* Whether memory has run out or the profile has failed, as far as is known yet. */
bool ff_stacks_failed(const struct ff_stacks *stacks);
/* Adds every sample that is still held, and makes the first event that has any the primary one. */
void ff_stacks_finish(struct ff_stacks *stacks);

/* Remembers that memory ran out unless `ok`, and returns `ok`. */
bool ff_stacks_allocated(struct ff_stacks *stacks, bool ok);

/* What a recorded sample holds beyond its raw stack. */
struct ff_stacks_hints {
    struct ff_span calls; /* branch entries that the processor kept as a call stack */
    size_t chain_limit;   /* the depth at which the kernel cuts a chain, or 0 */
    bool from_bpf;        /* the limit is that of perf's BPF program, not the kernel's */
    bool chainless;       /* the chain is only the sampled address */
    /* If not 0, the stack's bytes stay where they are until ff_stacks_catch_up(), and keep this
     * much memory in use. */
    size_t lent;
    const struct ff_stacks_unwound *unwound; /* set if a scout has unwound the stack */
};

struct ff_stacks_sample {
    const struct ff_raw_stack *stack;
    struct ff_stacks_hints hints;
    uint64_t time;
    bool in_user_code;
    struct ff_stacks_thread *thread; /* set by ff_stacks_begin_sample() */
};

/* Call it for each sample, in order of time. False if memory ran out. */
bool ff_stacks_begin_sample(struct ff_stacks *stacks, struct ff_stacks_sample *sample);
/* Adds the sample that was just begun under an event. It may be added under several. */
void ff_stacks_add_sample(struct ff_stacks *stacks, const struct ff_stacks_sample *sample,
                          uint32_t event, uint64_t weight);

/* The lowest address among the lent stacks that are still needed, or NULL. */
const void *ff_stacks_lowest_lent(const struct ff_stacks *stacks);
/* Walks the samples that wait, after which no lent stack is needed. */
void ff_stacks_catch_up(struct ff_stacks *stacks);

/* Like ff_stacks_fork(), for a task that ran before the recording: it inherits no mappings. */
void ff_stacks_add_running(struct ff_stacks *stacks, int32_t parent_pid, int32_t parent_tid,
                           int32_t pid, int32_t tid);
/* Like ff_stacks_exec(), but the old mappings stay until the first sample in user code, because the
 * kernel's samples during exec still have the old program's stack. */
void ff_stacks_begin_exec(struct ff_stacks *stacks, int32_t pid, int32_t tid);
/* Says where the kernel, or one of its modules, was loaded. */
void ff_stacks_place_kernel(struct ff_stacks *stacks, const struct ff_stacks_mapping *mapping);
/* Says how far this machine's kernel and vDSO may stand for the recorded ones, where those have no
 * build id. The default is FF_KERNEL_RUNNING. */
void ff_stacks_doubt_kernel(struct ff_stacks *stacks, enum ff_kernel_evidence evidence);
/* Says which processor the registers are of, or NULL for one that is not supported. The default is
 * this machine's. */
struct ff_arch;
void ff_stacks_set_arch(struct ff_stacks *stacks, const struct ff_arch *arch);
/* Names a function that the kernel generated, such as a BPF program. */
void ff_stacks_add_ksymbol(struct ff_stacks *stacks, struct ff_span name, uint64_t start,
                           uint64_t end);

/* A pipe gives an event's name after its attributes. It has no effect after the first sample.
 * `core` is the kind of core that it counts on, or empty. */
void ff_stacks_rename_event(struct ff_stacks *stacks, uint32_t event, struct ff_span name,
                            struct ff_span core);
/* The file at `path`, or "[kernel.kallsyms]", had this build id. */
void ff_stacks_expect_build_id(struct ff_stacks *stacks, struct ff_span path,
                               struct ff_span build_id);
/* Warns of binaries that have no build id to vouch for them and were written after `recorded`, the
 * time at which the recording ended, and of those that were replaced during it. */
void ff_stacks_doubt_newer_files(const struct ff_stacks *stacks, struct timespec recorded,
                                 const char *source, const struct ff_diag *diag);
/* The kernel paused an event for taking samples too fast. */
void ff_stacks_add_throttle(struct ff_stacks *stacks);

#endif
