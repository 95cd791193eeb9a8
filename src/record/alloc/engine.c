/* Native allocations: a preloaded library samples them, and their stacks are unwound here. */
#include <errno.h>
#include <math.h>

#include "arch/host.h"
#include "base/clock.h"
#include "base/module.h"
#include "record/alloc/channel.h"
#include "record/alloc/preloadable.h"
#include "record/maps.h"
#include "record/native/native.h"

#define LIBRARY "malloc.so"
#define BUSY_POLL (4 * FF_MILLISECOND)
#define IDLE_POLL (20 * FF_MILLISECOND)
#define SWEEP (10 * FF_SECOND)
#define MAX_WEIGHT 0x1p62
/* FP, SP and PC, as in struct ff_malloc_caller. */
#define CALLER_REGISTERS (FF_REG_BIT(FF_REG_FP) | FF_REG_BIT(FF_REG_SP) | FF_REG_BIT(FF_REG_PC))
enum { DEFAULT_INTERVAL = 512 << 10 };

static const char *const functions[FF_MALLOC_KINDS] = {
    [FF_MALLOC_MALLOC] = "malloc",
    [FF_MALLOC_CALLOC] = "calloc",
    [FF_MALLOC_REALLOC] = "realloc",
    [FF_MALLOC_POSIX_MEMALIGN] = "posix_memalign",
    [FF_MALLOC_ALIGNED_ALLOC] = "aligned_alloc",
    [FF_MALLOC_MEMALIGN] = "memalign",
    [FF_MALLOC_VALLOC] = "valloc",
    [FF_MALLOC_PVALLOC] = "pvalloc",
    [FF_MALLOC_NEW] = "operator new",
    [FF_MALLOC_NEW_ARRAY] = "operator new[]",
};

struct block {
    struct ff_stacks_place place;
    uint64_t weight;
    int64_t time;
    uint32_t ticket;
};

struct sender {
    pid_t pid, tid;
    uint32_t image; /* of the process, kept with its first thread */
    bool active;    /* since the last sweep */
};

struct state {
    struct ff_native native;
    struct ff_malloc_channel channel;
    ff_column_id column;
    FF_ARRAY(struct block) blocks; /* with --live, those that were not yet freed when last seen */
    FF_ARRAY(struct sender) senders;
    struct ff_map sender_ids;
    int64_t next_sweep;
    uint64_t sampled, thinned;
};

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    const char *other = ff_recording_other_event(recording, "alloc");
    if (!ff_recording_has_event(recording, "alloc")) {
        ff_fail_usage(why, "it records alloc, but not %s", other);
        return FF_FIT_NO;
    }
    if (other) {
        ff_fail_usage(why, "native allocations cannot be recorded with %s", other);
        ff_way_out(why, "record each in turn");
    } else if (!recording->launch) {
        ff_fail(why,
                "native allocations are sampled by a library that is loaded as a program starts");
        ff_way_out(why, "run it with `flamefold record -e alloc -- COMMAND`, or use -e page-faults "
                        "to see where a running one first touches memory");
    } else if (recording->options.engine.live && recording->options.interval) {
        ff_fail_usage(why, "--live knows what was never freed only at the end, so it cannot be "
                           "recorded in chunks");
        ff_way_out(why, "use `flamefold record` with -d or Ctrl-C");
    } else if (ff_is_preloadable(recording->launch->program, why))
        return FF_FIT_YES;
    return FF_FIT_DENIED;
}

static bool put_first(struct ff_launch *launch, const char *variable, const char *item)
{
    const char *rest = ff_launch_getenv(launch, variable);
    struct ff_buf list = {0};
    ff_buf_text(&list, item);
    if (rest && *rest)
        ff_buf_printf(&list, ":%s", rest);
    bool ok = ff_launch_setenv(launch, variable, ff_buf_string(&list)) && !list.failed;
    ff_buf_free(&list);
    return ok;
}

static bool preload(struct state *state, struct ff_launch *launch, struct ff_error *err)
{
    if (!ff_module_path(LIBRARY, &state->native.text, err)) {
        ff_error_prefix(err, "-e alloc needs a library that comes with flamefold, for glibc");
        return false;
    }
    const char *path = ff_buf_string(&state->native.text);
    if (strpbrk(path, " :"))
        return ff_fail(err,
                       "cannot preload %s, since LD_PRELOAD allows no space or colon in a path",
                       path) ||
               ff_way_out(err, "install flamefold elsewhere");
    /* Ours goes before another allocator, and AddressSanitizer's would refuse to come second. */
    return (put_first(launch, "LD_PRELOAD", path) &&
            put_first(launch, "ASAN_OPTIONS", "verify_asan_link_order=0") &&
            ff_launch_setenv(launch, FF_MALLOC_VARIABLE, state->channel.address)) ||
           ff_fail_memory(err);
}

