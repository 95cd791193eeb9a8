/* The perf events of a recording: one for each CPU, and for a process, for each thread as well. */
#ifndef FF_RECORD_NATIVE_PERF_EVENTS_H
#define FF_RECORD_NATIVE_PERF_EVENTS_H

#include "record/native/core_types.h"
#include "record/native/native.h"
#include "record/native/rings.h"

struct ff_perf_event {
    const char *name; /* NULL for the first, which is the clock and also tracks mappings */
    struct perf_event_attr attr;
};

struct ff_perf_descriptor {
    int fd;
    enum { FF_PERF_CLOCK, FF_PERF_SHORT_CLOCK, FF_PERF_OTHER, FF_PERF_APART } role;
};

/* Zeroed, they can be closed. */
struct ff_perf_events {
    struct ff_perf_event kinds[FF_MAX_EVENTS + 1]; /* numbered as in the session */
    uint32_t count;
    /* By id: threads that started while we attached, and may have inherited events and their own.
     */
    struct ff_map latecomers;

    /* A brief thread may take another's time with it, unnoticed; see shared_clocks.h. */
    bool cannot_keep_apart;

    ff_core_types core_types;
    struct ff_rings rings;
    FF_ARRAY(struct ff_perf_descriptor) fds;
    struct ff_map kind_of_id, short_ids;
};

/* Sampling begins at once, or when a command calls exec. */
bool ff_perf_events_open(struct ff_perf_events *events, struct ff_native *native,
                         struct ff_error *err);

/* Gives each living thread a second clock, which copies `stack_size` bytes and is not yet running.
 * Its records are of the same kind as the first's. False, with none open, if any cannot be had. */
bool ff_perf_events_open_short(struct ff_perf_events *events, struct ff_native *native,
                               uint32_t stack_size);
/* Starts one clock and then stops the other. Returns a time at which both ran. */
int64_t ff_perf_events_switch(struct ff_perf_events *events, bool to_short);
void ff_perf_events_close_short(struct ff_perf_events *events);

static inline bool ff_perf_events_is_short(const struct ff_perf_events *events, uint64_t id)
{
    return ff_map_get(&events->short_ids, id, 0) != FF_NONE;
}

void ff_perf_events_disable(struct ff_perf_events *events);
/* Records dropped since the start, those that no record has told of yet included; 0 before Linux
 * 6.0. */
uint64_t ff_perf_events_lost(const struct ff_perf_events *events);
void ff_perf_events_close(struct ff_perf_events *events);

#endif
