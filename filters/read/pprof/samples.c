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

static void read_time(struct ff_pprof_in *in, const uint64_t *label, struct ff_pprof_sample *sample)
{
    struct ff_span unit = ff_pprof_string(in, label[FF_PPROF_LABEL_UNIT]);
    uint64_t scale = ff_span_is(unit, "nanoseconds") ? 1 : ff_base_unit(unit).scale;
    sample->timed = !__builtin_mul_overflow(label[FF_PPROF_LABEL_NUMBER], scale, &sample->time);
}

static void read_label(struct ff_pprof_in *in, struct ff_span bytes, struct ff_pprof_sample *sample,
                       bool keep)
{
    uint64_t label[FF_PPROF_LABEL_UNIT + 1];
    if (!ff_pb_numbers(bytes, label, FF_COUNT(label)))
        ff_pprof_fault(in, "a label is malformed");
    struct ff_span key = ff_pprof_string(in, label[FF_PPROF_LABEL_KEY]);
    uint64_t text = label[FF_PPROF_LABEL_TEXT], number = label[FF_PPROF_LABEL_NUMBER];
    bool numeric = !text && (number || label[FF_PPROF_LABEL_UNIT]);
    if (numeric && (ff_span_is(key, FF_PPROF_TIME_LABEL) || ff_span_is(key, "timestamp_ns") ||
                    ff_span_is(key, "end_timestamp_ns"))) {
        read_time(in, label, sample);
    } else if (ff_span_is(key, FF_PPROF_BASE_LABEL)) {
        sample->base = true;
    } else if (ff_span_is(key, FF_PPROF_RUN_LABEL)) {
        sample->run = number;
    } else if (text || numeric || in->ours) {
        in->profile->had_labels = true;
        if (!keep || in->fault)
            return;
        struct ff_map *known = text ? &in->text_labels : &in->number_labels;
        uint64_t a = (uint64_t)sample->labels << 32 | label[FF_PPROF_LABEL_KEY];
        ff_labels_id set = ff_map_get(known, a, text ? text : number);
        if (set == FF_NONE) {
            set = add_label(in, sample->labels, label);
            ff_profile_allocated(in->profile, ff_map_put(known, a, text ? text : number, set));
        }
        sample->labels = set;
    }
}

/* Lists may come packed, unpacked or in several parts. */
static void add_locations(struct ff_pprof_in *in, struct ff_span *locations, struct ff_span more)
{
    struct ff_buf *joined = &in->joined_locations;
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

static bool decode(struct ff_pprof_in *in, struct ff_span bytes, struct ff_pprof_sample *sample,
                   bool keep_labels)
{
    struct ff_cursor cursor = ff_cursor_over(bytes);
    size_t count = 0;
    *sample = (struct ff_pprof_sample){.locations = FF_SPAN("")};
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field);) {
        if (field.number == FF_PPROF_SAMPLE_LOCATIONS) {
            add_locations(in, &sample->locations, field.bytes);
        } else if (field.number == FF_PPROF_SAMPLE_LABEL) {
            read_label(in, field.bytes, sample, keep_labels);
        } else if (field.number == FF_PPROF_SAMPLE_VALUES) {
            struct ff_cursor list = ff_cursor_over(field.bytes);
            for (; ff_cursor_left(&list) && count < in->values.count; count++)
                in->values.items[count] = (int64_t)ff_pb_varint(&list);
            if (list.failed || ff_cursor_left(&list))
                count = SIZE_MAX;
        }
    }
    if (cursor.failed)
        ff_pprof_fault(in, "a sample is malformed");
    if (count != in->values.count)
        ff_pprof_fault(in, "a sample does not have one value for each sample type");
    return !in->fault;
}

void ff_pprof_survey_sample(struct ff_pprof_in *in, struct ff_span bytes)
{
    struct ff_pprof_sample sample;
    if (!decode(in, bytes, &sample, false))
        return;
    in->has_base |= sample.base;
    for (size_t i = 0; i < in->values.count; i++)
        in->negative[i] |= in->values.items[i] < 0;
}

/* Timed samples repeat their stacks; others seldom do. */
static ff_node_id node_of(struct ff_pprof_in *in, const struct ff_pprof_sample *sample)
{
    if (!sample->timed)
        return ff_pprof_stack(in, sample->locations);
    struct ff_digest digest = ff_digest(sample->locations.ptr, sample->locations.len);
    ff_node_id node = ff_map_get(&in->stacks, digest.low, digest.high);
    if (node == FF_NONE) {
        node = ff_pprof_stack(in, sample->locations);
        ff_profile_allocated(in->profile, ff_map_put(&in->stacks, digest.low, digest.high, node));
    }
    return node;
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

void ff_pprof_add_sample(struct ff_pprof_in *in, struct ff_span bytes)
{
    struct ff_profile *profile = in->profile;
    struct ff_pprof_sample sample;
    if (!decode(in, bytes, &sample, profile->wants & FF_WANT_LABELS))
        return;
    note_time(in, &sample);
    ff_node_id node = node_of(in, &sample);
    const int64_t *values = in->values.items;
    bool empty = true;
    for (size_t i = 0; i < in->values.count; i++)
        empty &= !values[i];
    for (size_t i = 0; i < in->targets.count; i++) {
        const struct ff_pprof_target *target = &in->targets.items[i];
        ff_value whole = (ff_value)values[target->value] * target->scale;
        ff_value count = target->count == FF_NONE ? 0 : values[target->count];
        whole = FF_MAX(FF_MIN(whole, (ff_value)UINT64_MAX), -(ff_value)UINT64_MAX);
        ff_value weight = whole * FF_VALUE_ONE;
        if (target->fraction != FF_NONE)
            weight += values[target->fraction] * FF_PPROF_BILLIONTH;
        bool before = target->side && (weight ? weight < 0 : sample.base);
        if (target->side && (before != (target->side == FF_SIDE_BEFORE) ||
                             (target->run && target->run != sample.run)))
            continue;
        /* A stack that weighs nothing at all is still a stack. */
        if (weight || count || (empty && (target->side || target->column == profile->primary)))
            add_to(in, &sample, ff_row(profile, node, sample.labels, target->column),
                   before ? -weight : weight, (uint64_t)(count < 0 ? -count : count));
    }
}
