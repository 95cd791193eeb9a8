/* The fallback for a JVM whose frames cannot be read: the native engines then name Java methods by
 * asking it for its perf map now and then. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/process.h"
#include "record/jvm/choice.h"
#include "record/jvm/engine.h"
#include "record/maps.h"
#include "record/perf_maps/perf_maps.h"
#include "record/perf_maps/strangers.h"
#include "runtime/jvm/jvm.h"
#include "symbols/jit_file.h"

#define FRAME_POINTERS "-XX:+PreserveFramePointer"
#define SHORTEST_PAUSE (200 * FF_MILLISECOND)
#define LONGEST_PAUSE (30 * FF_SECOND)
#define TIME_TO_LOAD (30 * FF_SECOND)
/* The JIT compiles less over time, so the pause between maps grows with the recording's length, and
 * with the time that a map takes to write. */
enum { AGE_DIVISOR = 8, COST_FACTOR = 10 };

struct target {
    struct ff_jvm jvm;
    char map_name[32];
    bool unreadable, confirmed, map_is_ours;
    int64_t found, due;
    struct ff_strtab lines; /* of all its maps so far */
    struct ff_buf map;
};

struct state {
    FF_ARRAY(struct target) targets;
    bool any, warned;
};

/* The reader vouches only for samples that are taken after it has attached. */
static void attach_early(struct ff_recording *recording)
{
    struct ff_buf maps = {0};
    ff_process_read_maps(recording->pid, &maps);
    ff_add_proc_mappings(recording->stacks, recording->pid, ff_buf_view(&maps));
    ff_stacks_runtime_state(recording->stacks, recording->pid, &ff_jvm_runtime,
                            &(struct ff_error){0});
    ff_buf_free(&maps);
}

static bool prepare(struct ff_recording *recording, void *state, struct ff_error *err)
{
    (void)state;
    if (recording->pid && ff_is_jvm(recording->pid))
        attach_early(recording);
    if (!ff_launches_jvm(recording->launch))
        return true;
    return ff_jvm_is_readable(recording, &(struct ff_error){0})
               ? ff_jvm_describe_inlining(recording, err)
               : ff_jvm_add_option(recording->launch, FRAME_POINTERS, err);
}

static bool runs_launcher(pid_t pid)
{
    struct ff_proc_status status;
    return ff_proc_status(pid, &status) && strcmp(status.name, "java") == 0;
}

static void process(struct ff_recording *recording, void *context, pid_t pid)
{
    struct state *state = context;
    for (size_t i = 0; i < state->targets.count; i++)
        if (state->targets.items[i].jvm.pid == pid)
            return;
    if (!runs_launcher(pid) && !ff_is_jvm(pid))
        return;
    /* When recording many processes, attach only to JVMs that were started with profiling options.
     */
    if (!recording->pid && !ff_jvm_has_option(pid, FRAME_POINTERS))
        return;
    struct target target = {.found = ff_now(CLOCK_MONOTONIC)};
    struct ff_error ignored;
    if (!ff_jvm_open(&target.jvm, pid, &ignored)) {
        ff_jvm_close(&target.jvm);
        return;
    }
    target.jvm.timeout = 20 * FF_SECOND;
    snprintf(target.map_name, sizeof target.map_name, "perf-%d.map", target.jvm.inner_pid);
    if (!FF_PUSH(state->targets, target))
        ff_jvm_close(&target.jvm);
}

/* The JVM writes the whole map anew. Its readers expect one that only grows, in which code that has
 * been thrown away keeps its name until something else takes its place. */
static void make_map_grow(struct target *target, struct ff_buf *text)
{
    int fd = ff_jvm_open_own(&target->jvm, target->jvm.tmp, target->map_name, O_RDWR);
    if (fd < 0)
        return;
    text->len = 0;
    ff_jit_file_read(fd, 0, FF_MAX_JIT_MAP, text);
    for (struct ff_span rest = ff_buf_view(text); rest.len;) {
        struct ff_span line = ff_span_split(&rest, '\n');
        size_t known = target->lines.texts.count;
        ff_strtab_intern(&target->lines, line);
        if (target->lines.texts.count > known) {
            ff_buf_span(&target->map, line);
            ff_buf_byte(&target->map, '\n');
        }
    }
    if (target->map.len && pwrite(fd, target->map.data, target->map.len, 0) < 0)
        target->map.len = 0;
    close(fd);
}

