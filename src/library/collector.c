#include "library/collector.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "os/proc.h"
#include "profile/kind.h"
#include "profile/labels.h"
#include "profile/merge.h"
#include "profile/origin.h"
#include "record/maps.h"
#include "runtime/jvm/jvm.h"

#define MAPS_MAY_BE_STALE (100 * FF_MILLISECOND)
/* Each thread's timer is up to a period, and a scheduler tick, away from its clock. */
enum { PERIODS_OF_NOISE = 4, PC_REGISTER = 8 };
/* Mappings are read again after this many times as long as reading them took, since a plugin may
 * take another's place; and sooner for a broken stack, whose caller may have just been loaded. */
enum { MAPS_LIFETIME_RATIO = 1000, MAPS_RETRY_RATIO = 100 };

static void begin_profile(struct ff_collector *collector)
{
    struct ff_profile *profile = &collector->profile;
    ff_stacks_set_clock(collector->stacks, FF_CLOCK_WALL, 0);
    collector->column = ff_column(profile, FF_SPAN("cpu"), "nanoseconds", true);
    profile->timeline.clock = FF_CLOCK_WALL;
    profile->timeline.timed = true;
    profile->source = ff_intern_text(profile, program_invocation_short_name);
    struct ff_buf arguments = {0};
    if (ff_read_small_file(&arguments, "/proc/self/cmdline"))
        ff_set_command(profile, ff_buf_view(&arguments), '\0');
    ff_buf_free(&arguments);
    ff_set_own_host(profile);
    profile->format = "record";
}

static void read_maps(void *context)
{
    struct ff_collector *collector = context;
    /* A JVM's stacks are rooted at the name of its first thread, which never runs. */
    ff_read_small_file(&collector->maps, "/proc/self/comm");
    ff_stacks_name_thread(collector->stacks, getpid(), getpid(),
                          ff_span_trim_end(ff_buf_view(&collector->maps)));
    int64_t before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    ff_read_small_file(&collector->maps, "/proc/thread-self/maps");
    collector->maps_cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
    ff_add_proc_mappings(collector->stacks, getpid(), ff_buf_view(&collector->maps));
    collector->maps_read_at = ff_now(CLOCK_MONOTONIC);
}

/* The JVM's reader vouches only for samples that are taken after it has attached. */
static void attach_early(struct ff_collector *collector)
{
    if (!dlsym(RTLD_DEFAULT, "gHotSpotVMStructs"))
        return;
    read_maps(collector);
    ff_stacks_runtime_state(collector->stacks, getpid(), &ff_jvm_runtime, &(struct ff_error){0});
}

bool ff_collector_init(struct ff_collector *collector, const struct ff_stacks_options *naming,
                       int64_t period, unsigned wants, struct ff_error *err)
{
    *collector = (struct ff_collector){.period = period};
    if (!ff_profile_init(&collector->profile, wants, err))
        return false;
    collector->stacks = ff_stacks_new(&collector->profile, naming);
    if (!collector->stacks)
        return ff_fail_memory(err);
    begin_profile(collector);
    attach_early(collector);
    return true;
}

static void add_sample(struct ff_collector *collector, const struct ff_capture_slot *slot)
{
    struct ff_stacks *stacks = collector->stacks;
    int64_t age = FF_MAX(ff_now(CLOCK_REALTIME) - slot->time, 0);
    struct ff_raw_stack stack = {.pid = getpid(),
                                 .tid = slot->tid,
                                 .time = ff_now(CLOCK_MONOTONIC) - age,
                                 .registers = slot->registers,
                                 .register_mask = FF_HOST_ARCH->perf_mask,
                                 .bytes = slot->stack,
                                 .size = slot->size};
    ff_stacks_name_thread(
        stacks, stack.pid, stack.tid,
        (struct ff_span){slot->thread, strnlen(slot->thread, sizeof slot->thread)});
    int64_t lifetime = FF_MAX(MAPS_MAY_BE_STALE, collector->maps_cost * MAPS_LIFETIME_RATIO);
    struct ff_maps_refresh refresh = {
        .read_at = collector->maps_read_at,
        .outdated = ff_now(CLOCK_MONOTONIC) - collector->maps_read_at > lifetime,
        .retry_after = FF_MIN(MAPS_MAY_BE_STALE, collector->maps_cost * MAPS_RETRY_RATIO),
        .reread = read_maps,
        .context = collector};
    struct ff_stacks_place place =
        ff_locate_with_fresh_maps(stacks, &stack, slot->registers[PC_REGISTER], &refresh);
    int64_t weight = slot->ticks * collector->period;
    ff_stacks_add(stacks, place, collector->column, (uint64_t)weight, 1, (uint64_t)slot->time);
    collector->unexplained -= weight;
}

