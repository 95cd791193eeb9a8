/* Chrome's trace events: a list of events, alone or as "traceEvents" of an object. It is read as a
 * stream, and need not be closed, since tracers append to it until their program ends. */
#include "codec/json_stream.h"
#include "filters/read/json/input.h"
#include "filters/read/trace/event.h"
#include "filters/read/trace/trace.h"

enum { MAX_THREADS = 1 << 20 };

struct reader {
    struct ff_trace trace;
    struct ff_json_stream stream;
    struct ff_map thread_places; /* by the hashes of pid and tid; a process has 0 for its tid */
    struct ff_buf text;
    uint64_t whole_profiles, untimed;
};

static ff_str intern_raw(struct reader *r, struct ff_span raw)
{
    return ff_intern(r->trace.profile, ff_json_unescape(&r->stream.json, raw));
}

/* NULL after a failure. */
static struct ff_trace_thread *thread_for(struct reader *r, const struct ff_trace_event *event,
                                          bool process)
{
    struct ff_trace *trace = &r->trace;
    uint64_t pid = ff_hash(event->pid.ptr, event->pid.len);
    uint64_t tid = process ? 0 : ff_hash(event->tid.ptr, event->tid.len);
    uint32_t place = ff_map_get(&r->thread_places, pid, tid);
    if (place != FF_NONE)
        return trace->threads.items[place];
    struct ff_trace_thread *owner = process ? NULL : thread_for(r, event, true);
    if (trace->threads.count >= MAX_THREADS)
        trace->profile->failure = "more threads and processes than the limit of 1,048,576";
    if (trace->profile->failure)
        return NULL;
    place = (uint32_t)trace->threads.count;
    struct ff_trace_thread *thread = malloc(sizeof *thread);
    if (!thread || !FF_PUSH(trace->threads, thread)) {
        ff_profile_allocated(trace->profile, false);
        free(thread);
        return NULL;
    }
    *thread = (struct ff_trace_thread){.process = owner,
                                       .id = intern_raw(r, process ? event->pid : event->tid),
                                       .extent = {.start = INT64_MAX, .end = INT64_MIN}};
    ff_profile_allocated(trace->profile, ff_map_put(&r->thread_places, pid, tid, place));
    return thread;
}

/* A compiler's events have a few names, such as "Source", and say in a detail what they work on. */
static ff_frame_id frame_for(struct reader *r, const struct ff_trace_event *event, bool ends)
{
    struct ff_profile *profile = r->trace.profile;
    struct ff_span name = ff_json_unescape(&r->stream.json, event->name);
    if (!name.len && ends)
        return 0;
    name = name.len ? name : FF_SPAN("[unnamed]");
    ff_frame_id plain = ff_named_frame(profile, name, FF_KIND_UNKNOWN);
    if (ends || !event->detail.len)
        return plain;
    r->text.len = 0;
    ff_buf_span(&r->text, name);
    ff_buf_text(&r->text, ": ");
    ff_buf_span(&r->text, ff_json_unescape(&r->stream.json, event->detail));
    ff_frame_id frame = ff_named_frame(profile, ff_buf_view(&r->text), FF_KIND_UNKNOWN);
    ff_profile_allocated(
        profile, !r->text.failed &&
                     (event->phase == 'X' || ff_map_put(&r->trace.plain_frames, frame, 0, plain)));
    return frame;
}

static void include_time(struct reader *r, struct ff_trace_thread *thread, int64_t time)
{
    ff_timeline_include(&thread->extent, time);
    ff_timeline_include(&r->trace.extent, time);
}

static bool holds(struct ff_timed outer, struct ff_timed inner)
{
    return outer.time <= inner.time && outer.time + outer.length >= inner.time + inner.length;
}

/* These sum up other events, on threads that never ran. */
static bool is_summary(const struct ff_trace_event *event)
{
    return (event->is_total && ff_span_starts(event->name, "Total ")) ||
           (ff_span_is(event->category, "Trace") &&
            ff_span_starts(event->name, "PyTorch Profiler"));
}

static void note_slice(struct reader *r, struct ff_trace_thread *thread,
                       const struct ff_trace_event *event)
{
    if (is_summary(event))
        return;
    if (event->time + event->length > FF_TRACE_MAX_TIME) {
        ff_json_fault(&r->stream.json, "an event's end passes the limit of 97 years");
        return;
    }
    include_time(r, thread, event->time);
    include_time(r, thread, event->time + event->length);
    if (!event->length)
        return;
    struct ff_timed slice = {event->time, event->length, 2 * frame_for(r, event, false), 0};
    if (thread->slices.count)
        r->trace.callees_first +=
            holds(slice, thread->last_slice) - holds(thread->last_slice, slice);
    thread->last_slice = slice;
    ff_sorter_add(&r->trace.sorter, &thread->slices, slice);
}

