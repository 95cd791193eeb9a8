/* The inside of a session, for the files of this directory. */
#ifndef FF_PERF_STATE_H
#define FF_PERF_STATE_H

#include "base/hash.h"
#include "perf/session.h"
#include "stacks/recording.h"

struct ff_perf_session_event {
    struct perf_event_attr attr;
    bool named;   /* otherwise its samples are skipped */
    bool off_cpu; /* it is that of `perf record --off-cpu` */
};

/* A sample that waits for the user part of its call chain. */
struct ff_perf_waiting {
    struct ff_perf_record *record;
    int32_t tid;
};

struct ff_perf_session {
    struct ff_stacks *stacks;
    FF_ARRAY(struct ff_perf_session_event) events;
    struct ff_span file; /* see ff_perf_use_file() */
    struct ff_map event_ids;
    struct ff_map counters; /* from a counter's id and thread to its place in `totals` */
    FF_ARRAY(uint64_t) totals;
    FF_ARRAY(struct ff_perf_waiting) waiting;
    FF_ARRAY(uint64_t) joined;
    uint64_t latest_time; /* of a sample */
    uint64_t lost_records, lost_samples, lost_reported, malformed;
};

/* FF_NONE if the record is of no known event. */
uint32_t ff_perf_event_of(const struct ff_perf_session *session,
                          const struct ff_perf_record *record);
void ff_perf_take_sample(struct ff_perf_session *session, const struct ff_perf_record *record);
void ff_perf_take_deferred(struct ff_perf_session *session, const struct ff_perf_record *record);

#endif
