/* speedscope's JSON: shared frames, and profiles that list either samples or frames opening and
 * closing. py-spy, rbspy, dotnet-trace and others write it. */
#include "filters/read/json/input.h"
#include "filters/read/units.h"
#include "profile/labels.h"

/* A profile's members; the arrays are read once the rest is known. */
struct part {
    ff_str name, event, unit;
    uint64_t scale;
    ff_value start;
    const char *samples, *weights, *events;
    bool ours;
    int64_t tid;

    bool is_time;
    ff_column_id column;
    ff_labels_id labels;
};

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    FF_ARRAY(ff_frame_id) frames;
    FF_ARRAY(struct part) parts;
    bool timed;
};

static void read_frame(struct reader *r)
{
    ff_frame_id id = ff_intern_frame(r->profile, ff_json_frame(&r->json, r->profile, "file"));
    ff_profile_allocated(r->profile, FF_PUSH(r->frames, id));
}

static void read_shared(struct reader *r)
{
    struct ff_json *json = &r->json;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        if (!ff_span_is(ff_json_key(json), "frames"))
            ff_json_skip(json);
        else
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
                read_frame(r);
    }
}

/* The member in which our own files name the column and the thread. */
static struct part read_origin(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct part origin = {.ours = true, .tid = FF_NO_ID};
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        ff_str *text = ff_span_is(key, "event")    ? &origin.event
                       : ff_span_is(key, "unit")   ? &origin.unit
                       : ff_span_is(key, "thread") ? &origin.name
                                                   : NULL;
        if (text)
            *text = ff_intern(r->profile, ff_json_string(json));
        else if (ff_span_is(key, "tid"))
            origin.tid = ff_json_integer(json);
        else
            ff_json_skip(json);
    }
    return origin;
}

static void read_part(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct part part = {.tid = FF_NO_ID}, origin = {0};
    struct ff_unit unit = {NULL, 1};
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "name"))
            part.name = ff_intern(r->profile, ff_json_string(json));
        else if (ff_span_is(key, "unit"))
            unit = ff_base_unit(ff_json_string(json));
        else if (ff_span_is(key, "startValue"))
            part.start = ff_json_number(json);
        else if (ff_span_is(key, "samples"))
            part.samples = ff_json_skip(json);
        else if (ff_span_is(key, "weights"))
            part.weights = ff_json_skip(json);
        else if (ff_span_is(key, "events"))
            part.events = ff_json_skip(json);
        else if (ff_span_is(key, "flamefold"))
            origin = read_origin(r);
        else
            ff_json_skip(json);
    }
    part.scale = unit.scale;
    part.is_time = unit.name && strcmp(unit.name, "nanoseconds") == 0;
    if (origin.ours) {
        part.name = origin.name;
        part.event = origin.event;
        part.unit = origin.unit;
        part.tid = origin.tid;
    } else if (unit.name) {
        part.event = ff_intern_text(r->profile, part.is_time ? "time" : "space");
        part.unit = ff_intern_text(r->profile, unit.name);
    }
    part.ours = origin.ours;
    if (!part.events && !(part.samples && part.weights))
        ff_json_fault(json, "a profile has neither events nor samples and weights");
    ff_profile_allocated(r->profile, FF_PUSH(r->parts, part));
}

/* In the base unit. Times become whole nanoseconds, which drops the noise of binary fractions. */
static ff_value scaled(struct reader *r, const struct part *part, ff_value number)
{
    if (part->scale == 1)
        return number;
    ff_value limit = FF_VALUE_MAX / part->scale;
    if (number <= limit && number >= -limit)
        return ff_value_round(number * part->scale) * FF_VALUE_ONE;
    ff_json_fault(&r->json, "a weight passes the limit of 2^63 - 1 nanoseconds or bytes");
    return 0;
}

static ff_frame_id take_frame(struct reader *r)
{
    uint64_t index = (uint64_t)ff_json_integer(&r->json);
    if (index < r->frames.count)
        return r->frames.items[index];
    ff_json_fault(&r->json, "there is no frame with this number");
    return 0;
}

static void add(struct reader *r, const struct part *part, ff_node_id node, ff_value weight,
                ff_value time)
{
    ff_row_id row = ff_row(r->profile, node, part->labels, part->column);
    if (r->timed)
        ff_add_at(r->profile, row, weight, 1,
                  ff_value_round(FF_MAX(FF_MIN(time, FF_VALUE_MAX), 0)));
    else
        ff_add(r->profile, row, weight, 1);
}

