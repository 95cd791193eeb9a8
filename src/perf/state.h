/* The inside of a session, for the files of this directory. */
#ifndef FF_PERF_STATE_H
#define FF_PERF_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "perf/recording.h"
#include "stacks/builder.h"
#include "stacks/walker.h"

struct ff_perf_event {
    struct perf_event_attr attr;
    struct ff_span name; /* empty if its samples are passed over */
    ff_column_id column; /* FF_NONE until it is needed */
};

/* A sample that waits for the user part of its call chain. */
struct ff_perf_waiting {
    struct ff_perf_record *record;
    int32_t tid;
};

/* While `running`, its thread owns the builder, the profile and `batch`, and the events stay as
 * they are. */
struct ff_perf_relay {
    bool enabled, growing, threaded, running;
    atomic_bool done;
    pthread_t thread;
    struct ff_perf_batch batch;
};

struct ff_perf_session {
    struct ff_perf_options options;
    struct ff_arena arena;
    FF_ARRAY(struct ff_perf_event) events;
    struct ff_map event_ids;
    struct ff_map counters; /* from a counter's id and thread to its place in `totals` */
    FF_ARRAY(uint64_t) totals;
    FF_ARRAY(struct ff_perf_waiting) waiting;
    FF_ARRAY(uint64_t) joined;

    enum ff_clock clock;
    int64_t clock_offset;
    bool untimed, sampled, failed;
    uint64_t lost_records, lost_samples, lost_reported, malformed;
    size_t exits_seen; /* by ff_perf_refresh() */

    struct ff_perf_modules modules;
    struct ff_perf_tasks tasks;
    struct ff_perf_walker walker;
    struct ff_perf_batch batch;
    struct ff_perf_relay relay;
    struct ff_perf_builder builder;
};

/* Remembers that memory ran out unless `ok`, and returns `ok`. */
bool ff_perf_allocated(struct ff_perf_session *session, bool ok);
/* Call it after adding items to the session's batch. */
void ff_perf_relay(struct ff_perf_session *session);
/* Waits for the other thread, after which the builder and the events may be touched. */
void ff_perf_relay_wait(struct ff_perf_session *session);
/* The same, and builds what is left. */
void ff_perf_relay_drain(struct ff_perf_session *session);
void ff_perf_report_losses(struct ff_perf_session *session);

/* FF_NONE if the record is of no known event. */
uint32_t ff_perf_event_of(const struct ff_perf_session *session,
                          const struct ff_perf_record *record);
void ff_perf_take_sample(struct ff_perf_session *session, const struct ff_perf_record *record);
void ff_perf_take_deferred(struct ff_perf_session *session, const struct ff_perf_record *record);
/* Adds the samples that still wait, without their user part. */
void ff_perf_stop_waiting(struct ff_perf_session *session);

#endif
