/* pprof's samples and their labels. */
#include <stdatomic.h>

#include "base/parallel.h"
#include "filters/write/pprof/writer.h"
#include "profile/order.h"

enum { GAPS_AT_ONCE = 2048 };

static void put_label(struct ff_pprof_out *w, struct ff_buf *into, uint32_t key, uint32_t text,
                      int64_t number, uint32_t unit)
{
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_KEY, key);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_TEXT, text);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_UNIT, unit);
    ff_pb_put_number(&w->inner, FF_PPROF_LABEL_NUMBER, (uint64_t)number);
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

static void encode_set(struct ff_pprof_out *w, struct ff_pprof_labels *labels, ff_labels_id id)
{
    struct ff_labels set = ff_labels(w->profile, id);
    size_t start = labels->encoded.len;
    for (size_t i = 0; i < set.count; i++) {
        struct ff_span key = ff_string(w->profile, set.items[i].key);
        struct ff_span value = ff_string(w->profile, set.items[i].value);
        int64_t number = as_number(key, value);
        uint32_t key_id = ff_pprof_put_string(w, key);
        put_label(w, &labels->encoded, key_id, number ? 0 : ff_pprof_put_string(w, value), number,
                  0);
    }
    labels->sets[id] = (struct ff_pprof_label_set){start, labels->encoded.len - start};
}

static int compare_sets(const void *a, const void *b, void *profile)
{
    return ff_labels_compare(profile, *(const ff_labels_id *)a, *(const ff_labels_id *)b);
}

void ff_pprof_put_labels(struct ff_pprof_out *w, struct ff_pprof_labels *labels, bool timed)
{
    const struct ff_profile *profile = w->profile;
    if (timed) {
        labels->time_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_TIME_LABEL));
        labels->time_unit = ff_pprof_put_string(w, FF_SPAN("nanoseconds"));
    }
    if (ff_profile_is_diff(profile)) {
        labels->base_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_BASE_LABEL));
        labels->base_text = ff_pprof_put_string(w, FF_SPAN("true"));
        labels->run_key = ff_pprof_put_string(w, FF_SPAN(FF_PPROF_RUN_LABEL));
    }
    size_t sets = profile->label_sets.texts.count, count = 0;
    labels->sets = ff_zeroed(sets, sizeof *labels->sets);
    ff_labels_id *used = labels->sets ? ff_zeroed(sets, sizeof *used) : NULL;
    for (size_t i = 0; used && i < profile->rows.count; i++)
        used[profile->rows.items[i].labels] = true;
    for (ff_labels_id id = 1; used && id < sets; id++)
        if (used[id])
            used[count++] = id;
    ff_sort(used, count, sizeof *used, compare_sets, profile);
    for (size_t i = 0; i < count; i++)
        encode_set(w, labels, used[i]);
    w->failed |= !used || labels->encoded.failed;
    free(used);
}

static void add_values(struct ff_pprof_samples *s, const struct ff_entry *entry)
{
    struct ff_pprof_slots *slots = &s->scratch.slots[entry->row->column];
    int64_t whole = ff_round_carrying(entry->weight, &slots->carry);
    s->values[slots->value] += (uint64_t)whole;
    if (slots->fraction != FF_NONE)
        s->values[slots->fraction] += (uint64_t)ff_value_round(
            (entry->weight - ff_value_of((uint64_t)whole)) * (FF_VALUE_ONE / FF_PPROF_BILLIONTH));
    if (slots->count != FF_NONE && !slots->count_is_shared)
        s->values[slots->count] += entry->count;
}

struct filling {
    const struct ff_pprof_stacks *stacks;
    const struct ff_pprof_batch *batch;
    atomic_size_t next;
};

static void fill_gaps(void *context, unsigned thread)
{
    (void)thread;
    struct filling *filling = context;
    const struct ff_pprof_batch *batch = filling->batch;
    const struct ff_pprof_gap *gaps = batch->gaps.items;
    for (size_t start;
         (start = atomic_fetch_add(&filling->next, GAPS_AT_ONCE)) < batch->gaps.count;)
        for (size_t i = start; i < FF_MIN(start + GAPS_AT_ONCE, batch->gaps.count); i++)
            ff_pprof_copy_stack(filling->stacks, gaps[i].stack, batch->bytes.data + gaps[i].at);
}

