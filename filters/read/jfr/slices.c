/* A JFR chunk's events, a slice at a time. Threads decode slices and look for the samples' rows.
 * Then they add the samples in turn, so the profile grows as it does with one thread. */
#include "base/parallel.h"
#include "base/stages.h"
#include "filters/read/jfr/events.h"

/* async-profiler batches at most 1,000 samples. */
enum { MAX_BATCH = 1024, SLICES_FOR_A_THREAD = 8, AHEAD = 16 };

struct lane {
    struct ff_jfr_slice slice;
    char apart[FF_CACHE_LINE];
};

struct job {
    struct ff_jfr_events *events;
    struct ff_jfr_rows rows;
    struct lane *lanes;
    size_t next_slice;
    uint64_t thread; /* of the latest sample */
    ff_labels_id labels;
};

static void add(struct ff_profile *profile, const struct ff_jfr_sample *sample)
{
    ff_row_id row = sample->row;
    bool counted =
        sample->by_period && ff_column_unit(profile, profile->rows.items[row].column)[0] == 's';
    ff_value weight = counted ? FF_VALUE_ONE : sample->weight;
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

static void make_row(struct job *job, struct ff_jfr_sample *sample)
{
    struct ff_jfr_stacks *stacks = &job->events->stacks;
    struct ff_profile *profile = stacks->profile;
    ff_frame_id leaf = sample->leaf_class ? ff_jfr_class_frame(stacks, sample->leaf_class) : 0;
    ff_column_id column = ff_jfr_column_of(job->events, sample, leaf);
    sample->row = FF_JFR_NO_ROW;
    if (column != FF_NONE) {
        ff_node_id node = ff_jfr_stack(stacks, sample->stack);
        sample->row =
            ff_row(profile, leaf ? ff_child(profile, node, leaf) : node, job->labels, column);
    }
    ff_profile_allocated(profile, ff_jfr_remember_row(&job->rows, sample));
}

static bool take_slice(void *context, unsigned lane)
{
    struct job *job = context;
    if (job->next_slice == job->events->slices.count)
        return false;
    job->lanes[lane].slice.after = job->events->slices.items[job->next_slice++];
    return true;
}

static void decode_slice(void *context, unsigned lane)
{
    struct job *job = context;
    struct ff_jfr_slice *slice = &job->lanes[lane].slice;
    ff_jfr_decode_slice(job->events, slice);
    ff_jfr_find_rows(&job->rows, slice->samples.items, slice->samples.count);
}

static bool add_slice(void *context, unsigned lane)
{
    struct job *job = context;
    struct ff_jfr_slice *slice = &job->lanes[lane].slice;
    struct ff_profile *profile = job->events->profile;
    struct ff_jfr_sample *end = slice->samples.items + slice->samples.count;
    for (struct ff_jfr_sample *sample = slice->samples.items; sample != end && !profile->failure;
         sample++) {
        if (end - sample > AHEAD && sample[AHEAD].row < FF_JFR_NO_ROW)
            ff_prefetch(&profile->rows.items[sample[AHEAD].row]);
        /* Consecutive events are usually from the same thread. */
        if (job->labels == FF_NONE || job->thread != sample->thread) {
            job->thread = sample->thread;
            job->labels = ff_jfr_thread(&job->events->stacks, sample->thread);
        }
        if (sample->row == FF_NONE)
            ff_jfr_find_rows(&job->rows, sample, 1);
        if (sample->row == FF_NONE)
            make_row(job, sample);
        if (sample->row < FF_JFR_NO_ROW)
            add(profile, sample);
    }
    ff_jfr_fault(job->events->jfr_chunk, slice->jfr_chunk.fault);
    return !profile->failure && !job->events->jfr_chunk->fault;
}

void ff_jfr_add_events(struct ff_jfr_events *events, unsigned threads)
{
    struct ff_profile *profile = events->profile;
    unsigned useful = (unsigned)FF_MIN(threads, events->slices.count / SLICES_FOR_A_THREAD + 1);
    unsigned count = ff_lanes_for(useful);
    struct job job = {.events = events,
                      .rows.by_thread = profile->wants & FF_WANT_LABELS,
                      .lanes = ff_zeroed(count, sizeof *job.lanes),
                      .labels = FF_NONE};
    bool ok = job.lanes && !profile->failure;
    for (unsigned i = 0; ok && i < count; i++) {
        job.lanes[i].slice.jfr_chunk = *events->jfr_chunk;
        ok = FF_RESERVE(job.lanes[i].slice.samples, FF_JFR_SLICE_SAMPLES);
    }
    if (ff_profile_allocated(profile, ok)) {
        ff_jfr_find_all_stacks(&events->stacks, threads);
        ff_run_stages(&(struct ff_stages){take_slice, decode_slice, add_slice, &job}, useful);
    }
    for (unsigned i = 0; job.lanes && i < count; i++)
        free(job.lanes[i].slice.samples.items);
    free(job.lanes);
    ff_jfr_rows_free(&job.rows);
    ff_jfr_end_chunk(events);
}
