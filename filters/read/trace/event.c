#include "filters/read/trace/event.h"

#include "base/clock.h"
#include "filters/read/trace/trace.h"

static void parse_arguments(struct ff_json *json, struct ff_trace_event *event)
{
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_raw_key(json);
        char first = ff_json_peek(json);
        event->is_total |= ff_span_is(key, "avg ms");
        if (first == '"' && ff_span_is(key, "detail"))
            event->detail = ff_json_raw_string(json);
        else if (first == '"' && ff_span_is(key, "name"))
            event->given_name = ff_json_raw_string(json);
        else if (first == '{' && ff_span_is(key, "data"))
            event->data = ff_json_skip(json);
        else
            ff_json_skip(json);
    }
}

/* Takes microseconds, which some producers put in quotes. False for null and other text. */
static bool parse_time(struct ff_json *json, int64_t *time)
{
    char first = ff_json_peek(json);
    if (first == '"' || first == 'n') {
        ff_value value;
        if (ff_value_parse(ff_json_raw_value(json), &value) != FF_VALUE_OK)
            return false;
        *time = value > FF_VALUE_MAX / FF_MICROSECOND ? INT64_MAX
                                                      : ff_value_round(value * FF_MICROSECOND);
    } else {
        *time = ff_json_scaled(json, FF_MICROSECOND);
    }
    if (*time > FF_TRACE_MAX_TIME || *time < -FF_TRACE_MAX_TIME)
        ff_json_fault(json, "a time passes the limit of 97 years; times must be in microseconds");
    return true;
}

void ff_trace_parse_event(struct ff_json *json, void *result)
{
    struct ff_trace_event *event = result;
    struct ff_span none = FF_SPAN("");
    *event = (struct ff_trace_event){.name = none,
                                     .category = none,
                                     .pid = none,
                                     .tid = none,
                                     .id = none,
                                     .stack_frame = none,
                                     .detail = none,
                                     .given_name = none};
    const char *thread_length = NULL;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_raw_key(json);
        if (ff_span_is(key, "ph")) {
            struct ff_span phase = ff_json_raw_value(json);
            event->phase = (char)(phase.len == 1 ? phase.ptr[0] : '\0');
        } else if (ff_span_is(key, "ts")) {
            event->has_time = parse_time(json, &event->time);
        } else if (ff_span_is(key, "dur")) {
            event->has_length = parse_time(json, &event->length);
        } else if (ff_span_is(key, "pid")) {
            event->pid = ff_json_raw_value(json);
        } else if (ff_span_is(key, "tid")) {
            event->tid = ff_json_raw_value(json);
        } else if (ff_span_is(key, "cat")) {
            event->category = ff_json_raw_value(json);
        } else if (ff_span_is(key, "name") && ff_json_peek(json) != 'n') {
            event->name = ff_json_raw_value(json);
        } else if (ff_span_is(key, "args") && ff_json_peek(json) == '{') {
            parse_arguments(json, event);
        } else if (ff_span_is(key, "tdur")) {
            thread_length = ff_json_skip(json);
        } else if (ff_span_is(key, "id") || ff_span_is(key, "id2")) {
            event->id = ff_json_raw_value(json);
        } else if (ff_span_is(key, "sf")) {
            event->stack_frame = ff_json_raw_value(json);
        } else {
            ff_json_skip(json);
        }
    }
    const char *after = json->at;
    if (!event->has_length && ff_json_seek(json, thread_length)) {
        event->has_length = parse_time(json, &event->length);
        ff_json_seek(json, after);
    }
}
