/* pprof's profile.proto. The samples follow everything they refer to, so that a reader need not
 * hold them, and the default sample type comes last, to show that the file is whole. */
#include "filters/write/pprof/writer.h"

#include "codec/pprof_text.h"
#include "filters/write/entries.h"
#include "filters/write/options.h"
#include "profile/expansion.h"
#include "profile/labels.h"

struct samples {
    struct ff_pprof_out *w;
    struct ff_entries entries;
    bool diff;
    uint64_t *values;
    /* The encoded labels of set i lie between label_ends[i - 1] and label_ends[i]. */
    struct ff_buf labels;
    size_t *label_ends;
    uint32_t time_key, time_unit, base_key, base_text, run_key;
};

uint32_t ff_pprof_put_string(struct ff_pprof_out *w, struct ff_span text)
{
    size_t known = w->strings.texts.count;
    uint32_t id = ff_strtab_intern(&w->strings, text);
    if (id == known) {
        struct ff_buf escaped = {0};
        bool differs = ff_pprof_escape(&escaped, text);
        ff_pb_put_bytes(w->out, FF_PPROF_STRING, differs ? ff_buf_view(&escaped) : text);
        w->has_escapes |= differs;
        w->failed |= escaped.failed;
        ff_buf_free(&escaped);
    }
    w->failed |= id == FF_NONE;
    return id;
}

static void put_label(struct ff_pprof_out *w, struct ff_buf *into, uint32_t key, uint32_t text,
                      int64_t number, uint32_t unit)
{
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_KEY, key);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_TEXT, text);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_NUMBER, (uint64_t)number);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_UNIT, unit);
    ff_pb_put_message(into, FF_PPROF_SAMPLE_LABEL, &w->inner);
}

/* pprof's -tagfocus=tid=42 matches only a numeric label. 0 if the label is to stay text. */
static int64_t as_number(struct ff_span key, struct ff_span value)
{
    int64_t number;
    bool numeric =
        ff_span_is(key, FF_LABEL_PID) || ff_span_is(key, FF_LABEL_TID) || ff_span_is(key, "bytes");
    return numeric && ff_span_all(value, ff_is_digit) && value.ptr[0] != '0' &&
                   ff_span_to_i64(value, &number)
               ? number
               : 0;
}

static void encode_labels(struct samples *s)
{
    struct ff_pprof_out *w = s->w;
    const struct ff_profile *profile = w->profile;
    for (ff_labels_id set = 1; set < profile->label_sets.texts.count; set++) {
        struct ff_labels labels = ff_labels(profile, set);
        for (size_t i = 0; i < labels.count; i++) {
            struct ff_span key = ff_string(profile, labels.items[i].key);
            struct ff_span value = ff_string(profile, labels.items[i].value);
            int64_t number = as_number(key, value);
            uint32_t key_id = ff_pprof_put_string(w, key);
            put_label(w, &s->labels, key_id, number ? 0 : ff_pprof_put_string(w, value), number, 0);
        }
        s->label_ends[set] = s->labels.len;
    }
    if (s->entries.timed) {
        s->time_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_TIME_LABEL));
        s->time_unit = ff_pprof_put_string(w, FF_SPAN("nanoseconds"));
    }
    if (s->diff) {
        s->base_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_BASE_LABEL));
        s->base_text = ff_pprof_put_string(w, FF_SPAN("true"));
        s->run_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_RUN_LABEL));
    }
    w->failed |= s->labels.failed;
}

static void add_values(struct samples *s, const struct ff_entry *entry)
{
    struct ff_pprof_slots *slots = &s->w->slots[entry->row->column];
    int64_t whole = ff_round_carrying(entry->weight, &slots->carry);
    s->values[slots->value] += (uint64_t)whole;
    if (slots->fraction != FF_NONE)
        s->values[slots->fraction] += (uint64_t)ff_value_round(
            (entry->weight - ff_value_of((uint64_t)whole)) * (FF_VALUE_ONE / FF_PPROF_BILLIONTH));
    if (slots->count != FF_NONE && !slots->count_is_shared)
        s->values[slots->count] += entry->count;
}