static void add_column(struct ff_recording *recording)
{
    struct state *state = recording->state;
    const char *name = recording->options.engine.live ? "live" : "alloc";
    state->column = ff_column(&recording->profile, ff_span_of(name), "bytes", true);
}

static bool prepare(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    const struct ff_record_options *options = &recording->options;
    uint64_t interval = options->period ? (uint64_t)options->period : DEFAULT_INTERVAL;
    if (options->frequency && !options->interval)
        ff_warn(recording->diag, "-F has no effect on -e alloc; -c sets the bytes between samples");
    if (!ff_native_prepare(&state->native, recording, 1, err))
        return false;
    add_column(recording);
    return ff_malloc_channel_open(&state->channel, interval, state->native.stack_size,
                                  options->engine.live, err) &&
           preload(state, recording->launch, err);
}

static bool start(struct ff_recording *recording, struct ff_error *err)
{
    return ff_profile_ok(&recording->profile, err);
}

/* NULL if memory ran out. */
static struct sender *note_sender(struct state *state, pid_t pid, pid_t tid)
{
    uint32_t id = ff_map_get(&state->sender_ids, (uint32_t)pid, (uint32_t)tid);
    if (id == FF_NONE) {
        id = (uint32_t)state->senders.count;
        bool added = FF_PUSH(state->senders, (struct sender){.pid = pid, .tid = tid}) &&
                     ff_map_put(&state->sender_ids, (uint32_t)pid, (uint32_t)tid, id);
        if (!ff_profile_allocated(&state->native.recording->profile, added))
            return NULL;
    }
    state->senders.items[id].active = true;
    return &state->senders.items[id];
}

/* No message reports an exit, so check now and then whether inactive threads still exist. */
static void sweep_senders(struct state *state)
{
    size_t kept = 0;
    bool ok = true;
    ff_map_free(&state->sender_ids);
    for (size_t i = 0; i < state->senders.count; i++) {
        struct sender sender = state->senders.items[i];
        if (!sender.active && kill(sender.tid, 0) != 0 && errno == ESRCH) {
            ff_stacks_exit(state->native.stacks, sender.pid, sender.tid);
            continue;
        }
        sender.active = false;
        ok &= ff_map_put(&state->sender_ids, (uint32_t)sender.pid, (uint32_t)sender.tid,
                         (uint32_t)kept);
        state->senders.items[kept++] = sender;
    }
    state->senders.count = kept;
    ff_profile_allocated(&state->native.recording->profile, ok);
}

/* A block's size over its chance of being seen, which makes the expected sum the true one. */
static uint64_t weight_of(const struct ff_malloc_message *message, uint64_t interval)
{
    double size = (double)message->size;
    double chance = interval == 1 ? 1 : -expm1(-size / (double)interval);
    double weight = size / (chance * message->kept) + 0.5;
    return weight >= 0 && weight < MAX_WEIGHT ? (uint64_t)weight : 0;
}

static void add_block(struct state *state, const struct block *block)
{
    ff_stacks_add(state->native.stacks, block->place, state->column, block->weight, 1,
                  (uint64_t)block->time);
    ff_native_count(&state->native, block->place, 1);
}

static void drop_freed(struct state *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->blocks.count; i++)
        if (ff_malloc_is_live(&state->channel, state->blocks.items[i].ticket))
            state->blocks.items[kept++] = state->blocks.items[i];
    state->blocks.count = kept;
}

static bool keep_block(struct state *state, const struct block *block)
{
    if (state->blocks.count == state->blocks.capacity) {
        drop_freed(state);
        if (!FF_RESERVE(state->blocks, 2 * state->blocks.count))
            return false;
    }
    return FF_PUSH(state->blocks, *block);
}

