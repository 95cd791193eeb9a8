/* Passes batches from the walker to the builder. */
#include "base/parallel.h"
#include "stacks/state.h"
#include "symbols/jitdump/jitdump.h"

/* The first batch is small, so that symbols start to load. A batch goes on growing while the
 * builder is busy, and a large one is built by several threads. */
enum { FIRST_BATCH = 8 << 10, MIN_BATCH = 192 << 10, MAX_BATCH = 16 << 20 };
enum { MAX_HELD_BACK = 64 << 20, ITEMS_BETWEEN_CUTS = 1024 };

static void look_up_sites(const struct ff_stacks *stacks, struct ff_stacks_batch *batch,
                          long threads)
{
    if (stacks->relay.enabled && !batch->lookups.count)
        ff_stacks_look_up_all(&batch->lookups, batch->sites.items, batch->sites.count, threads);
}

static void build(struct ff_stacks *stacks, struct ff_stacks_batch *batch)
{
    look_up_sites(stacks, batch, stacks->options.threads);
    if (ff_stacks_builder_begin(&stacks->builder, batch))
        ff_stacks_add_batch(stacks, batch);
    ff_stacks_batch_clear(batch);
}

static void *run_builder(void *context)
{
    struct ff_stacks *stacks = context;
    /* The walker's work cannot be shared out later, so it is left a processor to itself. */
    look_up_sites(stacks, &stacks->relay.batch, ff_thread_count(stacks->options.threads) - 1);
    build(stacks, &stacks->relay.batch);
    atomic_store(&stacks->relay.done, true);
    return NULL;
}

void ff_stacks_relay_wait(struct ff_stacks *stacks)
{
    if (stacks->relay.running)
        pthread_join(stacks->relay.thread, NULL);
    stacks->relay.running = false;
    ff_profile_allocated(stacks->builder.names.profile, !stacks->failed);
    stacks->failed = stacks->builder.names.profile->failure != NULL;
}

static void read_jit_maps_again(struct ff_stacks *stacks)
{
    struct ff_stacks_walker *walker = &stacks->walker;
    bool grown = false;
    for (size_t i = 0; i < walker->jits.count; i++) {
        struct ff_stacks_module *jit = walker->jits.items[i];
        jit->grown = ff_binary_refresh(jit->binary) || (jit->unloaded && jit->watched);
        jit->unloaded = !jit->watched && stacks->options.live;
        grown |= jit->grown;
    }
    if (grown)
        ff_stacks_builder_expire(&stacks->builder);
    size_t kept = 0;
    for (size_t i = 0; i < walker->jits.count; i++) {
        struct ff_stacks_module *jit = walker->jits.items[i];
        jit->grown = false;
        jit->listed = jit->watched;
        if (jit->listed)
            walker->jits.items[kept++] = jit;
        else if (jit->unloaded)
            (jit->is_jitdump ? ff_jitdump_unload : ff_jit_unload)(jit->binary);
    }
    walker->jits.count = kept;
}

/* A map that no running process has is unloaded by the refresh after this one, which leaves time
 * for its last samples to arrive. */
void ff_stacks_refresh(struct ff_stacks *stacks)
{
    const struct ff_stacks_walker *walker = &stacks->walker;
    ff_stacks_relay_wait(stacks);
    read_jit_maps_again(stacks);
    if (!walker->jits.count || stacks->exits_seen == stacks->tasks.exits)
        return;
    stacks->exits_seen = stacks->tasks.exits;
    for (size_t i = 0; i < walker->jits.count; i++)
        walker->jits.items[i]->watched = false;
    ff_stacks_tasks_watch_running(&stacks->tasks);
}

static bool is_busy(const struct ff_stacks_relay *relay)
{
    return relay->running && !atomic_load(&relay->done);
}

/* Rather than only wait for the builder, it takes some of the next batch's work off it. */
static void complete_batch(struct ff_stacks *stacks)
{
    if (is_busy(&stacks->relay) && !stacks->relay.growing)
        look_up_sites(stacks, &stacks->batch, stacks->options.threads);
    ff_stacks_relay_wait(stacks);
}

void ff_stacks_relay_drain(struct ff_stacks *stacks)
{
    complete_batch(stacks);
    if (stacks->relay.growing)
        read_jit_maps_again(stacks);
    build(stacks, &stacks->batch);
    ff_stacks_relay_wait(stacks);
}

bool ff_stacks_relay_cut(struct ff_stacks *stacks)
{
    struct ff_stacks_batch *batch = &stacks->batch;
    size_t cuts = batch->cuts.count;
    if (!stacks->relay.enabled || stacks->relay.growing ||
        (cuts && batch->items.count - batch->cuts.items[cuts - 1].item < ITEMS_BETWEEN_CUTS))
        return true;
    stacks->walker.cuts++;
    return FF_PUSH(batch->cuts, ff_stacks_batch_end(batch));
}

void ff_stacks_relay(struct ff_stacks *stacks)
{
    struct ff_stacks_relay *relay = &stacks->relay;
    if (relay->enabled) {
        size_t bytes = ff_stacks_batch_bytes(&stacks->batch);
        bool busy = is_busy(relay);
        bool held_back = relay->growing && stacks->walker.jits.count;
        size_t usual = relay->has_begun ? MIN_BATCH : FIRST_BATCH;
        if (bytes < (held_back ? MAX_HELD_BACK : busy ? MAX_BATCH : usual))
            return;
        relay->has_begun = true;
    }
    if (!relay->threaded) {
        ff_stacks_relay_drain(stacks);
        return;
    }
    complete_batch(stacks);
    if (relay->growing)
        read_jit_maps_again(stacks);
    struct ff_stacks_batch full = stacks->batch;
    stacks->batch = relay->batch;
    relay->batch = full;
    atomic_store(&relay->done, false);
    relay->running = pthread_create(&relay->thread, NULL, run_builder, stacks) == 0;
    if (!relay->running)
        build(stacks, &relay->batch);
}
