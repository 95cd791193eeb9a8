/* Adds a batch's samples to the profile. Several threads may build the stacks, from one cut to the
 * next each. The samples are added in their order. */
#include "base/parallel.h"
#include "base/stages.h"
#include "stacks/state.h"

/* Rows are found a run at a time, so that their cache misses overlap. */
enum { RUN = 32 };
/* More builders than this would outrun the one that adds the rows. */
enum { MAX_BUILDERS = 6, MAX_LANES = FF_LANES_FOR_A_THREAD * MAX_BUILDERS, CUTS_FOR_A_BUILDER = 2 };

struct ff_stacks_build_lane {
    struct ff_stacks_cursor start;
    FF_ARRAY(struct ff_stacks_place) places;
    struct ff_profile own; /* only notes failures */
    struct ff_tree_lane in_tree;
    struct ff_stacks_paths paths;
};

struct job {
    struct ff_stacks *stacks;
    const struct ff_stacks_batch *batch;
    size_t next_cut;
    struct ff_stacks_build_lane *lanes;
};

static void add_run(struct ff_stacks *stacks, const struct ff_stacks_item *items,
                    struct ff_stacks_place *places, size_t count)
{
    const struct ff_profile *profile = stacks->builder.names.profile;
    ff_column_id columns[RUN];
    for (size_t i = 0; i < count; i++) {
        struct ff_span core = stacks->events.items[items[i].event].core;
        if (core.len)
            places[i].labels = ff_stacks_label_core(stacks, places[i].labels, core);
        columns[i] = ff_stacks_event_column(stacks, items[i].event);
        ff_index_prefetch(&profile->row_index,
                          ff_row_hash(places[i].node, places[i].labels, columns[i]));
    }
    for (size_t i = 0; i < count; i++)
        ff_stacks_add(stacks, places[i], columns[i], items[i].weight, 1, items[i].time);
}

static void add_alone(struct ff_stacks *stacks, const struct ff_stacks_batch *batch)
{
    struct ff_stacks_builder *builder = &stacks->builder;
    struct ff_stacks_cursor cursor = {0};
    while (cursor.item < batch->items.count && !builder->names.profile->failure) {
        const struct ff_stacks_item *items = batch->items.items + cursor.item;
        size_t count = FF_MIN(batch->items.count - cursor.item, RUN);
        struct ff_stacks_place places[RUN];
        for (size_t i = 0; i < count; i++)
            places[i] = ff_stacks_build(builder, &builder->paths, batch, &cursor);
        add_run(stacks, items, places, count);
    }
}

static bool take_cut(void *context, unsigned index)
{
    struct job *job = context;
    const struct ff_stacks_batch *batch = job->batch;
    struct ff_stacks_build_lane *lane = &job->lanes[index];
    if (job->next_cut == batch->cuts.count)
        return false;
    lane->start = batch->cuts.items[job->next_cut++];
    bool is_last = job->next_cut == batch->cuts.count;
    size_t end = is_last ? batch->items.count : batch->cuts.items[job->next_cut].item;
    lane->places.count = end - lane->start.item;
    return true;
}

static void build_stacks(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_stacks_build_lane *lane = &job->lanes[index];
    struct ff_stacks_cursor cursor = lane->start;
    if (!ff_profile_allocated(&lane->own, FF_RESERVE(lane->places, lane->places.count)))
        return;
    ff_tree_lane_enter(&lane->in_tree);
    for (size_t i = 0; i < lane->places.count; i++)
        lane->places.items[i] =
            ff_stacks_build(&job->stacks->builder, &lane->paths, job->batch, &cursor);
    ff_tree_lane_leave(&lane->in_tree);
}

static bool add_samples(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_stacks_build_lane *lane = &job->lanes[index];
    struct ff_profile *profile = job->stacks->builder.names.profile;
    const struct ff_stacks_item *items = job->batch->items.items + lane->start.item;
    if (lane->own.failure)
        profile->failure = lane->own.failure;
    for (size_t i = 0; i < lane->places.count && !profile->failure; i += RUN)
        add_run(job->stacks, items + i, lane->places.items + i,
                FF_MIN(lane->places.count - i, RUN));
    return !profile->failure;
}

/* Those that are left after a lack of memory. */
static void name_other_sites(struct ff_stacks_names *names, const struct ff_stacks_batch *batch)
{
    for (size_t site = names->sites.count - batch->sites.count; site < names->sites.count; site++)
        if (!names->frames.items[site].count)
            ff_stacks_name_site(names, (uint32_t)site);
}

void ff_stacks_add_batch(struct ff_stacks *stacks, const struct ff_stacks_batch *batch)
{
    if (batch->cuts.count && !stacks->build_lanes)
        stacks->build_lanes = calloc(MAX_LANES, sizeof *stacks->build_lanes);
    if (!batch->cuts.count || !stacks->build_lanes) {
        add_alone(stacks, batch);
        return;
    }
    size_t useful = FF_MIN(FF_MAX(batch->cuts.count / CUTS_FOR_A_BUILDER, 1), MAX_BUILDERS);
    unsigned threads = FF_MIN(ff_thread_count(stacks->options.threads), (unsigned)useful);
    unsigned count = ff_lanes_for(threads);
    struct job job = {stacks, batch, .lanes = stacks->build_lanes};
    name_other_sites(&stacks->builder.names, batch);
    struct ff_shared_tree tree;
    ff_shared_tree_init(&tree, stacks->builder.names.profile, count);
    for (struct ff_stacks_build_lane *lane = job.lanes; lane < job.lanes + count; lane++) {
        ff_tree_lane_init(&lane->in_tree, &tree, &lane->own);
        lane->paths.in_tree = &lane->in_tree;
    }
    ff_run_stages(&(struct ff_stages){take_cut, build_stacks, add_samples, &job}, threads);
    for (unsigned i = 0; i < count; i++)
        ff_tree_lane_free(&job.lanes[i].in_tree);
    ff_shared_tree_finish(&tree);
}

void ff_stacks_build_lanes_free(struct ff_stacks_build_lane *lanes)
{
    for (size_t i = 0; lanes && i < MAX_LANES; i++) {
        ff_stacks_paths_free(&lanes[i].paths);
        free(lanes[i].places.items);
    }
    free(lanes);
}