void ff_collector_drain(struct ff_collector *collector, struct ff_capture *capture)
{
    bool refreshed = false;
    for (size_t i = 0; i < FF_CAPTURE_SLOTS; i++) {
        if (capture->states[i] != FF_SLOT_FULL)
            continue;
        if (!refreshed)
            ff_stacks_refresh(collector->stacks);
        refreshed = true;
        add_sample(collector, &capture->slots[i]);
        capture->states[i] = FF_SLOT_FREE;
    }
    collector->profile.lost += atomic_exchange(&capture->lost, 0);
}

/* Threads that end before they are found, or that block the signal, leave only their time. */
static void add_unsampled(struct ff_collector *collector)
{
    struct ff_profile *profile = &collector->profile;
    int64_t sampled = ff_value_round(profile->columns.items[collector->column].total);
    if (collector->unexplained <
        PERIODS_OF_NOISE * FF_MAX(collector->period, 10 * FF_MILLISECOND) + sampled / 50)
        return;
    struct ff_thread process = {ff_string(profile, profile->source), getpid(), getpid()};
    ff_node_id root = ff_child(profile, FF_ROOT, ff_thread_frame(profile, process, false, false));
    ff_node_id node =
        ff_child(profile, root, ff_named_frame(profile, FF_SPAN(FF_UNSAMPLED), FF_KIND_SYNTHETIC));
    ff_add_at(profile, ff_row(profile, node, ff_thread_labels(profile, process), collector->column),
              ff_value_of((uint64_t)collector->unexplained), 1, FF_MAX(profile->timeline.end, 0));
    collector->unexplained = 0;
}

static void complete(struct ff_collector *collector, const struct ff_diag *diag)
{
    uint64_t lost = collector->profile.lost;
    add_unsampled(collector);
    ff_stacks_advise(collector->stacks, NULL, diag);
    if (lost)
        ff_warn(diag,
                "lost %ju sample%s that came faster than they could be unwound; use a lower -F",
                (uintmax_t)lost, ff_plural(lost));
}

bool ff_collector_copy(struct ff_collector *collector, struct ff_profile *profile,
                       const struct ff_diag *diag, struct ff_error *err)
{
    /* The same samples are not warned of twice. */
    uint64_t samples = ff_stacks_counts(collector->stacks).samples;
    complete(collector, samples != collector->advised ? diag : NULL);
    collector->advised = samples;
    return ff_profile_ok(&collector->profile, err) &&
           ff_profile_copy(profile, &collector->profile, err);
}

bool ff_collector_take(struct ff_collector *collector, struct ff_profile *profile,
                       const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_profile fresh;
    if (!ff_profile_init(&fresh, collector->profile.wants, err))
        return false;
    complete(collector, diag);
    collector->unexplained = 0;
    collector->advised = 0;
    *profile = collector->profile;
    collector->profile = fresh;
    ff_stacks_switch_profile(collector->stacks, &collector->profile);
    begin_profile(collector);
    return ff_profile_ok(profile, err);
}

void ff_collector_release(struct ff_collector *collector)
{
    ff_stacks_free(collector->stacks);
    ff_profile_free(&collector->profile);
    ff_buf_free(&collector->maps);
}
