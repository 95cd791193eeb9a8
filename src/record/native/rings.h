/* One ring buffer for each CPU. A thread of their own empties them when they fill up, so nothing is
 * lost while the caller loads symbols or writes a file. */
#ifndef FF_RECORD_NATIVE_RINGS_H
#define FF_RECORD_NATIVE_RINGS_H

#include <pthread.h>

#include "base/array.h"
#include "base/buf.h"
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
};

/* Zeroed, they can be closed. Once open, they must not move. */
struct ff_rings {
    FF_ARRAY(struct ff_ring) all;
    size_t size; /* of each */

    pthread_mutex_t lock;
    struct ff_buf queue;
    pthread_t reader;
    bool reading;
    int quit_fd;
};

/* Each gets `size` bytes, a power of two, or as many as may be locked in memory. */
bool ff_rings_open(struct ff_rings *rings, size_t size, struct ff_error *err);
/* Replaces `batch` with the records that have come since the last call, in order of time. The part
 * of each stack copy that the kernel left unused is cut out. */
void ff_rings_take(struct ff_rings *rings, struct ff_buf *batch);
void ff_rings_close(struct ff_rings *rings);

#endif
