/* Passes batches from the walker to the builder. */
#include "perf/state.h"

/* A batch goes on growing while the builder is busy, as it is while symbols load. */
enum { SMALLEST_BATCH = 256 << 10, LARGEST_BATCH = 16 << 20, LARGEST_HELD_BACK = 64 << 20 };

enum { RUN = 32 };

static void build(struct ff_perf_session *session, struct ff_perf_batch *batch)
{
    struct ff_perf_builder *builder = &session->builder;
    struct ff_profile *profile = builder->names.profile;
    size_t known = builder->names.sites.count;
    if (ff_profile_allocated(profile, ff_perf_names_adopt(&builder->names, batch)) &&
        session->relay.enabled)
        ff_perf_name_sites(&builder->names, known);
    struct ff_perf_cursor cursor = {.batch = batch};
    /* Rows are found a run at a time, so that their cache misses overlap. */
    for (size_t start = 0; start < batch->items.count && !profile->failure; start += RUN) {
        const struct ff_perf_item *items = batch->items.items + start;
        size_t count = FF_MIN(batch->items.count - start, RUN);
        struct ff_perf_place places[RUN];
        for (size_t i = 0; i < count; i++)
            places[i] = ff_perf_build(builder, &items[i], &cursor);
        for (size_t i = 0; i < count; i++)
            ff_perf_add(session, places[i], ff_perf_event_column(session, items[i].event),
                        items[i].weight, 1, items[i].time);
    }
    ff_perf_batch_clear(batch);
}

static void *run_builder(void *context)
{
    struct ff_perf_session *session = context;
    build(session, &session->relay.batch);
    atomic_store(&session->relay.done, true);
    return NULL;
}

void ff_perf_relay_wait(struct ff_perf_session *session)
{
    if (session->relay.running)
        pthread_join(session->relay.thread, NULL);
    session->relay.running = false;
    ff_profile_allocated(session->builder.names.profile, !session->failed);
    session->failed = session->builder.names.profile->failure != NULL;
}

static void read_jit_maps_again(struct ff_perf_session *session)
{
    struct ff_perf_walker *walker = &session->walker;
    bool grown = false;
    for (size_t i = 0; i < walker->jits.count; i++) {
        struct ff_perf_module *jit = walker->jits.items[i];
        jit->grown = ff_binary_refresh(jit->binary) || (jit->unloaded && jit->watched);
        jit->unloaded = !jit->watched && session->options.live;
        grown |= jit->grown;
    }
    if (grown)
        ff_perf_builder_expire(&session->builder);
    size_t kept = 0;
    for (size_t i = 0; i < walker->jits.count; i++) {
        struct ff_perf_module *jit = walker->jits.items[i];
        jit->grown = false;
        jit->listed = jit->watched;
        if (jit->listed)
            walker->jits.items[kept++] = jit;
        else if (jit->unloaded)
            ff_jit_unload(jit->binary);
    }
    walker->jits.count = kept;
}

/* A map that no running process has is unloaded by the refresh after this one, which leaves time
 * for its last samples to arrive. */
void ff_perf_refresh(struct ff_perf_session *session)
{
    const struct ff_perf_walker *walker = &session->walker;
    ff_perf_relay_wait(session);
    read_jit_maps_again(session);
    if (!walker->jits.count || session->exits_seen == session->tasks.exits)
        return;
    session->exits_seen = session->tasks.exits;
    for (size_t i = 0; i < walker->jits.count; i++)
        walker->jits.items[i]->watched = false;
    ff_perf_tasks_watch_running(&session->tasks);
}

void ff_perf_relay_drain(struct ff_perf_session *session)
{
    ff_perf_relay_wait(session);
    if (session->relay.growing)
        read_jit_maps_again(session);
    build(session, &session->batch);
    ff_perf_relay_wait(session);
}

void ff_perf_relay(struct ff_perf_session *session)
{
    struct ff_perf_relay *relay = &session->relay;
    if (relay->enabled) {
        size_t bytes = ff_perf_batch_bytes(&session->batch);
        bool busy = relay->running && !atomic_load(&relay->done);
        bool held_back = relay->growing && session->walker.jits.count;
        if (bytes < (held_back ? LARGEST_HELD_BACK : busy ? LARGEST_BATCH : SMALLEST_BATCH))
            return;
    }
    if (!relay->threaded) {
        ff_perf_relay_drain(session);
        return;
    }
    ff_perf_relay_wait(session);
    if (relay->growing)
        read_jit_maps_again(session);
    struct ff_perf_batch full = session->batch;
    session->batch = relay->batch;
    relay->batch = full;
    atomic_store(&relay->done, false);
    relay->running = pthread_create(&relay->thread, NULL, run_builder, session) == 0;
    if (!relay->running)
        build(session, &relay->batch);
}
