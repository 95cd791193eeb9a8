/* A timeline exported from Safari's Web Inspector. Its JavaScript samples are two lists of equal
 * length, stacks and durations: in the recording itself, or in "samples", one pair a target. */
#include "base/clock.h"
#include "filters/read/json/input.h"

struct sample {
    int64_t time;
    ff_node_id node;
};

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    FF_ARRAY(ff_frame_id) stack;
    FF_ARRAY(struct sample) samples;
    FF_ARRAY(int64_t) durations;
};

static ff_frame_id read_frame(struct reader *r)
{
    struct ff_frame frame = ff_json_frame(&r->json, r->profile, "url");
    frame.line = r->profile->wants & FF_WANT_LINES ? frame.line : 0;
    frame.name = frame.name ? frame.name : ff_intern_text(r->profile, "(anonymous)");
    return ff_intern_frame(r->profile, frame);
}

static void read_stack(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct sample sample = {0};
    r->stack.count = 0;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "timestamp"))
            sample.time = ff_json_scaled(json, FF_SECOND);
        else if (!ff_span_is(key, "stackFrames"))
            ff_json_skip(json);
        else
            for (bool frame = ff_json_enter(json, '['); frame; frame = ff_json_more(json, ']'))
                ff_profile_allocated(r->profile, FF_PUSH(r->stack, read_frame(r)));
    }
    sample.node = ff_stack_from_leaf(r->profile, FF_ROOT, r->stack.items, r->stack.count);
    ff_profile_allocated(r->profile, FF_PUSH(r->samples, sample));
}

/* False if the member is neither of the two lists. */
static bool read_list(struct reader *r, struct ff_span key)
{
    struct ff_json *json = &r->json;
    bool stacks = ff_span_is(key, "sampleStackTraces") || ff_span_is(key, "stackTraces");
    if (!stacks && !ff_span_is(key, "sampleDurations") && !ff_span_is(key, "durations"))
        return false;
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        if (stacks)
            read_stack(r);
        else
            ff_profile_allocated(r->profile,
                                 FF_PUSH(r->durations, ff_json_scaled(json, FF_SECOND)));
    }
    return true;
}

static void read_recording(struct reader *r)
{
    struct ff_json *json = &r->json;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (!ff_span_is(key, "samples")) {
            if (!read_list(r, key))
                ff_json_skip(json);
            continue;
        }
        for (bool target = ff_json_enter(json, '['); target; target = ff_json_more(json, ']'))
            for (bool list = ff_json_enter(json, '{'); list; list = ff_json_more(json, '}'))
                if (!read_list(r, ff_json_key(json)))
                    ff_json_skip(json);
    }
}

static bool read_safari(struct ff_read *read)
{
    struct ff_profile *profile = read->profile;
    struct reader r = {.profile = profile};
    for (bool more = ff_json_open(&r.json, read) && ff_json_enter(&r.json, '{'); more;
         more = ff_json_more(&r.json, '}')) {
        if (ff_span_is(ff_json_key(&r.json), "recording"))
            read_recording(&r);
        else
            ff_json_skip(&r.json);
    }
    ff_json_expect_end(&r.json);
    if (r.samples.count != r.durations.count)
        ff_json_fault(&r.json, "the numbers of stacks and of durations differ");
    ff_column_id column = ff_column(profile, FF_SPAN("cpu"), "nanoseconds", true);
    profile->timeline.clock = FF_CLOCK_RELATIVE;
    for (size_t i = 0; r.json.at && i < FF_MIN(r.samples.count, r.durations.count); i++)
        ff_add_at(profile, ff_row(profile, r.samples.items[i].node, 0, column),
                  ff_value_of((uint64_t)FF_MAX(r.durations.items[i], 0)), 1,
                  FF_MAX(r.samples.items[i].time, 0));
    free(r.stack.items);
    free(r.samples.items);
    free(r.durations.items);
    return ff_json_finish(&r.json);
}

static enum ff_match looks_like_safari(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_json_has_key(head, "recording")
               ? ff_json_probe_keys(head, "displayName", "instrumentTypes")
               : FF_MATCH_NO;
}

const struct ff_reader ff_safari_reader = {
    .name = "safari",
    .summary = "the JavaScript samples of a timeline exported from Safari",
    .probe = looks_like_safari,
    .read = read_safari,
};