static void note_mark(struct reader *r, struct ff_trace_thread *thread,
                      const struct ff_trace_event *event, bool ends)
{
    enum { KEY_BITS = 42 };
    struct ff_timed mark = {.time = event->time, .tag = 2 * frame_for(r, event, ends) + ends};
    if (!thread->process) {
        /* The older asynchronous events, S and F, are matched by name too, and do not nest. */
        uint64_t name = event->phase == 'S' || event->phase == 'F'
                            ? ff_hash(event->name.ptr, event->name.len)
                            : 0;
        uint64_t key = ff_hash_pair(ff_hash(event->category.ptr, event->category.len) + name,
                                    ff_hash(event->id.ptr, event->id.len));
        mark.length = (int64_t)(key >> (64 - KEY_BITS));
    }
    include_time(r, thread, event->time);
    thread->ends += ends;
    ff_sorter_add(&r->trace.sorter, &thread->marks, mark);
}

static void note_profile(struct reader *r, const struct ff_trace_event *event)
{
    struct ff_json *json = &r->stream.json;
    bool whole = ff_span_is(event->name, "CpuProfile");
    bool starts = whole || ff_span_is(event->name, "Profile");
    if (!starts && !ff_span_is(event->name, "ProfileChunk"))
        return;
    struct ff_trace_chunk chunk = {
        thread_for(r, event, false),
        whole ? r->whole_profiles++ : ff_hash(event->id.ptr, event->id.len), event->time, starts};
    const char *after = json->at;
    if (chunk.thread && ff_json_seek(json, event->data))
        ff_trace_read_chunk(&r->trace, json, chunk);
    ff_json_seek(json, after);
}

static void note_name(struct reader *r, const struct ff_trace_event *event)
{
    bool process = ff_span_is(event->name, "process_name");
    struct ff_trace_thread *thread =
        process || ff_span_is(event->name, "thread_name") ? thread_for(r, event, process) : NULL;
    if (thread)
        thread->name = ff_intern(
            r->trace.profile, ff_span_trim(ff_json_unescape(&r->stream.json, event->given_name)));
}

static void note_event(struct reader *r, const struct ff_trace_event *event)
{
    char phase = event->phase;
    bool async = phase == 'b' || phase == 'e' || phase == 'S' || phase == 'F';
    bool sample = phase == 'P' && event->stack_frame.len;
    if (phase == 'M')
        note_name(r, event);
    else if (event->data && (phase == 'P' || phase == 'I' || phase == 'i'))
        note_profile(r, event);
    if (!async && !sample && phase != 'X' && phase != 'B' && phase != 'E')
        return;
    if (!event->has_time || (phase == 'X' && (!event->has_length || event->length < 0))) {
        r->untimed++;
        return;
    }
    struct ff_trace_thread *thread = thread_for(r, event, async);
    if (!thread)
        return;
    if (sample)
        ff_trace_note_sample(&r->trace, thread, event->time, event->stack_frame);
    else if (phase == 'X')
        note_slice(r, thread, event);
    else
        note_mark(r, thread, event, phase == 'E' || phase == 'e' || phase == 'F');
}

/* Takes a list of events, or of samples, which are events without a phase. */
static void read_list(struct reader *r, bool samples)
{
    struct ff_json_stream *stream = &r->stream;
    if (!ff_json_stream_take(stream, '['))
        ff_json_stream_expected(stream, "expected a list of events");
    struct ff_trace_event event;
    while (ff_json_stream_peek(stream) && !ff_json_stream_take(stream, ']')) {
        if (!ff_json_stream_parse(stream, ff_trace_parse_event, &event))
            return;
        event.phase = (char)(samples ? 'P' : event.phase);
        note_event(r, &event);
        if (!ff_json_stream_take(stream, ',') && ff_json_stream_peek(stream) &&
            ff_json_stream_peek(stream) != ']')
            ff_json_fault(&stream->json, "expected ',' or ']'");
    }
}

static void parse_key(struct ff_json *json, void *key)
{
    *(struct ff_span *)key = ff_json_raw_key(json);
}

struct member {
    struct ff_span key;
    const char *value;
};

static void parse_member(struct ff_json *json, void *result)
{
    struct member *member = result;
    member->key = ff_json_raw_key(json);
    member->value = ff_json_skip(json);
}

/* Takes the comma or the brace that follows a member, and says whether another follows. */
static bool more_members(struct ff_json_stream *stream)
{
    if (ff_json_stream_take(stream, ','))
        return true;
    if (!ff_json_stream_take(stream, '}'))
        ff_json_stream_expected(stream, "expected ',' or '}'");
    return false;
}

static bool enter_object(struct ff_json_stream *stream)
{
    return ff_json_stream_take(stream, '{') && !ff_json_stream_take(stream, '}');
}

static void read_stack_frames(struct reader *r)
{
    struct ff_json_stream *stream = &r->stream;
    struct member member;
    for (bool more = enter_object(stream); more; more = more_members(stream))
        if (ff_json_stream_parse(stream, parse_member, &member) &&
            ff_json_seek(&stream->json, member.value))
            ff_trace_read_stack_frame(&r->trace, &stream->json, member.key);
}

