/* Puts the records of several CPUs' buffers in order of time. */
#ifndef FF_PERF_ORDER_H
#define FF_PERF_ORDER_H

#include "base/array.h"
#include "perf/session.h"

struct ff_perf_queued {
    uint64_t time;
    const struct ff_perf_record *record;
    bool owned;
};

/* A zeroed queue is empty. Records of equal time keep their order. */
struct ff_perf_order {
    FF_ARRAY(struct ff_perf_queued) queue, spare;
    size_t copied; /* bytes held in copies */
    uint64_t newest, round_limit;
};

/* Without `copy`, the record must stay where it is until it has been fed. A record with no time
 * takes the time of the one before it. False if memory ran out. */
bool ff_perf_order_add(struct ff_perf_order *order, const struct ff_perf_session *session,
                       const struct ff_perf_record *record, bool copy);

/* Passes on, oldest first, the records up to and including `time`; UINT64_MAX empties the queue. */
void ff_perf_order_flush(struct ff_perf_order *order, uint64_t time,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context);
/* Call it when every buffer has been read once more. Nothing older than the newest record of the
 * round before can still come, so it flushes up to that. */
void ff_perf_order_round(struct ff_perf_order *order,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context);
/* Passes on the older half, for when rounds are too long to hold. */
void ff_perf_order_halve(struct ff_perf_order *order,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context);
void ff_perf_order_free(struct ff_perf_order *order);

#endif
