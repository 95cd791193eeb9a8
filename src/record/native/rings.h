/* One ring buffer for each CPU. A thread of their own empties them when they fill up, so nothing is
 * lost while the caller loads symbols or writes a file. */
#ifndef FF_RECORD_NATIVE_RINGS_H
#define FF_RECORD_NATIVE_RINGS_H

#include <pthread.h>

#include "base/array.h"
#include "base/error.h"
#include "perf/records.h"

/* Every event that writes to the rings has this sample_type, sample_id_all, FF_HOST_ARCH->perf_mask
 * and CLOCK_MONOTONIC. It may have PERF_SAMPLE_ADDR, of the same size, instead of the period. */
#define FF_RING_SAMPLE_TYPE                                                                        \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |        \
     PERF_SAMPLE_STACK_USER)

enum { FF_MAX_IN_ALL_RINGS = 256 << 20 };

struct ff_ring {
    int cpu;
    int fd; /* for PERF_EVENT_IOC_SET_OUTPUT */
    struct perf_event_mmap_page *page;
    uint64_t tail, due, head;
    bool full;
    int64_t last_sample;
};

/* Records, one after another. They are mapped, so that what a burst took goes back to the system.
 */
struct ff_ring_records {
    char *data;
    size_t len, capacity;
    bool failed; /* memory ran out */
    /* A ring was full, or nearly. If this process was not running to empty it, for how long it
     * stayed so. */
    bool overflowed;
    int64_t stall;
};

/* Zeroed, they can be closed. Once open, they must not move. */
struct ff_rings {
    FF_ARRAY(struct ff_ring) all;
    size_t size; /* of each */

    pthread_mutex_t lock;
    struct ff_ring_records queue, batch;
    pthread_t reader;
    bool reading;
    int quit_fd;
};

/* Each can take about `room` more bytes when the thread is woken, if so much may be locked in
 * memory. */
bool ff_rings_open(struct ff_rings *rings, size_t room, struct ff_error *err);
/* The records that have come since the last call, in order of time, which last until the next. The
 * part of each stack copy that the kernel left unused is cut out. */
struct ff_ring_records ff_rings_take(struct ff_rings *rings);
void ff_rings_close(struct ff_rings *rings);

#endif
