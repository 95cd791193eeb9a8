/* pprof's sample types as columns: as our comments describe them, or else by their names. */
#include "filters/read/pprof/reader.h"
#include "filters/read/units.h"
#include "profile/origin.h"

/* Finds " KEY=VALUE" or " KEY" in a comment of ours. */
static bool find_fact(struct ff_span comment, const char *key, struct ff_span *value)
{
    while (comment.len) {
        *value = ff_span_split(&comment, ' ');
        if (ff_span_is(ff_span_split(value, '='), key))
            return true;
    }
    *value = FF_SPAN("");
    return false;
}

static bool has_fact(struct ff_span comment, const char *key)
{
    struct ff_span value;
    return find_fact(comment, key, &value);
}

/* Valid until the next call. */
static struct ff_span text_fact(struct ff_pprof_in *in, struct ff_span comment, const char *key)
{
    struct ff_span value;
    find_fact(comment, key, &value);
    in->text.len = 0;
    while (value.len) {
        uint64_t byte = (unsigned char)value.ptr[0];
        bool escaped = byte == '%' && value.len >= 3 &&
                       ff_span_hex_to_u64((struct ff_span){value.ptr + 1, 2}, &byte);
        ff_buf_byte(&in->text, (char)byte);
        value = ff_span_from(value, escaped ? 3 : 1);
    }
    return ff_buf_view(&in->text);
}

/* -1 if there is none. */
static int64_t number_fact(struct ff_span comment, const char *key)
{
    struct ff_span value;
    int64_t number;
    return find_fact(comment, key, &value) && ff_span_to_i64(value, &number) && number >= 0 ? number
                                                                                            : -1;
}

static bool comment_at(const struct ff_pprof_in *in, size_t i, const char *kind,
                       struct ff_span *facts)
{
    if (in->comments.items[i] >= in->strings.count)
        return false;
    *facts = in->strings.items[in->comments.items[i]];
    return ff_span_eat(facts, kind) && ff_span_eat(facts, " ");
}

bool ff_pprof_is_ours(const struct ff_pprof_in *in)
{
    struct ff_span facts;
    for (size_t i = 0; i < in->comments.count; i++)
        if (comment_at(in, i, FF_PPROF_PROFILE_COMMENT, &facts))
            return true;
    return false;
}

static uint32_t type_named(struct ff_pprof_in *in, struct ff_span name)
{
    for (uint32_t i = 0; name.len && i < in->types.count; i++)
        if (ff_span_equal(ff_pprof_string(in, in->types.items[i].name), name))
            return i;
    return FF_NONE;
}

static void add_target(struct ff_pprof_in *in, struct ff_pprof_target target,
                       struct ff_column column, bool primary)
{
    column.counted = target.count != FF_NONE;
    column.side = target.side;
    target.column = ff_add_column(in->profile, column);
    ff_profile_allocated(in->profile, FF_PUSH(in->targets, target));
    if (primary)
        in->profile->primary = target.column;
}

/* pprof keeps the comments of all the files that it merges, so there may be several of these. */
static bool read_profile_comment(struct ff_pprof_in *in, struct ff_span facts, bool first)
{
    struct ff_profile *profile = in->profile;
    if (number_fact(facts, "version") > FF_PPROF_VERSION)
        return ff_fail(in->read->err, "a later release of flamefold wrote it") ||
               ff_way_out(in->read->err, "use that to read it");
    struct ff_span clock = text_fact(in, facts, "clock");
    if (clock.len && profile->timeline.clock != FF_CLOCK_RELATIVE)
        profile->timeline.clock = ff_span_is(clock, "wall") ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    int64_t start = number_fact(facts, "start"), end = number_fact(facts, "end");
    if (start >= 0 && end >= 0) {
        ff_timeline_include(&profile->timeline, start);
        ff_timeline_include(&profile->timeline, end);
    }
    ff_str command = ff_intern(profile, text_fact(in, facts, "command"));
    ff_str host = ff_intern(profile, text_fact(in, facts, "host"));
    profile->command = first || command == profile->command ? command : 0;
    profile->host = first || host == profile->host ? host : 0;
    int64_t lost = number_fact(facts, "lost");
    profile->lost += lost > 0 ? (uint64_t)lost : 0;
    profile->timeline.timed |= clock.len && has_fact(facts, "timed");
    profile->one_event |= has_fact(facts, "one-event");
    profile->normalized |= has_fact(facts, "normalized");
    return true;
}

static void read_column_comment(struct ff_pprof_in *in, struct ff_span facts)
{
    struct ff_pprof_target target = {.scale = 1};
    target.value = type_named(in, text_fact(in, facts, "value"));
    target.count = type_named(in, text_fact(in, facts, "count"));
    target.fraction = type_named(in, text_fact(in, facts, "fraction"));
    struct ff_span side = text_fact(in, facts, "side");
    if (side.len) {
        target.side = ff_span_is(side, "before") ? FF_SIDE_BEFORE : FF_SIDE_AFTER;
        target.run = (uint64_t)FF_MAX(number_fact(facts, "run"), 0);
    }
    for (size_t i = 0; i < in->targets.count; i++) {
        const struct ff_pprof_target *other = &in->targets.items[i];
        if (!other->side != !target.side ||
            (other->value == target.value && other->side == target.side &&
             other->run == target.run))
            return;
    }
    struct ff_column column = {0};
    column.name = ff_intern(in->profile, text_fact(in, facts, "name"));
    column.unit = ff_intern(in->profile, text_fact(in, facts, "unit"));
    column.source = ff_intern(in->profile, text_fact(in, facts, "source"));
    if (target.value != FF_NONE)
        add_target(in, target, column, has_fact(facts, "primary"));
}

