/* Passes what perf event records say on to a stack set. A session is for one thread at a time, and
 * reports a lack of memory through the stack set. */
#ifndef FF_PERF_SESSION_H
#define FF_PERF_SESSION_H

#include "perf/records.h"
#include "stacks/stacks.h"

struct ff_perf_session;

/* `stacks` must outlive the session, and get all its events from it. NULL if memory ran out. */
struct ff_perf_session *ff_perf_session_new(struct ff_stacks *stacks);
/* Accepts NULL. */
void ff_perf_session_free(struct ff_perf_session *session);

/* Returns the event's number, counted from 0, or FF_NONE. Its samples weigh their period and go to
 * the column `name`, whose unit follows from the name. With NULL it gets no column and its samples
 * are passed over, which suits an event that only tracks mappings. */
uint32_t ff_perf_add_event(struct ff_perf_session *session, const struct perf_event_attr *attr,
                           const char *name);
/* Gives an event the name that perf has for it. Those that count one thing on several kinds of core
 * become one column, unless `wanted`, which is --event or NULL, names a kind. */
void ff_perf_name_event(struct ff_perf_session *session, uint32_t event, struct ff_span name,
                        const char *wanted);
/* With several events, records are told apart by PERF_SAMPLE_IDENTIFIER or PERF_SAMPLE_ID. */
void ff_perf_add_event_id(struct ff_perf_session *session, uint32_t event, uint64_t id);
/* The attributes that a record was written under, or NULL if it is of no known event. */
const struct perf_event_attr *ff_perf_attr_of(const struct ff_perf_session *session,
                                              const struct ff_perf_record *record);
/* Attributes that fit the samples of every event so far, if there are such and the samples have a
 * copy of the stack; otherwise NULL. */
const struct perf_event_attr *ff_perf_stack_layout(const struct ff_perf_session *session);
/* Says where the stacks are that ff_perf_copy_without_stack() left in a mapped file. */
void ff_perf_use_file(struct ff_perf_session *session, struct ff_span file);

/* Acts on a record: a sample, mmap, comm, fork, exit, ksymbol or loss. Others are ignored. Records
 * must come in order of time, which order.h arranges. */
void ff_perf_feed(struct ff_perf_session *session, const struct ff_perf_record *record);
/* The event that has this id, or FF_NONE. */
uint32_t ff_perf_event_with_id(const struct ff_perf_session *session, uint64_t id);
/* Adds the samples that still wait for their user part, without it. */
void ff_perf_stop_waiting(struct ff_perf_session *session);
/* Ends a recording: adds the samples that are still held, and calls ff_stacks_finish(). */
void ff_perf_finish(struct ff_perf_session *session);
/* How many records could not be read. */
uint64_t ff_perf_malformed(const struct ff_perf_session *session);

#endif
