#include "filters/read/jfr_queue.h"

/* async-profiler batches at most 1,000 samples. */
enum { LARGEST_BATCH = 1024 };

static void add(struct ff_profile *profile, ff_row_id row, const struct ff_jfr_sample *sample)
{
    ff_value weight = sample->weight;
    if (sample->count > 1 && sample->count <= LARGEST_BATCH && (profile->wants & FF_WANT_TIME)) {
        int64_t step = FF_MIN(sample->span, INT64_MAX - sample->time) / (sample->count - 1);
        for (uint32_t i = 0; i < sample->count; i++)
            ff_add_at(profile, row, weight, 1, sample->time + step * i);
        return;
    }
    if (sample->count > 1)
        weight = weight > FF_VALUE_MAX / sample->count ? FF_VALUE_MAX + 1 : weight * sample->count;
    ff_add_at(profile, row, weight, sample->count, sample->time);
}

static void prefetch(const struct ff_index *index, uint64_t hash)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[ff_index_probe(hash).at & index->mask]);
}

/* The prefetches guess the tables' hashes; a wrong guess costs only time. */
void ff_jfr_flush(struct ff_jfr_queue *queue)
{
    struct ff_profile *profile = queue->stacks->profile;
    const struct ff_map *known = &queue->stacks->nodes;
    const struct ff_jfr_sample *samples = queue->samples;
    size_t count = queue->count;
    ff_node_id nodes[FF_JFR_QUEUE_LENGTH];
    ff_row_id rows[FF_JFR_QUEUE_LENGTH];
    for (size_t i = 0; known->slots && i < count; i++)
        __builtin_prefetch(&known->slots[(ff_hash_pair(samples[i].stack, 0) >> 32) & known->mask]);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = ff_jfr_stack(queue->stacks, samples[i].stack);
        if (samples[i].leaf) {
            __builtin_prefetch(&profile->nodes.items[nodes[i]]);
            prefetch(&profile->node_index, ff_hash_pair(nodes[i], samples[i].leaf));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (samples[i].leaf)
            nodes[i] = ff_child(profile, nodes[i], samples[i].leaf);
        prefetch(&profile->row_index,
                 ff_hash_pair(nodes[i], (uint64_t)samples[i].labels << 32 | samples[i].column));
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = ff_row(profile, nodes[i], samples[i].labels, samples[i].column);
    for (size_t i = 0; i < count; i++)
        add(profile, rows[i], &samples[i]);
    queue->count = 0;
}
