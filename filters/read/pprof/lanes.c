/* Reading samples on all cores. Threads decode a block each and add its stacks to one call tree.
 * Then they add its rows in turn, so that faults and times are met in the order of the file. */
#include "base/stages.h"
#include "filters/read/pprof/reader.h"

/* So few that a thread which needs the lock meanwhile does not go to sleep. */
enum { SAMPLES_UNDER_LOCK = 64 };

struct job {
    struct ff_pprof_blocks blocks;
    bool ended, failed;
    size_t blocks_allowed;
    struct ff_pprof_lane *lanes;
    const char *fault;
    uint64_t fault_offset;
};

void ff_pprof_lock(struct ff_pprof_lane *lane)
{
    ff_lock_soon(&lane->in->lock);
}

void ff_pprof_unlock(struct ff_pprof_lane *lane)
{
    struct ff_pprof_in *in = lane->in;
    ff_pprof_lane_fault(lane, in->fault);
    in->fault = NULL;
    if (!lane->own.failure)
        lane->own.failure = in->profile->failure;
    pthread_mutex_unlock(&in->lock);
}

/* A fault in taking a block makes it the last. */
static bool take_block(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_pprof_lane *lane = &job->lanes[index];
    if (job->ended || !job->blocks_allowed--)
        return false;
    job->ended = !job->blocks.next(job->blocks.context, lane) || lane->fault;
    lane->offset = lane->in->read->source->offset;
    return true;
}

static void decode_block(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_pprof_lane *lane = &job->lanes[index];
    ff_path_queue_clear(&lane->queue);
    ff_pprof_decode_block(lane);
    ff_pprof_settle_stacks(lane);
}

static bool add_block(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_pprof_lane *lane = &job->lanes[index];
    struct ff_profile *profile = lane->in->profile;
    size_t done = 0;
    do {
        size_t end = FF_MIN(done + SAMPLES_UNDER_LOCK, lane->samples.count);
        ff_pprof_lock(lane);
        profile->had_labels |= lane->had_labels;
        if (ff_pprof_lane_going(lane))
            ff_pprof_add_samples(lane, done, end);
        else if (!profile->failure)
            profile->failure = lane->own.failure;
        ff_pprof_unlock(lane);
        done = end;
    } while (done < lane->samples.count);
    job->fault = lane->fault;
    job->fault_offset = lane->offset;
    job->failed = !ff_pprof_lane_going(lane);
    return !job->failed;
}

static void free_lane(struct ff_pprof_lane *lane)
{
    ff_buf_free(&lane->copy);
    free(lane->samples.items);
    free(lane->values.items);
    ff_tree_lane_free(&lane->in_tree);
    ff_map_free(&lane->dropped);
    ff_map_free(&lane->text_labels);
    ff_map_free(&lane->number_labels);
    ff_buf_free(&lane->joined_locations);
    ff_buf_free(&lane->last_locations);
    free(lane->last_steps.items);
    free(lane->known_stacks);
    free(lane->unsettled.items);
    ff_path_queue_free(&lane->queue);
}

static void run_lanes(struct job *job, struct ff_pprof_in *in, unsigned threads, size_t blocks)
{
    unsigned count = ff_lanes_for(threads);
    job->blocks_allowed = blocks;
    job->lanes = ff_zeroed(count, sizeof *job->lanes);
    job->failed = !ff_profile_allocated(in->profile, job->lanes);
    if (job->failed)
        return;
    struct ff_shared_tree tree;
    ff_shared_tree_init(&tree, in->profile, count);
    for (struct ff_pprof_lane *lane = job->lanes; lane < job->lanes + count; lane++) {
        *lane = (struct ff_pprof_lane){.in = in, .own.wants = in->profile->wants};
        ff_tree_lane_init(&lane->in_tree, &tree, &lane->own);
    }
    ff_run_stages(&(struct ff_stages){take_block, decode_block, add_block, job}, threads);
    for (unsigned i = 0; i < count; i++)
        free_lane(&job->lanes[i]);
    ff_shared_tree_finish(&tree);
    free(job->lanes);
}

void ff_pprof_read_samples(struct ff_pprof_in *in, struct ff_pprof_blocks blocks)
{
    struct job job = {.blocks = blocks};
    run_lanes(&job, in, 1, FF_PPROF_BLOCKS_READ_ALONE);
    unsigned threads = job.ended || job.failed ? 0 : ff_thread_count(in->read->options->threads);
    if (threads > 1)
        ff_pprof_decode_all_locations(in);
    if (threads)
        run_lanes(&job, in, threads, SIZE_MAX);
    in->fault = job.fault;
    in->fault_offset = job.fault ? job.fault_offset : 0;
}
