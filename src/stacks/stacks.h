/* Turns raw stacks, from perf.data or from any sampler, into a profile. A stack set follows the
 * threads and address spaces, unwinds, and names each address once.
 *
 * It is for one thread at a time. As with a profile, its functions do not fail one by one: running
 * out of memory sets the profile's `failure`. */
#ifndef FF_STACKS_STACKS_H
#define FF_STACKS_STACKS_H

#include "profile/profile.h"
#include "stacks/raw_stack.h"
#include "symbols/options.h"

struct ff_runtime;

struct ff_stacks_options {
    struct ff_symbol_options symbols;
    bool pid, tid, addrs, srcline, offsets; /* as the reader options of the same names */
    /* The processes are running on this machine now: JIT maps may grow, the kernel and vDSO are
     * this machine's, and a process is forgotten soon after it exits. */
    bool live;
    /* The runtimes to use, ending with NULL. The default is all of them. */
    const struct ff_runtime *const *runtimes;
    long threads; /* for work that can be shared out; 0 is all cores */
    /* If set, may rewrite a name from a JIT map: append the name to use to `name`, which is empty,
     * and return true. `kind` starts as FF_KIND_JIT. */
    bool (*rename_jit)(void *context, struct ff_span symbol, struct ff_buf *name,
                       enum ff_kind *kind);
    void *context;
};

struct ff_stacks;

/* The options are copied, but not the strings in them. NULL if memory ran out. */
struct ff_stacks *ff_stacks_new(struct ff_profile *profile,
                                const struct ff_stacks_options *options);
/* Accepts NULL. */
void ff_stacks_free(struct ff_stacks *stacks);

/* Sends later samples to another profile, which may be at the old one's address; the old one is
 * not touched again. Address spaces, symbols and unwind rules are kept. Events get their columns
 * again, in order; counts start from 0; nodes and columns that the caller holds become void. */
void ff_stacks_switch_profile(struct ff_stacks *stacks, struct ff_profile *profile);

/* Samples are logged at their time plus `offset`. The default is FF_CLOCK_RELATIVE and 0. */
void ff_stacks_set_clock(struct ff_stacks *stacks, enum ff_clock clock, int64_t offset);

/* Events: what is sampled. They are numbered from 0, in the order in which they are added. */

/* The event gets the column `name`, whose unit follows from the name; NULL gives it no column.
 * Without `timed`, its samples have no times. False if memory ran out. */
bool ff_stacks_add_event(struct ff_stacks *stacks, const char *name, bool timed);
/* FF_NONE if it has no name. */
ff_column_id ff_stacks_event_column(struct ff_stacks *stacks, uint32_t event);
/* `set` with the label that says which kind of core took a sample, if labels are wanted. */
ff_labels_id ff_stacks_label_core(struct ff_stacks *stacks, ff_labels_id set, struct ff_span core);
/* Adds to the profile's count of samples that were taken but never arrived. */
void ff_stacks_add_lost(struct ff_stacks *stacks, uint64_t count);

/* Processes and their threads */

struct ff_stacks_mapping {
    uint64_t start, end, offset;
    /* As /proc/PID/maps or an mmap record has it: a path, "[vdso]", "//anon" or nothing. */
    struct ff_span path;
    struct ff_span build_id; /* its bytes; may be left zeroed */
    uint64_t inode;          /* tells a replaced file from the earlier one; 0 if not known */
    uint64_t time;           /* when it was made, on CLOCK_MONOTONIC if live; or 0 */
    bool executable;
    bool other_clock; /* this time and those of samples are not on CLOCK_MONOTONIC */
};

/* It replaces whatever it overlaps. Repeating a mapping that is already there costs little. */
void ff_stacks_add_mapping(struct ff_stacks *stacks, int32_t pid,
                           const struct ff_stacks_mapping *mapping);
void ff_stacks_name_thread(struct ff_stacks *stacks, int32_t pid, int32_t tid, struct ff_span name);
/* A new process inherits its parent's mappings, and exec drops them. */
void ff_stacks_fork(struct ff_stacks *stacks, int32_t parent_pid, int32_t parent_tid, int32_t pid,
                    int32_t tid);
