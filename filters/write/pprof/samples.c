/* pprof's samples and their labels. */
#include <stdatomic.h>

#include "base/compression/deflate.h"
#include "base/parallel.h"
#include "filters/write/pprof/writer.h"
#include "profile/order.h"

enum { GAPS_AT_ONCE = 2048 };

/* Samples are written in batches. Rounding carries over from one to the next, so one thread writes
 * all but their stacks, for which it leaves gaps that all threads then fill. */
struct samples {
    struct ff_pprof_out *w;

    const struct ff_pprof_labels *labels;
    const struct ff_pprof_stacks *stacks;
    bool diff, timed;
    uint64_t *values;

    struct ff_buf batch;
    FF_ARRAY(struct gap {
        size_t at;
        struct ff_pprof_stack stack;
    })
    gaps;
    atomic_size_t next_gap;
};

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

static void fill_gaps(void *context, unsigned thread)
{
    (void)thread;
    struct samples *s = context;
    for (size_t start; (start = atomic_fetch_add(&s->next_gap, GAPS_AT_ONCE)) < s->gaps.count;)
        for (size_t i = start; i < FF_MIN(start + GAPS_AT_ONCE, s->gaps.count); i++)
            ff_pprof_copy_stack(s->stacks, s->gaps.items[i].stack,
                                s->batch.data + s->gaps.items[i].at);
}

static void write_batch(struct samples *s)
{
    s->next_gap = 0;
    ff_parallel((unsigned)FF_MIN(FF_MAX(s->w->sink->threads, 1), s->gaps.count / GAPS_AT_ONCE + 1),
                fill_gaps, s);
    ff_sink_write(s->w->sink, s->batch.data, s->batch.len);
    s->batch.len = s->gaps.count = 0;
}

/* Leaves in `message` all that follows the sample's stack. */
static void encode_rest(struct samples *s, const struct ff_entry *entry)
{
    struct ff_pprof_out *w = s->w;
    const struct ff_pprof_labels *labels = s->labels;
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
    if (s->diff && w->profile->columns.count > 2)
        put_label(w, &w->message, labels->run_key, 0, row->column + 1, 0);
    if (s->timed)
        put_label(w, &w->message, labels->time_key, 0, entry->time, labels->time_unit);
}

static void add_sample(struct samples *s, const struct ff_entry *entry)
{
    struct ff_buf *rest = &s->w->message;
    struct ff_pprof_stack stack = s->stacks->by_node[entry->row->node];
    size_t size = ff_pprof_stack_size(s->stacks, stack);
    encode_rest(s, entry);
    ff_pb_begin_bytes(&s->batch, FF_PPROF_SAMPLE, 1 + ff_pb_varint_size(size) + size + rest->len);
    ff_pb_begin_bytes(&s->batch, FF_PPROF_SAMPLE_LOCATIONS, size);
    if (ff_buf_reserve(&s->batch, size) && FF_PUSH(s->gaps, (struct gap){s->batch.len, stack}))
        s->batch.len += size;
    else
        s->w->failed = true;
    ff_buf_span(&s->batch, ff_buf_view(rest));
    rest->len = 0;
}

static bool same_sample(const struct samples *s, const struct ff_entry *a, const struct ff_entry *b)
{
    return a->time == b->time && a->row->node == b->row->node && a->row->labels == b->row->labels &&
           (!s->diff || a->row->column == b->row->column);
}

void ff_pprof_put_samples(struct ff_pprof_out *w, struct ff_entries *entries,
                          const struct ff_pprof_labels *labels,
                          const struct ff_pprof_stacks *stacks)
{
    struct samples s = {.w = w,

                        .labels = labels,
                        .stacks = stacks,
                        .diff = ff_profile_is_diff(w->profile),
                        .timed = entries->timed,
                        .values = ff_zeroed(w->value_count, sizeof *s.values)};
    size_t batch_size = ff_deflate_batch_size(w->sink->threads);
    struct ff_entry entry;
    bool more = s.values && ff_entries_next(entries, &entry);
    while (more && !w->failed && !w->out->failed) {
        struct ff_entry first = entry;
        do
            add_values(&s, &entry);
        while ((more = ff_entries_next(entries, &entry)) && same_sample(&s, &first, &entry));
        add_sample(&s, &first);
        if (!more || s.batch.len > batch_size)
            write_batch(&s);
    }
    w->failed |= !s.values || s.batch.failed;
    free(s.values);
    free(s.gaps.items);
    ff_buf_free(&s.batch);
}