static void read_object(struct reader *r)
{
    struct ff_json_stream *stream = &r->stream;
    struct ff_span key;
    for (bool more = enter_object(stream); more && ff_json_stream_parse(stream, parse_key, &key);
         more = more_members(stream)) {
        bool events = ff_span_is(key, "traceEvents"), samples = ff_span_is(key, "samples");
        bool frames = ff_span_is(key, "stackFrames");
        char first = ff_json_stream_peek(stream);
        if ((events || samples) && first == '[')
            read_list(r, samples);
        else if (frames && first == '{')
            read_stack_frames(r);
        else
            ff_json_stream_skip(stream);
    }
}

/* A trace that breaks off is read as far as it goes. */
static bool read_text(struct reader *r)
{
    struct ff_read *read = r->trace.read;
    struct ff_json *json = &r->stream.json;
    ff_json_stream_init(&r->stream, read->source, read->err);
    json->stop_reason = &read->profile->failure;
    ff_json_take_banner(json, read);
    if (ff_json_stream_peek(&r->stream) == '{')
        read_object(r);
    else
        read_list(r, false);
    ff_json_stream_peek(&r->stream);
    ff_json_expect_end(json);
    if (ff_json_finish(json))
        return true;
    if (!json->cut_off || read->options->strict || read->source->failed ||
        (!r->trace.samples && r->trace.extent.start > r->trace.extent.end))
        return false;
    read->err->kind = FF_ERROR_NONE;
    ff_warn(read->diag, "%s: the trace is cut off; the events before that are read",
            read->source->name);
    return true;
}

static void warn(const struct reader *r, uint64_t count, const char *what)
{
    if (count)
        ff_warn(r->trace.read->diag, "%s: %ju event%s %s", r->trace.read->source->name,
                (uintmax_t)count, ff_plural(count), what);
}

static void warn_of_pairs(const struct reader *r)
{
    warn(r, r->untimed, "without a time or a duration, left out");
    warn(r, r->trace.unended, "with no end, shown as lasting until the last event");
    warn(r, r->trace.unbegun, "with an end but no beginning, left out");
    warn(r, r->trace.overlapping, "outlasting a caller, shown as going on without it");
    warn(r, r->trace.cut_short, "past the limit of 64 that outlast a caller at once, cut short");
}

/* The first column is the default: samples if there are any, then the threads' events. */
static void add_columns(struct reader *r)
{
    struct ff_trace *trace = &r->trace;
    ff_trace_time_samples(trace);
    if (trace->profile->failure)
        return;
    ff_trace_set_clock(trace);
    ff_trace_add_samples(trace);
    ff_column_id events = (ff_column_id)trace->profile->columns.count;
    for (size_t i = 0; i < trace->threads.count; i++)
        if (trace->threads.items[i]->process)
            ff_trace_add_slices(trace, trace->threads.items[i]);
    /* Most traces start or end within some event, so warn only of the column that is shown. */
    const char *event = trace->read->options->event;
    bool async = event ? strcmp(event, "async") == 0 : !trace->profile->columns.count;
    bool sampled = event ? strcmp(event, "cpu") == 0 : events > 0;
    if (!async && !sampled)
        warn_of_pairs(r);
    trace->unended = trace->unbegun = trace->overlapping = trace->cut_short = 0;
    for (size_t i = 0; i < trace->threads.count; i++)
        if (!trace->threads.items[i]->process)
            ff_trace_add_async(trace, trace->threads.items[i]);
    if (async)
        warn_of_pairs(r);
    ff_profile_allocated(trace->profile, !trace->sorter.failed);
}

static bool read_trace(struct ff_read *read)
{
    struct reader r = {.trace = {.read = read,
                                 .profile = read->profile,
                                 .extent = {.start = INT64_MAX, .end = INT64_MIN}}};
    bool ok = read_text(&r);
    if (ok)
        add_columns(&r);
    ff_trace_free_samples(&r.trace);
    for (size_t i = 0; i < r.trace.threads.count; i++) {
        ff_timed_list_free(&r.trace.threads.items[i]->slices);
        ff_timed_list_free(&r.trace.threads.items[i]->marks);
        free(r.trace.threads.items[i]);
    }
    free(r.trace.threads.items);
    ff_sorter_free(&r.trace.sorter);
    ff_map_free(&r.trace.plain_frames);
    ff_map_free(&r.thread_places);
    ff_buf_free(&r.text);
    return ok;
}

static enum ff_match looks_like_trace(struct ff_span head, bool whole)
{
    (void)whole;
    bool found = ff_json_starts_list(head)
                     ? ff_json_has_key(head, "ph") &&
                           (ff_json_has_key(head, "ts") || ff_json_has_key(head, "pid"))
                     : ff_json_starts_object(head) && ff_json_has_key(head, "traceEvents");
    return found ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

const struct ff_reader ff_chrome_trace_reader = {
    .name = "chrome-trace",
    .summary = "Chrome trace events, from DevTools, clang -ftime-trace, PyTorch, Bazel and Node",
    .probe = looks_like_trace,
    .read = read_trace,
};
