#include "runtime/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "os/proc.h"
#include "os/process.h"
#include "runtime/node/process.h"
#include "symbols/elf_symbols.h"
#include "symbols/linked.h"

#define LIBRARY "libnode.so."
#define WAY_OUT                                                                                    \
    "start it with NODE_OPTIONS='--perf-basic-prof-only-functions "                                \
    "--interpreted-frames-native-stack', or use --engine inspector"

static const struct ff_v8_processor *const processors[] = {&ff_v8_x86_64, &ff_v8_aarch64};

static bool could_hold_v8(struct ff_binary *binary)
{
    enum { SMALLEST_V8 = 12 << 20 };
    return ff_binary_code_size(binary) >= SMALLEST_V8;
}

/* The name says nothing, as a single executable application shows. */
static bool recognises(struct ff_binary *binary)
{
    return could_hold_v8(binary) && ff_v8_is_described(binary);
}

static void free_build(void *opaque)
{
    struct ff_v8_build *build = opaque;
    if (build)
        ff_rules_free(&build->rules);
    free(build);
}

static bool find_processor(struct ff_v8_build *build, struct ff_error *err)
{
    for (size_t i = 0; i < FF_COUNT(processors); i++)
        if (processors[i]->machine == FF_HOST_ARCH->machine)
            build->processor = processors[i];
    return build->processor || ff_fail(err, "V8's frames are not known for this processor");
}

/* Whether a build that is not understood deserves a warning depends on the process. */
static void *read_build(struct ff_binary *binary, struct ff_error *err)
{
    struct ff_v8_build *build = calloc(1, sizeof *build);
    if (!build) {
        ff_fail_memory(err);
        return NULL;
    }
    build->binary = binary;
    if (find_processor(build, &build->failure))
        ff_v8_read_layout(binary, &build->layout, &build->failure);
    return build;
}

/* The N of the libnode.so.N that an executable links, or 0. */
static uint64_t linked_abi(const char *path)
{
    struct ff_buf name = {0};
    uint64_t abi = 0;
    if (ff_linked_library(path, LIBRARY, &name))
        ff_span_to_u64(ff_span_from(ff_buf_view(&name), strlen(LIBRARY)), &abi);
    ff_buf_free(&name);
    return abi;
}

static bool is_usable(const char *path, struct ff_error *why)
{
    uint64_t abi = linked_abi(path);
    if (abi)
        return ff_v8_is_tested_abi(abi) ||
               ff_fail(why, "its " LIBRARY "%ju is not of a tested release", (uintmax_t)abi);
    struct ff_symbol_options options = {0};
    struct ff_binary_spec spec = {.path = ff_span_of(path)};
    struct ff_symbols *symbols = ff_symbols_new(&options);
    if (!symbols)
        return ff_fail_memory(why);
    struct ff_v8_build build = {.binary = ff_symbols_binary(symbols, &spec)};
    bool usable = !build.binary || !could_hold_v8(build.binary) ||
                  (ff_v8_read_release(build.binary, &build.layout, why) &&
                   (build.layout.tested || ff_fail(why, "its V8 is not of a tested release")));
    ff_symbols_free(symbols);
    return usable;
}

bool ff_node_is_foreign(const char *path, struct ff_error *why)
{
    return !find_processor(&(struct ff_v8_build){0}, why) || !is_usable(path, why);
}

static bool writes_perf_map(int32_t pid)
{
    static const char *const sources[] = {"cmdline", "environ"};
    struct ff_buf text = {0};
    bool found = false;
    for (size_t i = 0; i < FF_COUNT(sources) && !found; i++)
        found = ff_read_small_file(&text, "/proc/%d/%s", pid, sources[i]) &&
                (ff_span_has(ff_buf_view(&text), "basic-prof") ||
                 ff_span_has(ff_buf_view(&text), "basic_prof"));
    ff_buf_free(&text);
    return found;
}

