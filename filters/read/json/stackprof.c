/* The JSON of Ruby's stackprof. "frames" describes methods by id, and "raw" lists runs of samples
 * as a depth, that many ids from the root on, and a count. */
#include "base/clock.h"
#include "filters/read/json/input.h"

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    struct ff_map frames;
    const char *raw; /* where its value starts */
    FF_ARRAY(int64_t) times;
    ff_str mode;
};

static ff_frame_id read_frame(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct ff_frame frame = {.kind = FF_KIND_INTERPRETED};
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "name"))
            frame.name = ff_intern(r->profile, ff_json_string(json));
        else if (ff_span_is(key, "file"))
            frame.file = ff_intern(r->profile, ff_json_string(json));
        else if (ff_span_is(key, "line") && (r->profile->wants & FF_WANT_LINES))
            frame.line = (uint32_t)ff_json_integer(json);
        else
            ff_json_skip(json);
    }
    if (ff_span_is(ff_string(r->profile, frame.file), "<cfunc>"))
        frame = (struct ff_frame){.name = frame.name, .kind = FF_KIND_NATIVE};
    frame.name = frame.name ? frame.name : ff_intern_text(r->profile, "[unknown]");
    return ff_intern_frame(r->profile, frame);
}

static void read_frames(struct reader *r)
{
    struct ff_json *json = &r->json;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        uint64_t id = 0;
        if (!ff_span_to_u64(ff_json_key(json), &id))
            ff_json_fault(json, "a frame's id is not a number");
        ff_profile_allocated(r->profile, ff_map_put(&r->frames, id, 0, read_frame(r)));
    }
}

static void read_times(struct reader *r)
{
    int64_t time = 0;
    for (bool more = ff_json_enter(&r->json, '['); more; more = ff_json_more(&r->json, ']')) {
        int64_t delta = ff_json_scaled(&r->json, FF_MICROSECOND);
        if (__builtin_add_overflow(time, FF_MAX(delta, 0), &time))
            ff_json_fault(&r->json, "a time is out of range");
        ff_profile_allocated(r->profile, FF_PUSH(r->times, time));
    }
}

static int64_t next_number(struct ff_json *json)
{
    int64_t number = ff_json_more(json, ']') ? ff_json_integer(json) : -1;
    if (number < 0)
        ff_json_fault(json, "\"raw\" ends within a stack, or holds a negative number");
    return FF_MAX(number, 0);
}

static void read_raw(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct ff_profile *profile = r->profile;
    ff_column_id column = ff_column(profile, ff_string(profile, r->mode), "samples", true);
    size_t timed = 0;
    profile->timeline.clock = r->times.count ? FF_CLOCK_RELATIVE : FF_CLOCK_NONE;
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        ff_node_id node = FF_ROOT;
        for (int64_t depth = ff_json_integer(json); depth > 0 && json->at; depth--) {
            ff_frame_id frame = ff_map_get(&r->frames, (uint64_t)next_number(json), 0);
            if (frame == FF_NONE)
                ff_json_fault(json, "a stack refers to a frame that is not there");
            else
                node = ff_child(profile, node, frame);
        }
        uint64_t count = (uint64_t)next_number(json);
        ff_row_id row = ff_row(profile, node, 0, column);
        for (; count && timed < r->times.count; count--)
            ff_add_at(profile, row, FF_VALUE_ONE, 1, r->times.items[timed++]);
        if (count) {
            ff_add(profile, row, ff_value_of(count), count);
            profile->timeline.timed = false;
            profile->log.count = 0;
        }
    }
}

static bool read_stackprof(struct ff_read *read)
{
    struct reader r = {.profile = read->profile};
    struct ff_json *json = &r.json;
    for (bool more = ff_json_open(json, read) && ff_json_enter(json, '{'); more;
         more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "mode"))
            r.mode = ff_intern(r.profile, ff_json_string(json));
        else if (ff_span_is(key, "frames"))
            read_frames(&r);
        else if (ff_span_is(key, "raw"))
            r.raw = ff_json_skip(json);
        else if (ff_span_is(key, "raw_timestamp_deltas"))
            read_times(&r);
        else
            ff_json_skip(json);
    }
    ff_json_expect_end(json);
    if (json->at && r.raw) {
        json->at = r.raw;
        read_raw(&r);
    }
    bool lacks_stacks = r.frames.count && !r.raw;
    ff_map_free(&r.frames);
    free(r.times.items);
    return ff_json_finish(json) &&
           (!lacks_stacks || ff_fail(read->err, "this stackprof profile holds no stacks") ||
            ff_way_out(read->err, "record it with `raw: true`"));
}

static enum ff_match looks_like_stackprof(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_json_probe_keys(head, "mode", "gc_samples");
}

const struct ff_reader ff_stackprof_reader = {
    .name = "stackprof",
    .summary = "the JSON of Ruby's stackprof, recorded with raw: true",
    .probe = looks_like_stackprof,
    .read = read_stackprof,
};
