/* One trace event, parsed but not yet used. */
#ifndef FF_READ_TRACE_EVENT_H
#define FF_READ_TRACE_EVENT_H

#include "codec/json_reader.h"

/* Texts still have their escapes, and are empty where the event lacks them. */
struct ff_trace_event {
    char phase;
    bool has_time, has_length;
    bool is_total;        /* clang's sum of all events of one name */
    int64_t time, length; /* in nanoseconds */
    struct ff_span name, category, pid, tid, id, stack_frame;
    struct ff_span detail, given_name; /* args.detail and args.name */
    const char *data;                  /* the place of args.data, or NULL */
};

/* For ff_json_stream_parse(): `result` is a struct ff_trace_event. */
void ff_trace_parse_event(struct ff_json *json, void *result);

#endif