static void add_samples(struct reader *r, const struct part *part)
{
    struct ff_json *json = &r->json;
    json->at = part->weights;
    ff_value time = scaled(r, part, part->start), usual = -1;
    bool weighed = ff_json_enter(json, '[');
    const char *weights = json->at;
    json->at = json->at ? part->samples : NULL;
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        ff_node_id node = FF_ROOT;
        for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
            node = ff_child(r->profile, node, take_frame(r));
        const char *samples = json->at;
        if (!weighed)
            ff_json_fault(json, "there are fewer weights than samples");
        json->at = json->at ? weights : NULL;
        ff_value weight = scaled(r, part, ff_json_number(json));
        weighed = ff_json_more(json, ']');
        weights = json->at;
        json->at = json->at ? samples : NULL;
        /* Entries that differ in weight may each be the sum of many samples. */
        if (usual >= 0 && weight != usual)
            r->profile->columns.items[part->column].counted = false;
        usual = weight;
        add(r, part, node, weight, time);
        time += weight;
    }
    if (weighed)
        ff_json_fault(json, "there are more weights than samples");
}

/* Events must nest, but producers close frames out of order, so closing one closes its callees. */
static ff_node_id close_frame(struct reader *r, ff_node_id node, ff_frame_id frame)
{
    const struct ff_node *nodes = r->profile->nodes.items;
    while (node && nodes[node].frame != frame)
        node = nodes[node].parent;
    if (!node)
        ff_json_fault(&r->json, "this event closes a frame that is not open");
    return nodes[node].parent;
}

static void add_events(struct reader *r, const struct part *part)
{
    struct ff_json *json = &r->json;
    ff_node_id node = FF_ROOT;
    ff_value since = -FF_VALUE_MAX;
    json->at = part->events;
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        ff_frame_id frame = 0;
        ff_value at = since;
        bool opens = false;
        for (bool next = ff_json_enter(json, '{'); next; next = ff_json_more(json, '}')) {
            struct ff_span key = ff_json_key(json);
            if (ff_span_is(key, "type"))
                opens = ff_span_is(ff_json_string(json), "O");
            else if (ff_span_is(key, "frame"))
                frame = take_frame(r);
            else if (ff_span_is(key, "at"))
                at = scaled(r, part, ff_json_number(json));
            else
                ff_json_skip(json);
        }
        if (at < since)
            ff_json_fault(json, "this event is earlier than the one before it");
        else if (node && at > since)
            add(r, part, node, at - since, since);
        since = at;
        node = opens ? ff_child(r->profile, node, frame) : close_frame(r, node, frame);
    }
}

/* Profiles with one unit are the threads of one column. */
static void add_parts(struct reader *r)
{
    struct ff_profile *profile = r->profile;
    r->timed = r->parts.count > 0;
    for (size_t i = 0; i < r->parts.count; i++)
        r->timed &= r->parts.items[i].is_time && !r->parts.items[i].ours;
    profile->timeline.clock = r->timed ? FF_CLOCK_RELATIVE : FF_CLOCK_NONE;
    for (size_t i = 0; i < r->parts.count && r->json.at && !profile->failure; i++) {
        struct part *part = &r->parts.items[i];
        part->column =
            ff_column(profile, ff_string(profile, part->event), ff_string(profile, part->unit).ptr,
                      part->is_time && !part->ours && !part->events);
        if (part->ours ? part->name || part->tid != FF_NO_ID : r->parts.count > 1)
            part->labels = ff_thread_labels(
                profile, (struct ff_thread){ff_string(profile, part->name), FF_NO_ID, part->tid});
        (part->events ? add_events : add_samples)(r, part);
    }
}

static bool read_speedscope(struct ff_read *read)
{
    struct reader r = {.profile = read->profile};
    struct ff_json *json = &r.json;
    for (bool more = ff_json_open(json, read) && ff_json_enter(json, '{'); more;
         more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "shared"))
            read_shared(&r);
        else if (!ff_span_is(key, "profiles"))
            ff_json_skip(json);
        else
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
                read_part(&r);
    }
    ff_json_expect_end(json);
    add_parts(&r);
    free(r.frames.items);
    free(r.parts.items);
    return ff_json_finish(json);
}

static enum ff_match looks_like_speedscope(struct ff_span head, bool whole)
{
    (void)whole;
    if (!ff_json_starts_object(head))
        return FF_MATCH_NO;
    return ff_span_has(head, "speedscope.app") || ff_json_has_key(head, "activeProfileIndex") ||
                   (ff_json_has_key(head, "shared") && ff_json_has_key(head, "frames")) ||
                   (ff_json_has_key(head, "profiles") &&
                    (ff_json_has_key(head, "startValue") || ff_json_has_key(head, "endValue")))
               ? FF_MATCH_CERTAIN
               : FF_MATCH_NO;
}

const struct ff_reader ff_speedscope_reader = {
    .name = "speedscope",
    .summary = "speedscope's JSON, from py-spy, rbspy, dotnet-trace and others",
    .probe = looks_like_speedscope,
    .read = read_speedscope,
};
