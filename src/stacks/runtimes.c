#include "stacks/runtimes.h"

#include "base/clock.h"
#include "stacks/state.h"
#include "symbols/elf_symbols.h"

/* A sample may wait for 1/N of the time for which the processes have been settled. That also bounds
 * the share of samples that still wait when a process exits. */
enum { SETTLED_TIME_PER_WAIT = 200 };
#define FIRST_WAIT (5 * FF_MILLISECOND)

static void recognise(struct ff_stacks_runtimes *runtimes, struct ff_stacks_module *module)
{
    module->examined = true;
    for (const struct ff_runtime *const *row = runtimes->table; *row; row++) {
        if (!(*row)->recognises || !(*row)->recognises(module->binary))
            continue;
        struct ff_error err = {0};
        module->runtime = *row;
        module->build = (*row)->read_build(module->binary, &err);
        if (!module->build)
            runtimes->failure = err;
        return;
    }
}

static const struct ff_stacks_region *find_runtime(struct ff_stacks_runtimes *runtimes,
                                                   const ff_stacks_space *space)
{
    for (size_t i = 0; i < space->count; i++) {
        struct ff_stacks_module *module = space->items[i].module;
        if (module->type != FF_MODULE_FILE || space->items[i].stale)
            continue;
        if (!module->examined)
            recognise(runtimes, module);
        if (module->build)
            return &space->items[i];
    }
    return NULL;
}

/* 0 is no limit. */
static void shorten(int64_t *delay, int64_t limit)
{
    if (limit && (!*delay || limit < *delay))
        *delay = limit;
}

static void keep_to_delay(struct ff_stacks_runtimes *runtimes, const struct ff_runtime *runtime)
{
    shorten(&runtimes->max_delay, runtime->max_delay);
    shorten(&runtimes->thrifty_delay, FF_MAX(runtime->thrifty_delay, runtime->max_delay));
    shorten(&runtimes->min_delay, runtime->min_delay);
    if (runtime->min_delay)
        runtimes->settled_since = FF_MAX(
            runtimes->settled_since, ff_now(CLOCK_MONOTONIC) - FIRST_WAIT * SETTLED_TIME_PER_WAIT);
}

static int64_t allowed_wait(const struct ff_stacks_runtimes *runtimes, int64_t limit)
{
    if (!runtimes->min_delay)
        return limit ? limit : INT64_MAX;
    int64_t earned = (ff_now(CLOCK_MONOTONIC) - runtimes->settled_since) / SETTLED_TIME_PER_WAIT;
    return FF_MIN(FF_MAX(earned, runtimes->min_delay), limit);
}

/* Each takes an eighth off the wait, so it comes to rest where about eight samples are lost in the
 * time that earns it: 0.2% of 999 a second at 20 ms, and 4% at 1 ms. */
void ff_stacks_hurry(struct ff_stacks_runtimes *runtimes)
{
    int64_t wait = allowed_wait(runtimes, runtimes->thrifty_delay);
    runtimes->settled_since = ff_now(CLOCK_MONOTONIC) - wait / 8 * 7 * SETTLED_TIME_PER_WAIT;
}

bool ff_stacks_attach(struct ff_stacks_runtimes *runtimes, struct ff_stacks_process *process)
{
    struct ff_stacks_attachment *attachment = &process->attachment;
    if (attachment->runtime || attachment->failed || attachment->searched_at == process->stamp)
        return attachment->runtime != NULL;
    const struct ff_stacks_region *region = find_runtime(runtimes, &process->space);
    struct ff_runtime_target target = {process->task.id, region ? region->module->binary : NULL, 0};
    if (!region || !ff_binary_load_bias(target.binary, region->start, region->start + region->bias,
                                        &target.load_bias)) {
        attachment->searched_at = process->stamp;
        return false;
    }
    const struct ff_runtime *runtime = region->module->runtime;
    struct ff_error err = {0};
    enum ff_runtime_attach result =
        runtime->attach(region->module->build, &target, &attachment->state, &err);
    attachment->failed = result == FF_ATTACH_FAILED;
    if (attachment->failed && err.kind)
        runtimes->failure = err;
    if (result != FF_ATTACH_DONE)
        return false;
    attachment->runtime = runtime;
    attachment->id = ++runtimes->attachments;
    keep_to_delay(runtimes, runtime);
    return true;
}

/* Debug information is read in parts, as addresses fall in them. */
static void look_up_evenly(const struct ff_stacks_region *region, uint64_t count)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    uint64_t step = (region->end - region->start) / (count + 1);
    for (uint64_t i = 1; i <= count; i++)
        ff_binary_lookup(region->module->binary, region->start + region->bias + i * step, found);
}

void ff_stacks_load_ahead(struct ff_stacks *stacks, int32_t pid)
{
    enum { PLACES_IN_RUNTIME = 32 };
    const struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    if (!process)
        return;
    find_runtime(&stacks->walker.runtimes, &process->space);
    for (size_t i = 0; i < process->space.count; i++) {
        const struct ff_stacks_region *region = &process->space.items[i];
        const struct ff_stacks_module *module = region->module;
        if (module->build)
            keep_to_delay(&stacks->walker.runtimes, module->runtime);
        if (module->build || module->c_library || ff_span_has(module->path, "/ld-linux"))
            look_up_evenly(region, module->build ? PLACES_IN_RUNTIME : 1);
    }
}

