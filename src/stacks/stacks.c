#include "base/parallel.h"
#include "profile/event_unit.h"
#include "profile/labels.h"
#include "stacks/state.h"

struct ff_stacks *ff_stacks_new(struct ff_profile *profile, const struct ff_stacks_options *options)
{
    struct ff_stacks *stacks = calloc(1, sizeof *stacks);
    if (!stacks)
        return NULL;
    stacks->options = *options;
    stacks->options.symbols.lines |= options->srcline || (profile->wants & FF_WANT_LINES);
    stacks->options.symbols.live = options->live;
    stacks->builder.names =
        (struct ff_stacks_names){.profile = profile, .options = &stacks->options};
    stacks->clock = FF_CLOCK_RELATIVE;
    stacks->tasks.live = options->live;
    stacks->walker.runtimes.table = options->runtimes ? options->runtimes : ff_runtime_table;
    stacks->walker.runtimes.modules = &stacks->modules;
    stacks->walker.tasks = &stacks->tasks;
    stacks->walker.offsets = options->offsets;
    stacks->walker.replays_jit = !options->live;
    if (ff_stacks_modules_init(&stacks->modules, &stacks->options.symbols) &&
        ff_stacks_walker_init(&stacks->walker, &stacks->modules, options->addrs))
        return stacks;
    ff_stacks_free(stacks);
    return NULL;
}

void ff_stacks_free(struct ff_stacks *stacks)
{
    if (!stacks)
        return;
    ff_stacks_queue_free(stacks->queue);
    if (stacks->relay.running)
        pthread_join(stacks->relay.thread, NULL);
    free(stacks->events.items);
    ff_arena_free(&stacks->arena);
    ff_stacks_builder_free(&stacks->builder);
    ff_stacks_build_lanes_free(stacks->build_lanes);
    ff_stacks_batch_free(&stacks->batch);
    ff_stacks_batch_free(&stacks->relay.batch);
    ff_stacks_walker_free(&stacks->walker);
    ff_stacks_tasks_free(&stacks->tasks);
    ff_stacks_modules_free(&stacks->modules);
    free(stacks);
}

bool ff_stacks_allocated(struct ff_stacks *stacks, bool ok)
{
    if (!ok) {
        stacks->failed = true;
        ff_stacks_relay_wait(stacks);
    }
    return ok;
}

bool ff_stacks_failed(const struct ff_stacks *stacks)
{
    return stacks->failed;
}

void ff_stacks_switch_profile(struct ff_stacks *stacks, struct ff_profile *profile)
{
    ff_stacks_builder_free(&stacks->builder);
    memset(&stacks->builder, 0, sizeof stacks->builder);
    stacks->builder.names =
        (struct ff_stacks_names){.profile = profile, .options = &stacks->options};
    ff_stacks_batch_clear(&stacks->batch);
    ff_stacks_walker_restart(&stacks->walker);
    for (size_t i = 0; i < stacks->modules.all.count; i++) {
        struct ff_stacks_module *module = stacks->modules.all.items[i];
        module->name = module->mapping = 0;
        memset(module->faults, 0, sizeof module->faults);
    }
    stacks->failed = false;
    for (uint32_t i = 0; i < stacks->events.count; i++) {
        stacks->events.items[i].column = FF_NONE;
        ff_stacks_event_column(stacks, i);
    }
}

void ff_stacks_set_clock(struct ff_stacks *stacks, enum ff_clock clock, int64_t offset)
{
    ff_stacks_relay_wait(stacks);
    stacks->clock = clock;
    stacks->clock_offset = offset;
}

static void keep_text(struct ff_stacks *stacks, struct ff_span *into, struct ff_span text)
{
    text.ptr = ff_arena_copy(&stacks->arena, text);
    if (ff_stacks_allocated(stacks, text.ptr != NULL))
        *into = text;
}