void ff_pprof_write_batch(struct ff_sink *sink, const struct ff_pprof_stacks *stacks,
                          struct ff_pprof_batch *batch)
{
    ff_parallel((unsigned)FF_MIN(FF_MAX(sink->threads, 1), batch->gaps.count / GAPS_AT_ONCE + 1),
                fill_gaps, &(struct filling){.stacks = stacks, .batch = batch});
    ff_sink_write(sink, batch->bytes.data, batch->bytes.len);
    batch->bytes.len = batch->gaps.count = 0;
}

/* Leaves in `message` all that follows the sample's stack. */
static void encode_rest(struct ff_pprof_samples *s, const struct ff_entry *entry)
{
    struct ff_pprof_out *w = &s->scratch;
    const struct ff_pprof_labels *labels = &s->labels;
    const struct ff_row *row = entry->row;
    bool base = w->profile->columns.items[row->column].side == FF_SIDE_BEFORE;
    for (size_t i = 0; i < w->value_count; i++) {
        ff_pb_put_varint(&w->inner, base ? -s->values[i] : s->values[i]);
        s->values[i] = 0;
    }
    ff_pb_put_message(&w->message, FF_PPROF_SAMPLE_VALUES, &w->inner);
    if (row->labels)
        ff_buf_add(&w->message, labels->encoded.data + labels->sets[row->labels].start,
                   labels->sets[row->labels].size);
    if (base)
        put_label(w, &w->message, labels->base_key, labels->base_text, 0, 0);
    if (ff_profile_is_diff(s->scratch.profile) && w->profile->columns.count > 2)
        put_label(w, &w->message, labels->run_key, 0, row->column + 1, 0);
    if (s->entries.timed)
        put_label(w, &w->message, labels->time_key, 0, entry->time, labels->time_unit);
}

static void add_sample(struct ff_pprof_samples *s, const struct ff_entry *entry,
                       struct ff_pprof_batch *batch)
{
    struct ff_buf *rest = &s->scratch.message;
    struct ff_pprof_stack stack = s->stacks.by_node[entry->row->node];
    size_t size = ff_pprof_stack_size(&s->stacks, stack);
    encode_rest(s, entry);
    ff_pb_begin_bytes(&batch->bytes, FF_PPROF_SAMPLE,
                      1 + ff_pb_varint_size(size) + size + rest->len);
    ff_pb_begin_bytes(&batch->bytes, FF_PPROF_SAMPLE_LOCATIONS, size);
    if (ff_buf_reserve(&batch->bytes, size) &&
        FF_PUSH(batch->gaps, (struct ff_pprof_gap){batch->bytes.len, stack}))
        batch->bytes.len += size;
    else
        s->scratch.failed = true;
    ff_buf_span(&batch->bytes, ff_buf_view(rest));
    rest->len = 0;
}

static bool same_sample(const struct ff_pprof_samples *s, const struct ff_entry *a,
                        const struct ff_entry *b)
{
    return a->time == b->time && a->row->node == b->row->node && a->row->labels == b->row->labels &&
           (!ff_profile_is_diff(s->scratch.profile) || a->row->column == b->row->column);
}

void ff_pprof_prepare_batch(struct ff_pprof_samples *s, struct ff_pprof_batch *batch, size_t size)
{
    if (!s->started)
        s->more = ff_entries_next(&s->entries, &s->next);
    s->started = true;
    while (s->more && batch->bytes.len <= size && !s->scratch.failed) {
        struct ff_entry first = s->next;
        do
            add_values(s, &s->next);
        while ((s->more = ff_entries_next(&s->entries, &s->next)) &&
               same_sample(s, &first, &s->next));
        add_sample(s, &first, batch);
    }
    s->scratch.failed |=
        batch->bytes.failed || s->scratch.message.failed || s->scratch.inner.failed;
}
