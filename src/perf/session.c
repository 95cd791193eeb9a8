#include "base/parallel.h"
#include "perf/state.h"
#include "profile/event_unit.h"

enum { MAX_EVENTS = 4096 };

struct ff_perf_session *ff_perf_session_new(struct ff_profile *profile,
                                            const struct ff_perf_options *options)
{
    struct ff_perf_session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->options = *options;
    session->options.symbols.lines |= options->srcline || (profile->wants & FF_WANT_LINES);
    session->builder.names =
        (struct ff_perf_names){.profile = profile, .options = &session->options};
    session->clock = FF_CLOCK_RELATIVE;
    session->tasks.live = options->live;
    session->walker.replays_jit = !options->live;
    if (ff_perf_modules_init(&session->modules, &session->options.symbols) &&
        ff_perf_walker_init(&session->walker, &session->modules, options->addrs))
        return session;
    ff_perf_session_free(session);
    return NULL;
}

void ff_perf_session_free(struct ff_perf_session *session)
{
    if (!session)
        return;
    if (session->relay.running)
        pthread_join(session->relay.thread, NULL);
    for (size_t i = 0; i < session->waiting.count; i++)
        free(session->waiting.items[i].record);
    free(session->waiting.items);
    free(session->joined.items);
    free(session->totals.items);
    free(session->events.items);
    ff_map_free(&session->counters);
    ff_map_free(&session->event_ids);
    ff_arena_free(&session->arena);
    ff_perf_builder_free(&session->builder);
    ff_perf_batch_free(&session->batch);
    ff_perf_batch_free(&session->relay.batch);
    ff_perf_walker_free(&session->walker);
    ff_perf_tasks_free(&session->tasks);
    ff_perf_modules_free(&session->modules);
    free(session);
}

bool ff_perf_allocated(struct ff_perf_session *session, bool ok)
{
    if (!ok) {
        session->failed = true;
        ff_perf_relay_wait(session);
    }
    return ok;
}

bool ff_perf_failed(const struct ff_perf_session *session)
{
    return session->failed;
}

void ff_perf_switch_profile(struct ff_perf_session *session, struct ff_profile *profile)
{
    ff_perf_builder_free(&session->builder);
    memset(&session->builder, 0, sizeof session->builder);
    session->builder.names =
        (struct ff_perf_names){.profile = profile, .options = &session->options};
    ff_perf_batch_clear(&session->batch);
    ff_perf_walker_restart(&session->walker);
    for (size_t i = 0; i < session->modules.all.count; i++) {
        struct ff_perf_module *module = session->modules.all.items[i];
        module->name = 0;
        memset(module->faults, 0, sizeof module->faults);
    }
    session->failed = false;
    session->lost_records = session->lost_samples = session->lost_reported = session->malformed = 0;
    for (uint32_t i = 0; i < session->events.count; i++) {
        session->events.items[i].column = FF_NONE;
        ff_perf_event_column(session, i);
    }
}

void ff_perf_set_clock(struct ff_perf_session *session, enum ff_clock clock, int64_t offset)
{
    ff_perf_relay_wait(session);
    session->clock = clock;
    session->clock_offset = offset;
}

static void set_name(struct ff_perf_session *session, uint32_t event, struct ff_span name)
{
    name.ptr = ff_arena_copy(&session->arena, name);
    if (ff_perf_allocated(session, name.ptr != NULL))
        session->events.items[event].name = name;
}

uint32_t ff_perf_add_event(struct ff_perf_session *session, const struct perf_event_attr *attr,
                           const char *name)
{
    ff_perf_relay_wait(session);
    uint32_t id = (uint32_t)session->events.count;
    struct ff_perf_event event = {*attr, FF_SPAN(""), FF_NONE};
    if (id == MAX_EVENTS || !ff_perf_allocated(session, FF_PUSH(session->events, event)))
        return FF_NONE;
    if (name) {
        set_name(session, id, ff_span_of(name));
        session->untimed |= !session->sampled && !(attr->sample_type & PERF_SAMPLE_TIME);
    }
    /* In a recording, an event without samples gets no column. */
    if (!session->relay.enabled)
        ff_perf_event_column(session, id);
    return id;
}

void ff_perf_rename_event(struct ff_perf_session *session, uint32_t event, struct ff_span name)
{
    if (event < session->events.count && name.len && session->events.items[event].name.len &&
        !session->sampled)
        set_name(session, event, name);
}

void ff_perf_add_event_id(struct ff_perf_session *session, uint32_t event, uint64_t id)
{
    if (event < session->events.count)
        ff_perf_allocated(session, ff_map_put(&session->event_ids, id, 0, event));
}