bool ff_stacks_add_event(struct ff_stacks *stacks, const char *name, bool timed)
{
    ff_stacks_relay_wait(stacks);
    uint32_t id = (uint32_t)stacks->events.count;
    struct ff_stacks_event event = {FF_SPAN(""), FF_SPAN(""), FF_NONE};
    if (!ff_stacks_allocated(stacks, FF_PUSH(stacks->events, event)))
        return false;
    if (name) {
        keep_text(stacks, &stacks->events.items[id].name, ff_span_of(name));
        stacks->untimed |= !stacks->sampled && !timed;
    }
    /* In a recording, an event without samples gets no column. */
    if (!stacks->relay.enabled)
        ff_stacks_event_column(stacks, id);
    return true;
}

void ff_stacks_rename_event(struct ff_stacks *stacks, uint32_t event, struct ff_span name,
                            struct ff_span core)
{
    if (event >= stacks->events.count || !name.len || !stacks->events.items[event].name.len ||
        stacks->sampled)
        return;
    keep_text(stacks, &stacks->events.items[event].name, name);
    keep_text(stacks, &stacks->events.items[event].core, core);
}

ff_labels_id ff_stacks_label_core(struct ff_stacks *stacks, ff_labels_id set, struct ff_span core)
{
    struct ff_profile *profile = stacks->builder.names.profile;
    return profile->wants & FF_WANT_LABELS
               ? ff_labels_with(profile, set, FF_SPAN(FF_LABEL_CORE), core)
               : set;
}

ff_column_id ff_stacks_event_column(struct ff_stacks *stacks, uint32_t event)
{
    if (event >= stacks->events.count)
        return FF_NONE;
    struct ff_stacks_event *own = &stacks->events.items[event];
    if (own->column == FF_NONE && own->name.len)
        own->column =
            ff_column(stacks->builder.names.profile, own->name, ff_event_unit(own->name), true);
    return own->column;
}

void ff_stacks_expect_build_id(struct ff_stacks *stacks, struct ff_span path,
                               struct ff_span build_id)
{
    ff_stacks_catch_up(stacks);
    ff_stacks_allocated(stacks, ff_stacks_modules_expect(&stacks->modules, path, build_id));
}

struct ff_stacks_place ff_stacks_locate(struct ff_stacks *stacks, const struct ff_raw_stack *stack)
{
    struct ff_stacks_builder *builder = &stacks->builder;
    struct ff_stacks_batch *batch = &stacks->batch;
    struct ff_stacks_place place = {0};
    ff_stacks_relay_drain(stacks);
    struct ff_stacks_thread *thread = ff_stacks_thread(&stacks->tasks, stack->pid, stack->tid);
    if (thread)
        ff_stacks_root_at_process(&stacks->tasks, thread);
    if (thread &&
        ff_stacks_walk(&stacks->walker, thread, stack, &(struct ff_stacks_hints){0}, batch) &&
        ff_stacks_builder_begin(builder, batch))
        place = ff_stacks_build(builder, &builder->paths, batch, &(struct ff_stacks_cursor){0});
    else
        ff_stacks_allocated(stacks, false);
    ff_stacks_batch_clear(batch);
    place.depth = (uint32_t)FF_MIN(stacks->walker.depth, UINT32_MAX);
    place.outgrew_copy = stacks->walker.outgrew_copy;
    if (stack->leaf) {
        struct ff_profile *profile = builder->names.profile;
        ff_frame_id leaf = ff_named_frame(profile, ff_span_of(stack->leaf), FF_KIND_SYNTHETIC);
        place.node = ff_child(profile, place.node, leaf);
    }
    return place;
}

void ff_stacks_add(struct ff_stacks *stacks, struct ff_stacks_place place, ff_column_id column,
                   uint64_t weight, uint32_t count, uint64_t time)
{
    struct ff_profile *profile = stacks->builder.names.profile;
    if (profile->failure || column == FF_NONE)
        return;
    ff_stacks_tally(&stacks->builder, &place, count);
    ff_row_id row = ff_row(profile, place.node, place.labels, column);
    if (!stacks->untimed) {
        int64_t shifted = (int64_t)(time + (uint64_t)stacks->clock_offset);
        profile->timeline.clock = stacks->clock;
        ff_add_at(profile, row, ff_value_of(weight), count, FF_MAX(shifted, 0));
    } else if (profile->wants & FF_WANT_ORDER) {
        profile->timeline.clock = FF_CLOCK_ORDER;
        ff_add_at(profile, row, ff_value_of(weight), count,
                  (int64_t)stacks->builder.counts.samples - count);
    } else {
        ff_add(profile, row, ff_value_of(weight), count);
    }
}

