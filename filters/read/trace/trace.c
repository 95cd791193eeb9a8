#include "filters/read/trace/trace.h"

#include "base/clock.h"
#include "profile/labels.h"

static ff_labels_id with_text(struct ff_profile *profile, ff_labels_id set, const char *key,
                              ff_str value)
{
    return value ? ff_labels_with(profile, set, ff_span_of(key), ff_string(profile, value)) : set;
}

/* An id that is no number, such as PyTorch's "stream 7", also serves as a name. */
static ff_str name_of(const struct ff_profile *profile, const struct ff_trace_thread *thread)
{
    int64_t number;
    return thread->name || ff_span_to_i64(ff_string(profile, thread->id), &number) ? thread->name
                                                                                   : thread->id;
}

ff_labels_id ff_trace_labels(struct ff_trace *trace, const struct ff_trace_thread *thread)
{
    struct ff_profile *profile = trace->profile;
    profile->had_labels = true;
    if (!(profile->wants & FF_WANT_LABELS))
        return 0;
    const struct ff_trace_thread *process = thread->process ? thread->process : thread;
    ff_str name = name_of(profile, thread), process_name = name_of(profile, process);
    ff_labels_id set = with_text(profile, 0, FF_LABEL_THREAD, name ? name : process_name);
    set = with_text(profile, set, "process", process_name);
    set = with_text(profile, set, FF_LABEL_PID, process->id);
    return with_text(profile, set, FF_LABEL_TID, thread->process ? thread->id : 0);
}

/* A power of ten that divides a cell of the heatmap, unless that makes too many pieces. */
static int64_t step_for(const struct ff_trace *trace)
{
    enum { MAX_SHORT_STEPS = 8000, MAX_LONG_STEPS = 48000, MAX_PIECES = 1000000 };
    int64_t duration = trace->extent.end - trace->extent.start, step = 10 * FF_MICROSECOND;
    while (duration / step >= (step < 10 * FF_MILLISECOND ? MAX_SHORT_STEPS : MAX_LONG_STEPS))
        step *= 10;
    double busy = 0;
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct ff_trace_thread *thread = trace->threads.items[i];
        if (thread->extent.start < thread->extent.end)
            busy += (double)(thread->extent.end - thread->extent.start);
    }
    while (busy / (double)step > MAX_PIECES && step < duration / 10)
        step *= 10;
    return step;
}

void ff_trace_set_clock(struct ff_trace *trace)
{
    struct ff_timeline *timeline = &trace->profile->timeline;
    if (trace->extent.start > trace->extent.end)
        return;
    trace->shift = FF_MAX(-trace->extent.start, 0);
    trace->step = step_for(trace);
    timeline->clock =
        trace->extent.start > 1000000000 * FF_SECOND ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    ff_timeline_include(timeline, trace->extent.start + trace->shift);
    ff_timeline_include(timeline, trace->extent.end + trace->shift);
}

void ff_trace_add_time(struct ff_trace *trace, ff_row_id row, int64_t start, int64_t end)
{
    /* Asynchronous events can all last the whole trace, so the step alone is no bound. */
    enum { MAX_LOG_TO_SPLIT = 1 << 22 };
    struct ff_profile *profile = trace->profile;
    bool split = (profile->wants & FF_WANT_TIME) && profile->log.count < MAX_LOG_TO_SPLIT;
    for (int64_t length; start < end; start += length) {
        length = end - start;
        if (split)
            length = FF_MIN(length, trace->step - (start - trace->extent.start) % trace->step);
        ff_add_at(profile, row, ff_value_of((uint64_t)length), 0, start + trace->shift);
    }
}

bool ff_trace_names_match(const struct ff_trace *trace, ff_frame_id begin, ff_frame_id end)
{
    return !end || begin == end || ff_map_get(&trace->plain_frames, begin, 0) == end;
}
