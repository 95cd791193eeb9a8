/* Turns perf event records, or stacks taken in any other way, into a profile. It follows the
 * threads and address spaces, unwinds, and names each address once.
 *
 * A session is for one thread at a time. As with a profile, its functions do not fail one by one:
 * running out of memory sets the profile's `failure`. */
#ifndef FF_PERF_SESSION_H
#define FF_PERF_SESSION_H

#include "perf/records.h"
#include "profile/profile.h"
#include "symbols/options.h"

struct ff_perf_options {
    struct ff_symbol_options symbols;
    bool pid, tid, addrs, srcline; /* as the reader options of the same names */
    /* The processes are running on this machine now: JIT maps may grow, the kernel and vDSO are
     * this machine's, and a process is forgotten soon after it exits. */
    bool live;
    long threads; /* for work that can be shared out; 0 is all cores */
    /* If set, may rewrite a name from a JIT map: append the name to use to `name`, which is empty,
     * and return true. `kind` starts as FF_KIND_JIT. */
    bool (*rename_jit)(void *context, struct ff_span symbol, struct ff_buf *name,
                       enum ff_kind *kind);
    void *context;
};

struct ff_perf_session;

/* The options are copied, but not the strings in them. NULL if memory ran out. */
struct ff_perf_session *ff_perf_session_new(struct ff_profile *profile,
                                            const struct ff_perf_options *options);
/* Accepts NULL. */
void ff_perf_session_free(struct ff_perf_session *session);

/* Sends later samples to another profile, which may be at the old one's address; the old one is
 * not touched again. Address spaces, symbols and unwind rules are kept. Events get their columns
 * again, in order; counts start from 0; nodes and columns that the caller holds become void. */
void ff_perf_switch_profile(struct ff_perf_session *session, struct ff_profile *profile);

/* Samples are logged at their time plus `offset`. The default is FF_CLOCK_RELATIVE and 0. */
void ff_perf_set_clock(struct ff_perf_session *session, enum ff_clock clock, int64_t offset);

/* Events and their records */

/* Returns the event's number, counted from 0, or FF_NONE. Its samples weigh their period and go to
 * the column `name`, whose unit follows from the name. With NULL it gets no column and its samples
 * are passed over, which suits an event that only tracks mappings. */
uint32_t ff_perf_add_event(struct ff_perf_session *session, const struct perf_event_attr *attr,
                           const char *name);
/* With several events, records are told apart by PERF_SAMPLE_IDENTIFIER or PERF_SAMPLE_ID. */
void ff_perf_add_event_id(struct ff_perf_session *session, uint32_t event, uint64_t id);
/* FF_NONE if it has no name. */
ff_column_id ff_perf_event_column(struct ff_perf_session *session, uint32_t event);
/* The attributes that a record was written under, or NULL if it is of no known event. */
const struct perf_event_attr *ff_perf_attr_of(const struct ff_perf_session *session,
                                              const struct ff_perf_record *record);

/* Acts on a record: a sample, mmap, comm, fork, exit, ksymbol or loss. Others are ignored. Records
 * must come in order of time, which order.h arranges. */
void ff_perf_feed(struct ff_perf_session *session, const struct ff_perf_record *record);

/* Processes that ran before their records began */

struct ff_perf_mapping {
    uint64_t start, end, offset;
    /* As /proc/PID/maps or an mmap record has it: a path, "[vdso]", "//anon" or nothing. */
    struct ff_span path;
    struct ff_span build_id; /* its bytes; may be left zeroed */
    uint64_t inode;          /* tells a replaced file from the earlier one; 0 if not known */
    bool executable;
};

/* It replaces whatever it overlaps. Repeating a mapping that is already there costs little. */
void ff_perf_add_mapping(struct ff_perf_session *session, int32_t pid,
                         const struct ff_perf_mapping *mapping);
void ff_perf_name_thread(struct ff_perf_session *session, int32_t pid, int32_t tid,
                         struct ff_span name);
/* The process finds its files under `root`, and its JIT map there under `inner_pid`. Call it before
 * adding mappings; children inherit the root. A live session assumes /proc/PID/root and the id that
 * the process has there. */
void ff_perf_set_root(struct ff_perf_session *session, int32_t pid, const char *root,
                      int32_t inner_pid);
/* What fork, exec and exit records do, for callers that have none. */
void ff_perf_fork(struct ff_perf_session *session, int32_t parent_pid, int32_t parent_tid,
                  int32_t pid, int32_t tid);
void ff_perf_exec(struct ff_perf_session *session, int32_t pid);
void ff_perf_exit(struct ff_perf_session *session, int32_t pid, int32_t tid);
/* Whether a mapping of the process holds the address; if not, it may be time to read them again. */
bool ff_perf_is_mapped(struct ff_perf_session *session, int32_t pid, uint64_t address);

/* In a live session, reads what the JIT maps have gained and frees what exited processes held.
 * Call it before each batch of records or stacks. */
void ff_perf_refresh(struct ff_perf_session *session);

/* Stacks from elsewhere */

/* A stack and thread in the current profile. The caller may move `node` down with ff_child(). */
struct ff_perf_place {
    ff_node_id node; /* under the thread's root frame */
    ff_labels_id labels;
    bool truncated, unnamed, broken; /* as in ff_perf_counts */
    /* What the advice will blame. */
    uint8_t fault;
    struct ff_perf_module *faulty_module, *unnamed_module;
};

/* Adds no weight and counts nothing. */
struct ff_perf_place ff_perf_locate(struct ff_perf_session *session,
                                    const struct ff_perf_stack *stack);
/* Adds `count` samples that weigh `weight` together. The caller makes the column: ff_column(). */
void ff_perf_add(struct ff_perf_session *session, struct ff_perf_place place, ff_column_id column,
                 uint64_t weight, uint32_t count, uint64_t time);

/* What went wrong */

/* In samples, since the profile was set. `lost` is added to the profile's own too. */
struct ff_perf_counts {
    uint64_t samples;
    uint64_t truncated; /* rooted at [truncated] */
    uint64_t broken;    /* the walk went astray before the thread's first function */
    uint64_t unnamed;   /* the leaf has no name, or a caller's module has none at all */
    uint64_t lost;
    uint64_t malformed; /* records that could not be read */
};

struct ff_perf_counts ff_perf_counts(const struct ff_perf_session *session);

/* Warns where many stacks are truncated, broken or unnamed: how many, in which module, and what
 * fixes it. Each warning starts with `source` unless that is NULL. */
void ff_perf_advise(struct ff_perf_session *session, const char *source,
                    const struct ff_diag *diag);

#endif