struct ff_stacks_counts ff_stacks_counts(const struct ff_stacks *stacks)
{
    return stacks->builder.counts;
}

void ff_stacks_add_lost(struct ff_stacks *stacks, uint64_t count)
{
    stacks->builder.names.profile->lost += count; /* a field that the builder never touches */
}

void ff_stacks_add_throttle(struct ff_stacks *stacks)
{
    stacks->throttles++;
}

/* A stack that is not lent must be copied to wait, which pays only if other threads unwind it. */
static bool wants_queue(const struct ff_stacks *stacks, const struct ff_stacks_sample *sample)
{
    const struct ff_stacks_relay *relay = &stacks->relay;
    return relay->enabled && !relay->growing && sample->stack->size &&
           (sample->hints.lent || relay->threaded);
}

bool ff_stacks_begin_sample(struct ff_stacks *stacks, struct ff_stacks_sample *sample)
{
    sample->thread = ff_stacks_thread(&stacks->tasks, sample->stack->pid, sample->stack->tid);
    if (!sample->thread)
        return ff_stacks_allocated(stacks, false);
    struct ff_stacks_process *process = sample->thread->process;
    if (process->in_exec && sample->in_user_code) {
        ff_stacks_space_drop_stale(&process->space);
        process->in_exec = false;
        process->stamp = ++stacks->tasks.stamps;
    }
    stacks->last_time = sample->time;
    if (!stacks->queue && wants_queue(stacks, sample))
        stacks->queue = ff_stacks_queue_new(stacks);
    if (stacks->queue)
        return ff_stacks_allocated(stacks, ff_stacks_queue_time(stacks->queue, sample->time));
    ff_stacks_walker_pass_time(&stacks->walker, sample->time);
    return true;
}

void ff_stacks_walk_sample(struct ff_stacks *stacks, const struct ff_stacks_sample *sample,
                           uint32_t event, uint64_t weight)
{
    struct ff_stacks_batch *batch = &stacks->batch;
    bool walked =
        ff_stacks_relay_cut(stacks) &&
        ff_stacks_walk(&stacks->walker, sample->thread, sample->stack, &sample->hints, batch);
    if (!ff_stacks_allocated(stacks, walked))
        return;
    struct ff_stacks_item *item = &batch->items.items[batch->items.count - 1];
    item->event = event;
    item->weight = weight;
    item->time = sample->time;
    ff_stacks_relay(stacks);
}

void ff_stacks_add_sample(struct ff_stacks *stacks, const struct ff_stacks_sample *sample,
                          uint32_t event, uint64_t weight)
{
    stacks->sampled = true;
    if (stacks->queue)
        ff_stacks_allocated(stacks, ff_stacks_queue_add(stacks->queue, sample, event, weight));
    else
        ff_stacks_walk_sample(stacks, sample, event, weight);
}

const void *ff_stacks_lowest_lent(const struct ff_stacks *stacks)
{
    return stacks->queue ? ff_stacks_queue_lowest_lent(stacks->queue) : NULL;
}

void ff_stacks_catch_up(struct ff_stacks *stacks)
{
    if (stacks->queue)
        ff_stacks_queue_drain(stacks->queue);
}

void ff_stacks_use_batches(struct ff_stacks *stacks, bool growing)
{
    stacks->relay.enabled = true;
    stacks->relay.growing = growing;
    stacks->relay.threaded = ff_thread_count(stacks->options.threads) > 1;
}

void ff_stacks_finish(struct ff_stacks *stacks)
{
    ff_stacks_catch_up(stacks);
    ff_stacks_relay_drain(stacks);
    for (size_t i = stacks->events.count; i-- > 0;)
        if (stacks->events.items[i].column != FF_NONE)
            stacks->builder.names.profile->primary = stacks->events.items[i].column;
}
