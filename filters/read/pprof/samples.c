/* pprof's samples: values, labels and times. */
#include "base/clock.h"
#include "filters/read/pprof/reader.h"
#include "filters/read/units.h"
#include "profile/labels.h"

/* A timestamp before 2001 is taken to count from somewhere else than 1970. */
#define EARLIEST_WALL_TIME (1000000000 * FF_SECOND)

/* A key that a sample repeats gets its values joined by commas. */
static ff_labels_id add_label(struct ff_pprof_in *in, ff_labels_id set, const uint64_t *label)
{
    struct ff_span key = ff_pprof_string(in, label[FF_PPROF_LABEL_KEY]);
    ff_str earlier = ff_label_value(in->profile, set, key);
    in->text.len = 0;
    if (earlier != FF_NONE) {
        ff_buf_span(&in->text, ff_string(in->profile, earlier));
        if (in->text.len > 4096)
            return set;
        ff_buf_byte(&in->text, ',');
    }
    if (label[FF_PPROF_LABEL_TEXT])
        ff_buf_span(&in->text, ff_pprof_string(in, label[FF_PPROF_LABEL_TEXT]));
    else if (!in->ours || label[FF_PPROF_LABEL_NUMBER])
        ff_buf_i64(&in->text, (int64_t)label[FF_PPROF_LABEL_NUMBER]);
    return ff_labels_with(in->profile, set, key, ff_buf_view(&in->text));
}

/* The table of strings no longer changes, so this needs no lock. */
static struct ff_span string_at(struct ff_pprof_lane *lane, uint64_t index)
{
    if (index < lane->in->strings.count)
        return lane->in->strings.items[index];
    ff_pprof_lane_fault(lane, "a label refers to a string that is not there");
    return FF_SPAN("");
}

static void read_time(struct ff_pprof_lane *lane, const uint64_t *label,
                      struct ff_pprof_sample *sample)
{
    struct ff_span unit = string_at(lane, label[FF_PPROF_LABEL_UNIT]);
    uint64_t scale = ff_span_is(unit, "nanoseconds") ? 1 : ff_base_unit(unit).scale;
    sample->timed = !__builtin_mul_overflow(label[FF_PPROF_LABEL_NUMBER], scale, &sample->time);
}

static ff_labels_id with_label(struct ff_pprof_lane *lane, ff_labels_id earlier,
                               const uint64_t *label)
{
    uint64_t text = label[FF_PPROF_LABEL_TEXT], value = text ? text : label[FF_PPROF_LABEL_NUMBER];
    struct ff_map *known = text ? &lane->text_labels : &lane->number_labels;
    uint64_t key = (uint64_t)earlier << 32 | label[FF_PPROF_LABEL_KEY];
    ff_labels_id set = ff_map_get(known, key, value);
    if (set == FF_NONE) {
        ff_pprof_lock(lane);
        set = add_label(lane->in, earlier, label);
        ff_pprof_unlock(lane);
        ff_profile_allocated(&lane->own, ff_map_put(known, key, value, set));
    }
    return set;
}

static void read_label(struct ff_pprof_lane *lane, struct ff_span bytes,
                       struct ff_pprof_sample *sample, bool keep)
{
    uint64_t label[FF_PPROF_LABEL_UNIT + 1];
    if (!ff_pb_numbers(bytes, label, FF_COUNT(label)))
        ff_pprof_lane_fault(lane, "a label is malformed");
    struct ff_span key = string_at(lane, label[FF_PPROF_LABEL_KEY]);
    uint64_t text = label[FF_PPROF_LABEL_TEXT], number = label[FF_PPROF_LABEL_NUMBER];
    bool numeric = !text && (number || label[FF_PPROF_LABEL_UNIT]);
    if (numeric && (ff_span_is(key, FF_PPROF_TIME_LABEL) || ff_span_is(key, "timestamp_ns") ||
                    ff_span_is(key, "end_timestamp_ns"))) {
        read_time(lane, label, sample);
    } else if (ff_span_is(key, FF_PPROF_BASE_LABEL)) {
        sample->base = true;
    } else if (ff_span_is(key, FF_PPROF_RUN_LABEL)) {
        sample->run = number;
    } else if (text || numeric || lane->in->ours) {
        lane->had_labels = true;
        if (keep && !lane->fault)
            sample->labels = with_label(lane, sample->labels, label);
    }
}

/* Lists may come packed, unpacked or in several parts. */
static void add_locations(struct ff_pprof_lane *lane, struct ff_span *locations,
                          struct ff_span more)
{
    struct ff_buf *joined = &lane->joined_locations;
    if (!locations->len) {
        *locations = more;
        joined->len = 0;
        return;
    }
    if (!joined->len)
        ff_buf_span(joined, *locations);
    ff_buf_span(joined, more);
    *locations = ff_buf_view(joined);
}