void ff_stacks_exec(struct ff_stacks *stacks, int32_t pid);
void ff_stacks_exit(struct ff_stacks *stacks, int32_t pid, int32_t tid);
/* Whether a mapping of the process holds the address; if not, it may be time to read them again. */
bool ff_stacks_is_mapped(struct ff_stacks *stacks, int32_t pid, uint64_t address);

/* In a live stack set, reads what the JIT maps have gained and frees what exited processes held.
 * Call it before each batch of records or stacks. */
void ff_stacks_refresh(struct ff_stacks *stacks);

/* Runtimes, in a live stack set */

enum ff_runtime_state {
    FF_RUNTIME_ABSENT,   /* the process has not mapped it, or not yet */
    FF_RUNTIME_STARTING, /* ask again later */
    FF_RUNTIME_ATTACHED,
    FF_RUNTIME_FAILED, /* its frames cannot be read, and the advice will say so */
};

/* Loads what the first samples would wait for, in any process that maps the same files as this one:
 * the symbols of its C library, its loader and its runtime. */
void ff_stacks_load_ahead(struct ff_stacks *stacks, int32_t pid);
/* Tries to attach first. `why` is set with FF_RUNTIME_FAILED. */
enum ff_runtime_state ff_stacks_runtime_state(struct ff_stacks *stacks, int32_t pid,
                                              const struct ff_runtime *runtime,
                                              struct ff_error *why);
/* How many nanoseconds the attached runtimes let a sample wait; INT64_MAX if they do not care. */
int64_t ff_stacks_max_delay(const struct ff_stacks *stacks);
/* The same for a recording that is always on, where a few unknown frames are worth fewer wake-ups.
 */
int64_t ff_stacks_thrifty_delay(const struct ff_stacks *stacks);
/* Whether the process's runtime can name a running thread's frames only if the thread is stopped.
 */
bool ff_stacks_needs_stops(struct ff_stacks *stacks, int32_t pid);
/* Lets such a runtime read a thread that stands still, and says whether it did. Locate that
 * thread's stack next. */
bool ff_stacks_capture(struct ff_stacks *stacks, int32_t pid, int32_t tid);

/* Samples, one at a time */

/* A stack and thread in the current profile. The caller may move `node` down with ff_child(). */
struct ff_stacks_place {
    ff_node_id node; /* under the thread's root frame */
    ff_labels_id labels;
    uint32_t depth;                  /* bytes of the stack, up to its last frame that was found */
    bool truncated, unnamed, broken; /* as in ff_stacks_counts */
    bool outgrew_copy; /* even if it is not truncated, since a runtime knew the outer frames */
    /* What the advice will blame. */
    uint8_t fault;
    struct ff_stacks_module *faulty_module, *unnamed_module;
};

/* Adds no weight and counts nothing. */
struct ff_stacks_place ff_stacks_locate(struct ff_stacks *stacks, const struct ff_raw_stack *stack);
/* Adds `count` samples that weigh `weight` together. The caller makes the column: ff_column(). */
void ff_stacks_add(struct ff_stacks *stacks, struct ff_stacks_place place, ff_column_id column,
                   uint64_t weight, uint32_t count, uint64_t time);

/* What went wrong */

/* In samples, since the profile was set. */
struct ff_stacks_counts {
    uint64_t samples;
    uint64_t truncated; /* rooted at [truncated] */
    uint64_t broken;    /* the walk went astray before the thread's first function */
    uint64_t unnamed;   /* no name for the leaf, a caller's whole module or a runtime's frame */
};

struct ff_stacks_counts ff_stacks_counts(const struct ff_stacks *stacks);

/* Warns where many stacks are truncated, broken or unnamed: how many, in which module, and what
 * fixes it. Each warning starts with `source` unless that is NULL. */
void ff_stacks_advise(struct ff_stacks *stacks, const char *source, const struct ff_diag *diag);

#endif
