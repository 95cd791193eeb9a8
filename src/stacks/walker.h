/* Turns a thread's call chain, or its registers and stack, into a list of sites. */
#ifndef FF_STACKS_WALKER_H
#define FF_STACKS_WALKER_H

#include "stacks/batch.h"
#include "stacks/languages.h"
#include "stacks/recording.h"
#include "unwind/unwind.h"

enum { FF_MAX_UNWOUND = 1 << 14 };

/* Addresses, outermost first, each with a tag that says what kind of address it is. */
struct ff_stacks_trace {
    FF_ARRAY(uint64_t) addresses;
    FF_ARRAY(uint8_t) tags;
};

/* A user stack as ff_unwind() gave it. */
struct ff_stacks_unwound {
    struct ff_unwind_result result;
    const uint64_t *addresses;
};

/* Unwinds recorded stacks ahead of the walker, on any thread. */
struct ff_stacks_scout {
    struct ff_unwinder *unwinder;
    const struct ff_arch *arch;
    const struct ff_runtime *const *runtimes;
    const struct ff_map *generators; /* a copy of the walker's */
    struct ff_map unnamed;           /* the addresses in JIT code that were found to have no name */
};

struct ff_stacks_walker {
    struct ff_stacks_modules *modules;
    struct ff_stacks_tasks *tasks;
    struct ff_stacks_runtimes runtimes;
    const struct ff_arch *arch; /* that of the samples' registers; NULL if it is not supported */
    bool addrs;                 /* addresses outside every mapping are kept apart */
    bool offsets;               /* and so are those within a JIT function */
    ff_stacks_space ksymbols;
    FF_ARRAY(struct ff_stacks_module *) jits; /* those that are in use and may grow */

    struct ff_unwinder *unwinder;
    uint64_t *unwound;
    uint64_t depth;    /* of the last stack, in bytes; 0 if it was not unwound */
    bool outgrew_copy; /* the last stack went on beyond its copy */
    bool *described;   /* with a runtime: which of `unwound` are places in its descriptions */
    struct ff_map generators; /* from a mapping of JIT code to its row in the table of runtimes */
    struct ff_runtime_frame *yielded;
    struct ff_stacks_trace trace;
    struct ff_map sites;
    struct ff_stacks_cached_site *cached; /* recent addresses and their sites */
    uint64_t kernel_stamp;
    /* In a recording, a JIT map may list an address several times. The order of the samples then
     * decides which line applies: see ff_jit_place(). */
    bool replays_jit;
    uint32_t jit_epoch; /* rises whenever a JIT address may have come to mean other code */
    uint64_t jit_time;
    uint64_t time;                     /* of the recorded sample */
    uint64_t walks[FF_LANGUAGE_COUNT]; /* by the language of the process */
    uint64_t cuts;                     /* after each, a lane's next stack is sent whole */
    struct ff_stacks_lane {
        uint64_t thread_stamp, space_stamp, kernel_stamp, cuts;
        uint32_t jit_epoch;
        struct ff_stacks_trace trace;
        FF_ARRAY(uint32_t) sites; /* of the trace */
    } lanes[FF_STACKS_LANES];
};

/* These are false if memory ran out. The walker must be zeroed before its first use. */
bool ff_stacks_walker_init(struct ff_stacks_walker *walker, struct ff_stacks_modules *modules,
                           bool addrs);
/* Appends an item, of which the caller then fills in the event, weight and time. */
bool ff_stacks_walk(struct ff_stacks_walker *walker, struct ff_stacks_thread *thread,
                    const struct ff_raw_stack *stack, const struct ff_stacks_hints *hints,
                    struct ff_stacks_batch *batch);
/* The part of a walk that fills in `unwound` and, if a runtime is attached, `described`. */
bool ff_stacks_unwind(struct ff_stacks_walker *walker, struct ff_stacks_thread *thread,
                      const struct ff_raw_stack *stack, const struct ff_unwind_input *input,
                      struct ff_unwind_result *result);
/* The same by a scout, with room for FF_MAX_UNWOUND addresses. False if only the walker can do it.
 * The result holds for as long as the walker's `generators` are those of the scout. */
bool ff_stacks_scout_unwind(struct ff_stacks_scout *scout, const struct ff_stacks_process *process,
                            const struct ff_raw_stack *stack, uint64_t *addresses,
                            struct ff_unwind_result *result);
/* Unwinds a frame that has `size` bytes between SP and its return address. */
enum ff_step ff_stacks_step_over(const struct ff_owned_frame *frame, const struct ff_arch *arch,
                                 uint32_t size);
/* The leaf's caller, if a chain of frame records from `leaf` to `next` has skipped it; or 0. */
uint64_t ff_stacks_skipped_caller(struct ff_stacks_walker *walker,
                                  const struct ff_stacks_thread *thread,
                                  const struct ff_unwind_input *input, uint64_t leaf,
                                  uint64_t next);
/* Adds a kernel module or a BPF program. A NULL module means that memory ran out. */
bool ff_stacks_walker_add_kernel_code(struct ff_stacks_walker *walker,
                                      struct ff_stacks_region region);
/* Watches a JIT map for new lines, from when it is first used until its process is forgotten.
 * A live one is open before it is used, and so is watched from the start. */
bool ff_stacks_walker_watch(struct ff_stacks_walker *walker, struct ff_stacks_module *jit);
/* Call it with each sample's time, before its walk. */
void ff_stacks_walker_pass_time(struct ff_stacks_walker *walker, uint64_t time);
/* Forgets the sites and lanes, to start with a new builder. */
void ff_stacks_walker_restart(struct ff_stacks_walker *walker);
void ff_stacks_walker_free(struct ff_stacks_walker *walker);

#endif