/* Returns the sample's locations. */
static struct ff_span decode(struct ff_pprof_lane *lane, struct ff_span bytes,
                             struct ff_pprof_sample *sample, int64_t *values, bool keep_labels)
{
    struct ff_cursor cursor = ff_cursor_over(bytes);
    struct ff_span locations = FF_SPAN("");
    size_t count = 0, types = lane->in->types.count;
    *sample = (struct ff_pprof_sample){0};
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field);) {
        if (field.number == FF_PPROF_SAMPLE_LOCATIONS) {
            add_locations(lane, &locations, field.bytes);
        } else if (field.number == FF_PPROF_SAMPLE_LABEL) {
            read_label(lane, field.bytes, sample, keep_labels);
        } else if (field.number == FF_PPROF_SAMPLE_VALUES) {
            struct ff_cursor list = ff_cursor_over(field.bytes);
            for (; ff_cursor_left(&list) && count < types; count++)
                values[count] = (int64_t)ff_pb_varint(&list);
            if (list.failed || ff_cursor_left(&list))
                count = SIZE_MAX;
        }
    }
    if (cursor.failed)
        ff_pprof_lane_fault(lane, "a sample is malformed");
    if (count != types)
        ff_pprof_lane_fault(lane, "a sample does not have one value for each sample type");
    return locations;
}

void ff_pprof_decode_block(struct ff_pprof_lane *lane)
{
    size_t types = lane->in->types.count;
    bool keep_labels = lane->own.wants & FF_WANT_LABELS;
    struct ff_cursor cursor = ff_cursor_over(lane->block);
    lane->samples.count = lane->values.count = 0;
    for (struct ff_pb_field field; ff_pprof_lane_going(lane) && ff_pb_next(&cursor, &field);) {
        if (!ff_profile_allocated(&lane->own,
                                  FF_RESERVE(lane->samples, lane->samples.count + 1) &&
                                      FF_RESERVE(lane->values, lane->values.count + types + 1)))
            return;
        struct ff_pprof_sample *sample = &lane->samples.items[lane->samples.count++];
        struct ff_span locations =
            decode(lane, field.bytes, sample, lane->values.items + lane->values.count, keep_labels);
        lane->values.count += types;
        /* Timed samples repeat their stacks; others seldom do. */
        if (!lane->fault)
            sample->node = ff_pprof_stack(lane, locations, sample->timed);
    }
    ff_profile_allocated(&lane->own,
                         !lane->joined_locations.failed && !lane->last_locations.failed);
}

static void note_time(struct ff_pprof_in *in, const struct ff_pprof_sample *sample)
{
    struct ff_timeline *timeline = &in->profile->timeline;
    if (!sample->timed) {
        in->untimed_samples++;
    } else if (!in->timed_samples++ && !(in->ours && timeline->clock)) {
        if (sample->time < EARLIEST_WALL_TIME)
            *timeline = (struct ff_timeline){FF_CLOCK_RELATIVE, false, INT64_MAX, INT64_MIN};
        else
            timeline->clock = FF_CLOCK_WALL;
    }
}

static void add_to(struct ff_pprof_in *in, const struct ff_pprof_sample *sample, ff_row_id row,
                   ff_value weight, uint64_t count)
{
    if (!sample->timed || in->untimed_samples)
        ff_add(in->profile, row, weight, count);
    else if (count <= UINT32_MAX)
        ff_add_at(in->profile, row, weight, (uint32_t)count, sample->time);
    else
        ff_pprof_fault(in, "one moment has more samples than the limit of 4 billion");
}

static void add_sample(struct ff_pprof_in *in, const struct ff_pprof_sample *sample,
                       const int64_t *values)
{
    struct ff_profile *profile = in->profile;
    note_time(in, sample);
    bool empty = true;
    for (size_t i = 0; i < in->types.count; i++)
        empty &= !values[i];
    for (size_t i = 0; i < in->targets.count; i++) {
        const struct ff_pprof_target *target = &in->targets.items[i];
        ff_value whole = (ff_value)values[target->value] * target->scale;
        ff_value count = target->count == FF_NONE ? 0 : values[target->count];
        whole = FF_MAX(FF_MIN(whole, (ff_value)UINT64_MAX), -(ff_value)UINT64_MAX);
        ff_value weight = whole * FF_VALUE_ONE;
        if (target->fraction != FF_NONE)
            weight += values[target->fraction] * FF_PPROF_BILLIONTH;
        bool before = target->side && (weight ? weight < 0 : sample->base);
        if (target->side && (before != (target->side == FF_SIDE_BEFORE) ||
                             (target->run && target->run != sample->run)))
            continue;
        /* A stack that weighs nothing at all is still a stack. */
        if (weight || count || (empty && (target->side || target->column == profile->primary)))
            add_to(in, sample, ff_row(profile, sample->node, sample->labels, target->column),
                   before ? -weight : weight, (uint64_t)(count < 0 ? -count : count));
    }
}

void ff_pprof_add_samples(struct ff_pprof_lane *lane, size_t start, size_t end)
{
    enum { AHEAD = 8 };
    struct ff_pprof_in *in = lane->in;
    const struct ff_pprof_sample *samples = lane->samples.items;
    for (size_t i = start; i < end && !in->fault; i++) {
        for (size_t t = 0; i + AHEAD < lane->samples.count && t < FF_MIN(in->targets.count, AHEAD);
             t++)
            ff_index_prefetch(&in->profile->row_index,
                              ff_row_hash(samples[i + AHEAD].node, samples[i + AHEAD].labels,
                                          in->targets.items[t].column));
        add_sample(in, &samples[i], lane->values.items + i * in->types.count);
    }
}