static void take_sample(struct state *state, const struct ff_malloc_message *message,
                        struct ff_span bytes)
{
    struct ff_profile *profile = &state->native.recording->profile;
    bool live = state->channel.settings.live;
    state->sampled++;
    state->thinned += message->kept < 1;
    if (live && !ff_malloc_is_live(&state->channel, message->ticket))
        return;
    struct ff_span name = {message->thread, strnlen(message->thread, sizeof message->thread)};
    ff_stacks_name_thread(state->native.stacks, message->pid, message->tid, name);
    struct ff_raw_stack stack = {.pid = message->pid,
                                 .tid = message->tid,
                                 .registers = (const ff_unaligned_u64 *)&message->caller,
                                 .register_mask = ff_perf_mask_of(FF_HOST_ARCH, CALLER_REGISTERS),
                                 .bytes = bytes.ptr,
                                 .size = bytes.len};
    struct block block = {.place = ff_stacks_locate(state->native.stacks, &stack),
                          .weight = weight_of(message, state->channel.settings.interval),
                          .time = message->time,
                          .ticket = message->ticket};
    ff_frame_id leaf =
        ff_named_frame(profile, ff_span_of(functions[message->kind]), FF_KIND_NATIVE);
    block.place.node = ff_child(profile, block.place.node, leaf);
    if (live)
        ff_profile_allocated(profile, keep_block(state, &block));
    else
        add_block(state, &block);
}

static void take(void *context, const struct ff_malloc_message *message, struct ff_span payload)
{
    struct state *state = context;
    struct ff_native *native = &state->native;
    if (message->pid <= 0 || message->tid <= 0 || !note_sender(state, message->pid, message->tid))
        return;
    struct sender *process = note_sender(state, message->pid, message->pid);
    if (process && process->image != message->image) {
        process->image = message->image;
        ff_stacks_exec(native->stacks, message->pid);
        ff_runtimes_process(&native->runtimes, native->recording, message->pid);
    }
    if (message->kind == FF_MALLOC_MAPS)
        ff_add_proc_mappings(native->stacks, message->pid, payload);
    else
        take_sample(state, message, payload);
}

static size_t collect(struct state *state)
{
    ff_native_refresh(&state->native);
    size_t count = ff_malloc_channel_read(&state->channel, take, state);
    state->native.recording->counts.lost += atomic_exchange(&state->channel.shared->lost, 0);
    return count;
}

static bool poll_channel(struct ff_recording *recording, int64_t *next, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    size_t count = collect(state);
    *next = now + (count > state->channel.settings.slots / 16 ? 0 : count ? BUSY_POLL : IDLE_POLL);
    if (now >= state->next_sweep) {
        sweep_senders(state);
        state->next_sweep = now + SWEEP;
    }
    return true;
}

static bool stop(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    state->channel.shared->closed = true;
    return true;
}

static void advise(const struct state *state, const struct ff_recording *recording)
{
    const struct ff_malloc_shared *shared = state->channel.shared;
    const struct ff_diag *diag = recording->diag;
    unsigned long long interval = state->channel.settings.interval;
    if (!shared->images)
        ff_warn(diag, "no process loaded the library that samples malloc; it needs a dynamically "
                      "linked program that gains no privileges");
    else if (shared->bypassed)
        ff_warn(diag,
                "%.*s has a malloc of its own built in, which cannot be sampled; link its "
                "allocator as a shared library, or use -e page-faults",
                FF_MALLOC_NAME_SIZE, shared->bypassed_by);
    else if (!state->sampled && interval > 1)
        ff_note(diag, "a sample is taken about every %llu bytes; a lower -c takes more", interval);
    else if (state->channel.settings.live && !recording->counts.samples)
        ff_note(diag, "every sampled block was freed");
    if (state->thinned > state->sampled / 100)
        ff_note(diag, "allocations came faster than they could be read, so at times fewer were "
                      "sampled, and those weigh more");
}

static bool flush(struct ff_recording *recording, struct ff_error *err)
{
    (void)err;
    struct state *state = recording->state;
    collect(state);
    drop_freed(state);
    for (size_t i = 0; i < state->blocks.count; i++)
        add_block(state, &state->blocks.items[i]);
    state->blocks.count = 0;
    ff_native_flush(&state->native);
    if (recording->stopped)
        advise(state, recording);
    return true;
}

static void renew(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_native_renew(&state->native);
    add_column(recording);
}

static void release(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_malloc_channel_close(&state->channel);
    ff_native_release(&state->native);
    ff_map_free(&state->sender_ids);
    free(state->senders.items);
    free(state->blocks.items);
}

const struct ff_engine ff_malloc_engine = {
    .name = "malloc",
    .summary = "samples a command's native allocations through a preloaded library",
    .state_size = sizeof(struct state),
    .fit = fit,
    .prepare = prepare,
    .start = start,
    .poll = poll_channel,
    .stop = stop,
    .flush = flush,
    .renew = renew,
    .release = release,
};
