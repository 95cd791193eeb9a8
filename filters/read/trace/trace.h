/* What the parts of the reader of Chrome's trace events share. reader.c parses the events and
 * stores them by thread. Once all are in, samples.c, slices.c and async.c each make a column. */
#ifndef FF_READ_TRACE_TRACE_H
#define FF_READ_TRACE_TRACE_H

#include "codec/json_reader.h"
#include "filters/read/reader.h"
#include "filters/read/trace/sorter.h"

/* Times lie within this of 0, and lengths below it, so that sums and differences cannot overflow.
 */
#define FF_TRACE_MAX_TIME (INT64_MAX / 3)

/* An event's tag is twice its frame, plus one of these. */
enum {
    FF_TRACE_END = 1,   /* among marks: it ends something */
    FF_TRACE_PAIRED = 1 /* among slices: it was made of two marks */
};

/* A thread, or a process. Producers give ids as numbers or as text. */
struct ff_trace_thread {
    struct ff_trace_thread *process; /* NULL for a process */
    ff_str id, name;
    struct ff_timed_list slices; /* complete events */
    struct ff_timed_list marks;  /* begin and end events; a process has the asynchronous ones */
    uint64_t ends;               /* how many of the marks */
    struct ff_timeline extent;
    struct ff_timed last_slice;
    uint32_t sampled; /* one more than the place of its list of samples, or 0 */
};

struct ff_trace {
    struct ff_read *read;
    struct ff_profile *profile;
    struct ff_sorter sorter;
    FF_ARRAY(struct ff_trace_thread *) threads;
    struct ff_map plain_frames; /* from a frame whose name has a detail to the one without */
    struct ff_trace_samples *samples;
    struct ff_timeline extent;
    /* Above 0 if the producer writes an event after those within it, as clang does. */
    int64_t callees_first;

    int64_t shift; /* added to times, so that none is negative */
    int64_t step;  /* see ff_trace_add_time() */
    uint64_t unended, unbegun, overlapping, cut_short; /* events, for warnings */
};

ff_labels_id ff_trace_labels(struct ff_trace *trace, const struct ff_trace_thread *thread);
/* Sets `shift`, `step` and the profile's timeline, once all events are in. */
void ff_trace_set_clock(struct ff_trace *trace);
/* Adds the time from `start` to `end`. The sample log gets it in pieces, since the heatmap and
 * --since put all of an entry's weight at its start. */
void ff_trace_add_time(struct ff_trace *trace, ff_row_id row, int64_t start, int64_t end);
/* Whether an end event that has the frame `end` names the event that began with `begin`. */
bool ff_trace_names_match(const struct ff_trace *trace, ff_frame_id begin, ff_frame_id end);

void ff_trace_add_slices(struct ff_trace *trace, struct ff_trace_thread *thread);
/* The `length` of an asynchronous mark holds a hash of its category and id. */
void ff_trace_add_async(struct ff_trace *trace, struct ff_trace_thread *process);

/* V8 writes one Profile event and many ProfileChunk events, or in old versions one CpuProfile. */
struct ff_trace_chunk {
    struct ff_trace_thread *thread;
    uint64_t id;
    int64_t time;
    bool starts; /* it is from the thread that is sampled */
};

/* Each takes a value from `json`: an event's args.data, or a member of the trace's stackFrames. */
void ff_trace_read_chunk(struct ff_trace *trace, struct ff_json *json, struct ff_trace_chunk chunk);
void ff_trace_read_stack_frame(struct ff_trace *trace, struct ff_json *json, struct ff_span id);
/* A sample whose stack is the member `id` of stackFrames. */
void ff_trace_note_sample(struct ff_trace *trace, struct ff_trace_thread *thread, int64_t time,
                          struct ff_span id);
/* Works out the times of the samples, and widens the trace's extent to hold them. */
void ff_trace_time_samples(struct ff_trace *trace);
void ff_trace_add_samples(struct ff_trace *trace);
void ff_trace_free_samples(struct ff_trace *trace);

#endif