static void put_sample(struct samples *s, const struct ff_entry *entry)
{
    struct ff_pprof_out *w = s->w;
    const struct ff_row *row = entry->row;
    bool base = w->profile->columns.items[row->column].side == FF_SIDE_BEFORE;
    for (ff_node_id node = row->node; node; node = w->steps[node].caller)
        ff_pb_put_varint(&w->inner, w->steps[node].location);
    ff_pb_put_message(&w->message, FF_PPROF_SAMPLE_LOCATIONS, &w->inner);
    for (size_t i = 0; i < w->value_count; i++) {
        ff_pb_put_varint(&w->inner, base ? -s->values[i] : s->values[i]);
        s->values[i] = 0;
    }
    ff_pb_put_message(&w->message, FF_PPROF_SAMPLE_VALUES, &w->inner);
    if (row->labels)
        ff_buf_add(&w->message, s->labels.data + s->label_ends[row->labels - 1],
                   s->label_ends[row->labels] - s->label_ends[row->labels - 1]);
    if (base)
        put_label(w, &w->message, s->base_key, s->base_text, 0, 0);
    if (s->diff && w->profile->columns.count > 2)
        put_label(w, &w->message, s->run_key, 0, row->column + 1, 0);
    if (s->entries.timed)
        put_label(w, &w->message, s->time_key, 0, entry->time, s->time_unit);
    ff_pb_put_message(w->out, FF_PPROF_SAMPLE, &w->message);
}

static bool same_sample(const struct samples *s, const struct ff_entry *a, const struct ff_entry *b)
{
    return a->time == b->time && a->row->node == b->row->node && a->row->labels == b->row->labels &&
           (!s->diff || a->row->column == b->row->column);
}

static void put_samples(struct samples *s)
{
    struct ff_entry entry;
    for (bool more = ff_entries_next(&s->entries, &entry); more && !s->w->out->failed;) {
        struct ff_entry first = entry;
        do
            add_values(s, &entry);
        while ((more = ff_entries_next(&s->entries, &entry)) && same_sample(s, &first, &entry));
        put_sample(s, &first);
    }
}

static bool write_pprof(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct ff_expansion how = {.each_sample = ff_writes_time(write)};
    if (!ff_check_expansion(profile, how, "pprof output", write->err))
        return false;
    struct ff_pprof_out w = {
        .plain_types = write->options.export->plain_types,
        .profile = profile,
        .out = &write->sink->buf,
        .slots = ff_zeroed(profile->columns.count, sizeof *w.slots),
        .steps = ff_zeroed(profile->nodes.count, sizeof *w.steps),
    };
    struct samples s = {
        .w = &w,
        .diff = ff_profile_is_diff(profile),
        .values = ff_zeroed(profile->columns.count * 3, sizeof *s.values),
        .label_ends = ff_zeroed(profile->label_sets.texts.count, sizeof *s.label_ends),
    };
    bool ok = w.slots && w.steps && s.values && s.label_ends && ff_entries_open(&s.entries, write);
    if (ok) {
        ff_pprof_put_string(&w, FF_SPAN(""));
        if (profile->columns.count)
            ff_pprof_put_header(&w, s.entries.timed);
        ff_pprof_put_locations(&w);
        encode_labels(&s);
        if (w.has_escapes)
            ff_pb_put_number(w.out, FF_PPROF_COMMENT,
                             ff_pprof_put_string(&w, FF_SPAN(FF_PPROF_BYTES_COMMENT)));
        if (!w.failed)
            put_samples(&s);
        ff_pb_put_number(w.out, FF_PPROF_DEFAULT_TYPE, w.default_type);
    }
    ok = ok && !w.failed && !w.message.failed && !w.inner.failed;
    ff_entries_close(&s.entries);
    ff_buf_free(&s.labels);
    free(s.label_ends);
    free(s.values);
    ff_buf_free(&w.message);
    ff_buf_free(&w.inner);
    ff_strtab_free(&w.strings);
    free(w.slots);
    free(w.steps);
    return ok || ff_fail_memory(write->err);
}

static unsigned wants_addresses_too(const struct ff_write_options *options)
{
    return ff_wants_everything(options) | FF_WANT_ADDRESSES;
}

const struct ff_writer ff_pprof_writer = {
    .wants_with = wants_addresses_too, .canonical = true, .write = write_pprof};