static void ask_for_map(struct ff_recording *recording, struct state *state, struct target *target)
{
    struct ff_error why;
    struct ff_buf reply = {0};
    int64_t start = ff_now(CLOCK_MONOTONIC);
    enum ff_jvm_state readiness =
        target->confirmed ? FF_JVM_READY : ff_jvm_state(&target->jvm, &why);
    if (readiness == FF_JVM_STARTING) {
        target->due = start - target->found < TIME_TO_LOAD ? start + SHORTEST_PAUSE / 4 : INT64_MAX;
        return;
    }
    if (readiness == FF_JVM_READY &&
        ff_perf_map_claim(target->jvm.tmp, target->map_name, target->jvm.uid, target->jvm.gid,
                          &why) &&
        ff_jvm_command(&target->jvm, &reply, &why, "Compiler.perfmap")) {
        make_map_grow(target, &reply);
        int64_t now = ff_now(CLOCK_MONOTONIC);
        int64_t pause = FF_MAX((now - target->found) / AGE_DIVISOR,
                               target->confirmed ? (now - start) * COST_FACTOR : 0);
        target->due = now + FF_MAX(SHORTEST_PAUSE, FF_MIN(pause, LONGEST_PAUSE));
        if (!target->confirmed && !state->warned &&
            !ff_jvm_has_option(target->jvm.pid, FRAME_POINTERS)) {
            state->warned = true;
            ff_warn(recording->diag,
                    "Java stacks will be cut short; start JVM %d with " FRAME_POINTERS
                    ", or use -p with --engine jfr",
                    target->jvm.pid);
        }
        target->confirmed = state->any = true;
    } else {
        target->due = target->confirmed ? start + LONGEST_PAUSE : INT64_MAX;
        if (!target->confirmed && ff_proc_is_running(target->jvm.pid))
            ff_warn(recording->diag, "Java methods will have no names: %s",
                    ff_error_text(&why).text);
    }
    ff_buf_free(&reply);
}

static bool needs_map(struct ff_recording *recording, struct target *target, int64_t now)
{
    if (target->unreadable)
        return true;
    struct ff_error why;
    enum ff_runtime_state state =
        ff_stacks_runtime_state(recording->stacks, target->jvm.pid, &ff_jvm_runtime, &why);
    if (state != FF_RUNTIME_FAILED) {
        bool settled = state == FF_RUNTIME_ATTACHED || now - target->found > TIME_TO_LOAD;
        target->due = now + (settled ? LONGEST_PAUSE : SHORTEST_PAUSE / 4);
        return false;
    }
    target->unreadable = true;
    target->map_is_ours =
        faccessat(target->jvm.tmp, target->map_name, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
    ff_note(recording->diag, "asking JVM %d for a map of its code instead of reading its frames",
            target->jvm.pid);
    return true;
}

static void forget(struct target *target)
{
    if (target->map_is_ours)
        unlinkat(target->jvm.tmp, target->map_name, 0);
    ff_jvm_close(&target->jvm);
    ff_strtab_free(&target->lines);
    ff_buf_free(&target->map);
}

static void before_names(struct ff_recording *recording, void *context)
{
    struct state *state = context;
    int64_t now = state->targets.count ? ff_now(CLOCK_MONOTONIC) : 0;
    for (size_t i = state->targets.count; i-- > 0;) {
        struct target *target = &state->targets.items[i];
        if (now < target->due)
            continue;
        if (!ff_proc_is_running(target->jvm.pid)) {
            forget(target);
            *target = state->targets.items[--state->targets.count];
        } else if (needs_map(recording, target, now)) {
            ask_for_map(recording, state, target);
        }
    }
}

/* "double Shop.poly" becomes "Shop.poly". */
static bool rename_jit(void *context, struct ff_span symbol, struct ff_buf *name,
                       enum ff_kind *kind)
{
    if (!((struct state *)context)->any)
        return false;
    if (ff_span_is(symbol, "Interpreter")) {
        *kind = FF_KIND_INTERPRETED;
        ff_buf_span(name, symbol);
        return true;
    }
    struct ff_span method = ff_span_head(symbol, ff_span_index(symbol, '('));
    struct ff_span result = ff_span_split(&method, ' ');
    if (ff_span_has(result, ":") || ff_span_has(method, " ") || ff_span_has(method, ":") ||
        !ff_span_has(method, "."))
        return false;
    ff_buf_span(name, method);
    return true;
}

static void release(struct ff_recording *recording, void *context)
{
    struct state *state = context;
    (void)recording;
    for (size_t i = 0; i < state->targets.count; i++)
        forget(&state->targets.items[i]);
    free(state->targets.items);
}

const struct ff_perf_map_runtime ff_jvm_perf_map = {
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .process = process,
    .before_names = before_names,
    .rename_jit = rename_jit,
    .release = release,
};