/* Go calls the unit of everything that it counts "count". */
static struct ff_span unit_of_count(struct ff_span name)
{
    return ff_span_ends(name, "samples") || ff_span_is(name, "sample") ? FF_SPAN("samples")
           : ff_span_ends(name, "objects")                             ? FF_SPAN("objects")
           : ff_span_is(name, "goroutine")                             ? FF_SPAN("goroutines")
           : ff_span_is(name, "contentions")                           ? name
                                                                       : FF_SPAN("");
}

static void add_type(struct ff_pprof_in *in, uint32_t type, enum ff_side side, bool primary)
{
    struct ff_span name = ff_pprof_string(in, in->types.items[type].name);
    struct ff_span unit = ff_pprof_string(in, in->types.items[type].unit);
    struct ff_unit base = ff_base_unit(unit);
    unit = base.name                   ? ff_span_of(base.name)
           : ff_span_is(unit, "count") ? unit_of_count(name)
                                       : unit;
    uint32_t count = ff_span_is(unit, "samples") ? type
                     : in->types.count == 2      ? type_named(in, FF_SPAN("samples"))
                                                 : FF_NONE;
    add_target(in, (struct ff_pprof_target){0, type, count, FF_NONE, base.scale, side, 0},
               (struct ff_column){.name = ff_intern(in->profile, name),
                                  .unit = ff_intern(in->profile, unit)},
               primary);
}

static uint32_t chosen_type(struct ff_pprof_in *in)
{
    const char *event = in->read->options->event;
    uint32_t type = event ? type_named(in, ff_span_of(event)) : FF_NONE;
    if (type == FF_NONE)
        type = type_named(in, ff_pprof_string(in, in->numbers[FF_PPROF_DEFAULT_TYPE]));
    return type == FF_NONE ? (uint32_t)in->types.count - 1 : type;
}

static void add_types(struct ff_pprof_in *in)
{
    const char *name = in->read->source->name;
    uint32_t chosen = chosen_type(in);
    if (in->has_base || in->negative[chosen]) {
        if (!in->has_base)
            ff_note(in->read->diag, "%s: read as a diff, with its negative values as the base",
                    name);
        add_type(in, chosen, FF_SIDE_BEFORE, false);
        add_type(in, chosen, FF_SIDE_AFTER, true);
        return;
    }
    in->profile->one_event = true;
    for (uint32_t type = 0; type < in->types.count; type++) {
        if (!in->negative[type]) {
            add_type(in, type, FF_SIDE_NONE, type == chosen);
        } else if (!in->read->options->event) {
            struct ff_span left = ff_pprof_string(in, in->types.items[type].name);
            ff_warn(in->read->diag,
                    "%s: left out %.*s, which has negative values; --event reads it as a diff",
                    name, FF_SHOW(left));
        }
    }
}

static void read_recording_time(struct ff_pprof_in *in)
{
    struct ff_timeline *timeline = &in->profile->timeline;
    uint64_t start = in->numbers[FF_PPROF_TIME], duration = in->numbers[FF_PPROF_DURATION];
    if ((!start && !duration) || start > INT64_MAX || duration > INT64_MAX - start)
        return;
    timeline->clock = start ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    ff_timeline_include(timeline, (int64_t)start);
    ff_timeline_include(timeline, (int64_t)(start + duration));
}

/* profile.proto has no command line, but its first mapping is the main binary. */
static void read_program(struct ff_pprof_in *in)
{
    uint64_t fields[FF_PPROF_MAPPING_FILE + 1];
    if (!in->mappings.records.count ||
        !ff_pb_numbers(in->mappings.records.items[0].bytes, fields, FF_COUNT(fields)) ||
        fields[FF_PPROF_MAPPING_FILE] >= in->strings.count)
        return;
    struct ff_span file = in->strings.items[fields[FF_PPROF_MAPPING_FILE]];
    if (!ff_span_starts(file, "[") && !ff_span_ends(file, ".so") && !ff_span_has(file, ".so."))
        ff_set_command(in->profile, file, '\0');
}

/* In a file of ours with no sides, this shows that pprof has subtracted another from it. */
static bool has_negative_weights(struct ff_pprof_in *in)
{
    for (size_t i = 0; i < in->types.count; i++)
        if (in->negative[i] &&
            !ff_span_is(ff_pprof_string(in, in->types.items[i].unit), "billionths"))
            return true;
    return in->has_base;
}

bool ff_pprof_add_columns(struct ff_pprof_in *in)
{
    bool subtracted = has_negative_weights(in);
    struct ff_span facts;
    for (size_t i = 0, files = 0; in->ours && i < in->comments.count && !in->profile->failure;
         i++) {
        if (comment_at(in, i, FF_PPROF_PROFILE_COMMENT, &facts) &&
            !read_profile_comment(in, facts, !files++))
            return false;
        if (comment_at(in, i, FF_PPROF_COLUMN_COMMENT, &facts) &&
            (!subtracted || has_fact(facts, "side")))
            read_column_comment(in, facts);
    }
    if (!in->ours) {
        read_recording_time(in);
        read_program(in);
    }
    if (!in->targets.count && in->types.count)
        add_types(in);
    return true;
}
