#include "filters/read/jfr/queue.h"

/* async-profiler batches at most 1,000 samples. */
enum { MAX_BATCH = 1024 };

static void add(struct ff_profile *profile, ff_row_id row, const struct ff_jfr_sample *sample)
{
    ff_value weight = sample->weight;
    if (sample->count > 1 && sample->count <= MAX_BATCH && (profile->wants & FF_WANT_TIME)) {
        int64_t step = FF_MIN(sample->span, INT64_MAX - sample->time) / (sample->count - 1);
        for (uint32_t i = 0; i < sample->count; i++)
            ff_add_at(profile, row, weight, 1, sample->time + step * i);
        return;
    }
    if (sample->count > 1)
        weight = weight > FF_VALUE_MAX / sample->count ? FF_VALUE_MAX + 1 : weight * sample->count;
    ff_add_at(profile, row, weight, sample->count, sample->time);
}

/* Keys of stacks are serial numbers, which leave room for a column's id. */
static bool has_key(const struct ff_jfr_sample *sample)
{
    return sample->stack <= UINT32_MAX;
}

static uint64_t first_key(const struct ff_jfr_sample *sample)
{
    return (uint64_t)sample->column << 32 | sample->stack;
}

static uint64_t second_key(const struct ff_jfr_sample *sample)
{
    return (uint64_t)sample->labels << 32 | sample->leaf;
}

static ff_row_id row_of(struct ff_jfr_queue *queue, const struct ff_jfr_sample *sample)
{
    ff_row_id row = ff_map_get(&queue->rows, first_key(sample), second_key(sample));
    if (row != FF_NONE && has_key(sample))
        return row;
    struct ff_profile *profile = queue->stacks->profile;
    ff_node_id node = ff_jfr_stack(queue->stacks, sample->stack);
    row = ff_row(profile, sample->leaf ? ff_child(profile, node, sample->leaf) : node,
                 sample->labels, sample->column);
    if (row != FF_NONE && has_key(sample))
        ff_profile_allocated(profile,
                             ff_map_put(&queue->rows, first_key(sample), second_key(sample), row));
    return row;
}

void ff_jfr_flush(struct ff_jfr_queue *queue)
{
    struct ff_profile *profile = queue->stacks->profile;
    const struct ff_jfr_sample *samples = queue->samples;
    size_t count = queue->count;
    ff_row_id rows[FF_JFR_QUEUE_LENGTH];
    for (size_t i = 0; i < count; i++)
        ff_map_prefetch(&queue->rows, first_key(&samples[i]), second_key(&samples[i]));
    for (size_t i = 0; i < count; i++) {
        rows[i] = row_of(queue, &samples[i]);
        if (rows[i] != FF_NONE)
            ff_prefetch(&profile->rows.items[rows[i]]);
    }
    for (size_t i = 0; i < count; i++)
        add(profile, rows[i], &samples[i]);
    queue->count = 0;
}

void ff_jfr_queue_close(struct ff_jfr_queue *queue)
{
    ff_jfr_flush(queue);
    ff_map_free(&queue->rows);
}