static bool may_read(int32_t pid, struct ff_error *why)
{
    int fd = open(ff_process_path(pid, "mem").text, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || (errno != EPERM && errno != EACCES) || !ff_proc_is_running(pid) ||
           ff_fail(why, "only root may read its memory");
}

static enum ff_runtime_attach attach(void *opaque, const struct ff_runtime_target *target,
                                     void **state, struct ff_error *err)
{
    struct ff_v8_build *build = opaque;
    struct ff_error why = build->failure;
    if (why.kind || !may_read(target->pid, &why)) {
        if (ff_proc_is_running(target->pid) && !writes_perf_map(target->pid)) {
            ff_fail(err, "Node: the JavaScript functions of process %d have no names, because %s",
                    target->pid, why.cause);
            ff_way_out(err, WAY_OUT);
        }
        return FF_ATTACH_FAILED;
    }
    struct ff_v8_process *process = *state = calloc(1, sizeof *process);
    if (!process) {
        ff_fail_memory(err);
        return FF_ATTACH_FAILED;
    }
    process->build = build;
    process->load_bias = target->load_bias;
    process->heap = (struct ff_v8_heap){.layout = &build->layout, .pid = target->pid};
    process->functions.heap = &process->heap;
    process->codes.functions = process->wasm.functions = &process->functions;
    process->async = ff_v8_async_new(&process->codes);
    return FF_ATTACH_DONE;
}

static void detach(void *state)
{
    struct ff_v8_process *process = state;
    ff_v8_async_free(process->async);
    ff_v8_forget_codes(&process->codes);
    ff_v8_forget_wasm(&process->wasm);
    ff_v8_forget_functions(&process->functions);
    ff_strtab_free(&process->codes.nests);
    ff_strtab_free(&process->functions.names);
    ff_map_free(&process->heap.types);
    ff_map_free(&process->returns);
    ff_map_free(&process->mappings);
    free(process);
}

static void capture(void *state, int32_t tid)
{
    (void)tid;
    ((struct ff_v8_process *)state)->stopped_at = ff_now(CLOCK_MONOTONIC);
}

static enum ff_step step(void *state, struct ff_runtime_walk *walk)
{
    struct ff_v8_process *process = state;
    if (!walk->frame->index) {
        process->heap.now = ff_now(CLOCK_MONOTONIC);
        process->heap.sample_time = walk->time ? walk->time : process->heap.now;
    }
    return ff_v8_step(process, walk);
}

/* An innermost frame can be unknown however soon it is read, while V8 builds or removes it. */
static bool has_unknown_caller(const struct ff_runtime_walk *walk)
{
    size_t at = 0;
    while (at < walk->count && walk->frames[at].kind == FF_KIND_NATIVE)
        at++;
    while (++at < walk->count)
        if (walk->frames[at].kind == FF_KIND_UNKNOWN)
            return true;
    return false;
}

static enum ff_unwind_end finish(void *state, struct ff_runtime_walk *walk, enum ff_unwind_end end)
{
    const struct ff_v8_process *process = state;
    int64_t time = walk->captured ? process->stopped_at : walk->time;
    walk->was_late = !walk->captured && has_unknown_caller(walk);
    /* Callers cannot be joined to a stack whose outer part is missing. */
    if (process->async && time && end == FF_UNWIND_COMPLETE)
        ff_v8_add_async_callers(process->async, walk, time);
    return end;
}

static size_t describe(void *state, struct ff_runtime_frame frame,
                       struct ff_runtime_function found[FF_MAX_INLINE_DEPTH])
{
    const struct ff_v8_process *process = state;
    const struct ff_span *texts = process->functions.names.texts.items;
    if (frame.cookie == FF_V8_NAME_COOKIE) {
        found[0] = (struct ff_runtime_function){.name = texts[frame.address], .kind = frame.kind};
        return 1;
    }
    struct ff_span nest = process->codes.nests.texts.items[frame.address];
    const uint32_t *names = (const uint32_t *)(const void *)nest.ptr;
    size_t count = nest.len / sizeof *names;
    for (size_t i = 0; i < count; i++)
        found[i] = (struct ff_runtime_function){.name = texts[names[i]],
                                                .kind = i ? FF_KIND_INLINED : FF_KIND_JIT};
    return count;
}

const struct ff_runtime ff_node_runtime = {
    .name = "node",
    .max_delay = 50 * FF_MILLISECOND,
    .thrifty_delay = 250 * FF_MILLISECOND,
    .min_delay = FF_MILLISECOND,
    .recognises = recognises,
    .read_build = read_build,
    .free_build = free_build,
    .attach = attach,
    .detach = detach,
    .capture = capture,
    .step = step,
    .finish = finish,
    .describe = describe,
};