uint32_t ff_perf_event_with_id(const struct ff_perf_session *session, uint64_t id)
{
    return ff_map_get(&session->event_ids, id, 0);
}

ff_column_id ff_perf_event_column(struct ff_perf_session *session, uint32_t event)
{
    if (event >= session->events.count)
        return FF_NONE;
    struct ff_perf_event *own = &session->events.items[event];
    if (own->column == FF_NONE && own->name.len)
        own->column =
            ff_column(session->builder.names.profile, own->name, ff_event_unit(own->name), true);
    return own->column;
}

/* All events of a recording put their id in one place. The records that perf makes up have 0. */
uint32_t ff_perf_event_of(const struct ff_perf_session *session,
                          const struct ff_perf_record *record)
{
    if (session->events.count <= 1)
        return session->events.count ? 0 : FF_NONE;
    uint64_t id = ff_perf_record_id(&session->events.items[0].attr, record);
    return id ? ff_perf_event_with_id(session, id) : 0;
}

const struct perf_event_attr *ff_perf_attr_of(const struct ff_perf_session *session,
                                              const struct ff_perf_record *record)
{
    uint32_t event = ff_perf_event_of(session, record);
    return event == FF_NONE ? NULL : &session->events.items[event].attr;
}

void ff_perf_expect_build_id(struct ff_perf_session *session, struct ff_span path,
                             struct ff_span build_id)
{
    ff_perf_allocated(session, ff_perf_modules_expect(&session->modules, path, build_id));
}

struct ff_perf_place ff_perf_locate(struct ff_perf_session *session,
                                    const struct ff_perf_stack *stack)
{
    struct ff_perf_builder *builder = &session->builder;
    struct ff_perf_batch *batch = &session->batch;
    struct ff_perf_place place = {0};
    ff_perf_relay_drain(session);
    const struct ff_perf_thread *thread = ff_perf_thread(&session->tasks, stack->pid, stack->tid);
    if (thread &&
        ff_perf_walk(&session->walker, thread, stack, &(struct ff_perf_hints){0}, batch) &&
        ff_perf_names_adopt(&builder->names, batch))
        place =
            ff_perf_build(builder, batch->items.items, &(struct ff_perf_cursor){.batch = batch});
    else
        ff_perf_allocated(session, false);
    ff_perf_batch_clear(batch);
    if (stack->leaf) {
        struct ff_profile *profile = builder->names.profile;
        ff_frame_id leaf = ff_named_frame(profile, ff_span_of(stack->leaf), FF_KIND_SYNTHETIC);
        place.node = ff_child(profile, place.node, leaf);
    }
    return place;
}

void ff_perf_add(struct ff_perf_session *session, struct ff_perf_place place, ff_column_id column,
                 uint64_t weight, uint32_t count, uint64_t time)
{
    struct ff_profile *profile = session->builder.names.profile;
    if (profile->failure || column == FF_NONE)
        return;
    ff_perf_tally(&session->builder, &place, count);
    ff_row_id row = ff_row(profile, place.node, place.labels, column);
    if (!session->untimed) {
        int64_t shifted = (int64_t)(time + (uint64_t)session->clock_offset);
        profile->timeline.clock = session->clock;
        ff_add_at(profile, row, ff_value_of(weight), count, FF_MAX(shifted, 0));
    } else if (profile->wants & FF_WANT_ORDER) {
        profile->timeline.clock = FF_CLOCK_ORDER;
        ff_add_at(profile, row, ff_value_of(weight), count,
                  (int64_t)session->builder.counts.samples - count);
    } else {
        ff_add(profile, row, ff_value_of(weight), count);
    }
}

struct ff_perf_counts ff_perf_counts(const struct ff_perf_session *session)
{
    struct ff_perf_counts counts = session->builder.counts;
    counts.lost = session->lost_reported;
    counts.malformed = session->malformed;
    return counts;
}

void ff_perf_use_batches(struct ff_perf_session *session, bool growing)
{
    session->relay.enabled = true;
    session->relay.growing = growing;
    session->relay.threaded = ff_thread_count(session->options.threads) > 1;
}

void ff_perf_finish(struct ff_perf_session *session)
{
    ff_perf_stop_waiting(session);
    ff_perf_relay_drain(session);
    ff_perf_report_losses(session);
    for (size_t i = session->events.count; i-- > 0;)
        if (session->events.items[i].column != FF_NONE)
            session->builder.names.profile->primary = session->events.items[i].column;
}