enum ff_runtime_state ff_stacks_runtime_state(struct ff_stacks *stacks, int32_t pid,
                                              const struct ff_runtime *runtime,
                                              struct ff_error *why)
{
    struct ff_stacks_runtimes *runtimes = &stacks->walker.runtimes;
    struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    if (!process)
        return FF_RUNTIME_ABSENT;
    if (ff_stacks_attach(runtimes, process))
        return process->attachment.runtime == runtime ? FF_RUNTIME_ATTACHED : FF_RUNTIME_ABSENT;
    for (size_t i = 0; i < process->space.count; i++) {
        const struct ff_stacks_region *region = &process->space.items[i];
        if (region->stale || region->module->type != FF_MODULE_FILE ||
            region->module->runtime != runtime)
            continue;
        if (region->module->build && !process->attachment.failed)
            return FF_RUNTIME_STARTING;
        *why = runtimes->failure;
        if (!why->kind)
            ff_fail(why, "the %s frames of process %d cannot be read", runtime->name, pid);
        return FF_RUNTIME_FAILED;
    }
    return FF_RUNTIME_ABSENT;
}

int64_t ff_stacks_max_delay(const struct ff_stacks *stacks)
{
    return allowed_wait(&stacks->walker.runtimes, stacks->walker.runtimes.max_delay);
}

int64_t ff_stacks_thrifty_delay(const struct ff_stacks *stacks)
{
    return allowed_wait(&stacks->walker.runtimes, stacks->walker.runtimes.thrifty_delay);
}

/* NULL unless the process has a runtime that needs stops. */
static const struct ff_stacks_attachment *stopping_attachment(struct ff_stacks *stacks, int32_t pid)
{
    struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    if (!process || !ff_stacks_attach(&stacks->walker.runtimes, process))
        return NULL;
    const struct ff_stacks_attachment *attachment = &process->attachment;
    const struct ff_runtime *runtime = attachment->runtime;
    return runtime->needs_stops && runtime->needs_stops(attachment->state) ? attachment : NULL;
}

bool ff_stacks_needs_stops(struct ff_stacks *stacks, int32_t pid)
{
    return stopping_attachment(stacks, pid) != NULL;
}

bool ff_stacks_capture(struct ff_stacks *stacks, int32_t pid, int32_t tid)
{
    const struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    const struct ff_runtime *runtime = process ? process->attachment.runtime : NULL;
    const struct ff_stacks_attachment *attachment =
        runtime && runtime->capture && !runtime->needs_stops ? &process->attachment
                                                             : stopping_attachment(stacks, pid);
    if (attachment)
        attachment->runtime->capture(attachment->state, tid);
    return attachment != NULL;
}

static bool copy_text(struct ff_arena *arena, struct ff_span *text)
{
    text->ptr = text->len ? ff_arena_copy(arena, *text) : "";
    return text->ptr != NULL;
}

static uint32_t add_description(struct ff_stacks_runtimes *runtimes,
                                const struct ff_runtime *runtime,
                                const struct ff_runtime_function *found, size_t count)
{
    struct ff_arena *arena = &runtimes->arena;
    struct ff_stacks_module *module = ff_stacks_runtime_module(runtimes->modules, runtime);
    struct ff_stacks_description *copy =
        ff_arena_alloc(arena, sizeof *copy + count * sizeof *found);
    if (!module || !copy)
        return FF_NONE;
    copy->module = module;
    copy->count = count;
    for (size_t i = 0; i < count; i++) {
        struct ff_runtime_function *function = &copy->functions[i];
        *function = found[i];
        if (!copy_text(arena, &function->name) || !copy_text(arena, &function->file) ||
            !copy_text(arena, &function->module))
            return FF_NONE;
    }
    uint32_t id = (uint32_t)runtimes->descriptions.count;
    return FF_PUSH(runtimes->descriptions, copy) ? id : FF_NONE;
}

uint32_t ff_stacks_describe(struct ff_stacks_runtimes *runtimes,
                            const struct ff_stacks_attachment *attachment,
                            struct ff_runtime_frame frame)
{
    if (frame.kind == FF_KIND_UNKNOWN)
        frame.address = frame.cookie = 0;
    uint64_t owner = attachment->id * FF_KIND_COUNT + frame.kind;
    uint32_t cookie = ff_map_get(&runtimes->cookies, owner, frame.cookie);
    uint32_t id =
        cookie == FF_NONE ? FF_NONE : ff_map_get(&runtimes->frames, cookie, frame.address);
    if (id != FF_NONE)
        return id;
    struct ff_runtime_function found[FF_MAX_INLINE_DEPTH] = {0};
    size_t count = 0;
    if (frame.kind != FF_KIND_UNKNOWN) {
        count = attachment->runtime->describe(attachment->state, frame, found);
        if (!count)
            return ff_stacks_describe(runtimes, attachment, (struct ff_runtime_frame){0});
    }
    if (cookie == FF_NONE) {
        cookie = (uint32_t)runtimes->cookies.count;
        if (!ff_map_put(&runtimes->cookies, owner, frame.cookie, cookie))
            return FF_NONE;
    }
    id = add_description(runtimes, attachment->runtime, found, count);
    return id != FF_NONE && ff_map_put(&runtimes->frames, cookie, frame.address, id) ? id : FF_NONE;
}

void ff_stacks_forget_descriptions(struct ff_stacks_runtimes *runtimes)
{
    ff_arena_free(&runtimes->arena);
    free(runtimes->descriptions.items);
    ff_map_free(&runtimes->cookies);
    ff_map_free(&runtimes->frames);
    *runtimes = (struct ff_stacks_runtimes){.table = runtimes->table,
                                            .modules = runtimes->modules,
                                            .attachments = runtimes->attachments,
                                            .max_delay = runtimes->max_delay,
                                            .thrifty_delay = runtimes->thrifty_delay,
                                            .min_delay = runtimes->min_delay,
                                            .settled_since = runtimes->settled_since,
                                            .failure = runtimes->failure};
}
