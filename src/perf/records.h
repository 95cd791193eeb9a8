/* The records that the kernel writes to a perf event's ring buffer, in this machine's byte order.
 */
#ifndef FF_PERF_RECORDS_H
#define FF_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "stacks/raw_stack.h"

/* Records inside a compressed or piped recording need not be aligned. */
typedef ff_unaligned_u64 ff_perf_u64;
typedef uint32_t ff_perf_u32 __attribute__((aligned(1), may_alias));

/* The user part of a chain that ended in FF_CHAIN_DEFERRED, sent when the thread leaves the kernel.
 */
enum { FF_PERF_RECORD_DEFERRED = 22 };

/* Its `size` bytes, this header included, are contiguous. */
struct __attribute__((packed, may_alias)) ff_perf_record {
    uint32_t type;
    uint16_t misc, size;
};

struct ff_perf_sample {
    struct ff_raw_stack stack;
    uint64_t ip, time, id, period;
    uint32_t cpu;
    struct ff_span counters; /* PERF_SAMPLE_READ, laid out as read_format says */
    struct ff_span raw;      /* a tracepoint's fields */
    struct ff_span branches; /* the entries of PERF_SAMPLE_BRANCH_STACK */
};

/* False if the record is too short for the fields that `attr` promises. An absent period is the
 * attribute's own, absent ids are -1, and other absent fields are 0. */
bool ff_perf_parse_sample(const struct perf_event_attr *attr, const struct ff_perf_record *record,
                          struct ff_perf_sample *sample);

/* Copies a sample from a mapped `file`, which may be changing, with only the place of its stack in
 * that file. Sets `header`, which the caller has checked, for the result. */
void ff_perf_copy_without_stack(const struct perf_event_attr *attr, const char *record,
                                struct ff_perf_record *header, const char *file, char *into);
/* Points a parsed sample at its stack, if that was left in `file`, and says whether it was. */
bool ff_perf_find_stack(const struct ff_perf_record *record, struct ff_span file,
                        struct ff_raw_stack *stack);

/* Since Linux 6.16 `perf record --off-cpu` keeps a sample's true thread, period and chain in its
 * raw data. This moves them to their fields. False if the data is too short. */
bool ff_perf_unpack_off_cpu(struct ff_perf_sample *sample);

struct ff_perf_counter {
    uint64_t id, value;
};

/* One of the running totals in a sample's `counters`; false past the last. */
bool ff_perf_counter(const struct perf_event_attr *attr, const struct ff_perf_sample *sample,
                     size_t index, struct ff_perf_counter *counter);

size_t ff_perf_trailer_size(const struct perf_event_attr *attr);
/* The thread, time, id and CPU that sample_id_all appends to the kernel's other records. */
bool ff_perf_parse_trailer(const struct perf_event_attr *attr, const struct ff_perf_record *record,
                           struct ff_perf_sample *sample);

/* The time or event id of any record from the kernel, or 0, without reading the rest. */
uint64_t ff_perf_record_time(const struct perf_event_attr *attr,
                             const struct ff_perf_record *record);
uint64_t ff_perf_record_id(const struct perf_event_attr *attr, const struct ff_perf_record *record);

#endif
