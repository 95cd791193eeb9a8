/* CPython 3.8 to 3.15. Its frames are on the heap and change within microseconds, so the samplers
 * stop a thread while they are read. */
#include "base/clock.h"
#include "runtime/python/process.h"

#define TRAMPOLINE_PREFIX "py::"

/* With -X perf, 3.12 and later call each function through a generated trampoline. It has no call
 * frame information and need not keep a frame pointer, but its frame is always one word. */
static bool trampoline_frame_size(const struct ff_registers *registers, uint32_t *size)
{
    uint64_t sp = registers->value[FF_REG_SP];
    /* Where the word is a saved frame pointer, FP points at it. */
    if (ff_register_known(registers, FF_REG_FP) && registers->value[FF_REG_FP] == sp)
        return false;
    /* The word is there to align the stack, so alignment shows whether it has been pushed. */
    *size = sp % FF_ARCH_FRAME_RECORD ? 0 : FF_ARCH_WORD;
    return true;
}

static void *read_build(struct ff_binary *binary, struct ff_error *err)
{
    return ff_python_read_build(binary, err);
}

static enum ff_runtime_attach attach(void *opaque, const struct ff_runtime_target *target,
                                     void **state, struct ff_error *err)
{
    const struct ff_python_build *build = opaque;
    struct ff_python_heap heap = {.runtime = build->runtime + target->load_bias};
    enum ff_runtime_attach result = ff_python_read_layout(build, target, &heap.layout, err);
    if (result != FF_ATTACH_DONE)
        return result;
    struct ff_python_process *process = malloc(sizeof *process);
    if (!process) {
        ff_fail_memory(err);
        return FF_ATTACH_FAILED;
    }
    *process = (struct ff_python_process){.build = build, .target = *target, .heap = heap};
    *state = process;
    return FF_ATTACH_DONE;
}

static void detach(void *state)
{
    struct ff_python_process *process = state;
    ff_python_codes_free(&process->codes);
    ff_python_threads_free(&process->threads);
    free(process->frames.items);
    free(process->natives.items);
    free(process->loops.items);
    free(process);
}

static bool needs_stops(const void *state)
{
    return !((const struct ff_python_process *)state)->has_trampolines;
}

static void capture(void *state, int32_t tid)
{
    struct ff_python_process *process = state;
    struct ff_python_thread *thread = ff_python_thread(&process->threads, tid);
    process->heap.tid = tid;
    process->frames.count = 0;
    process->whole = thread && ff_python_read_frames(&process->threads, thread, &process->heap,
                                                     &process->codes, &process->frames);
}

static bool is_loop(const struct ff_python_process *process, uint64_t address)
{
    const struct ff_python_range *loop = process->build->loop;
    address -= process->target.load_bias;
    return address - loop[0].start < loop[0].size || address - loop[1].start < loop[1].size;
}

static bool is_trampoline(const struct ff_python_process *process,
                          const struct ff_owned_frame *frame)
{
    struct ff_binary *binary = frame->code->binary;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    return binary && binary != process->target.binary &&
           ff_binary_lookup(binary, frame->address, found) &&
           ff_span_starts(found[0].name, TRAMPOLINE_PREFIX);
}

/* Only takes notes. The walker unwinds every frame, and finish() adds Python's. */
static enum ff_step step(void *state, struct ff_runtime_walk *walk)
{
    struct ff_python_process *process = state;
    const struct ff_owned_frame *frame = walk->frame;
    size_t count = process->natives.count;
    if (!process->has_trampolines && count && process->natives.items[count - 1].loop != FF_NONE)
        process->has_trampolines = is_trampoline(process, frame);
    struct ff_python_native native = {frame->address, frame->registers->value[FF_REG_SP], FF_NONE};
    if (is_loop(process, frame->address) && FF_PUSH(process->loops, *frame->registers))
        native.loop = (uint32_t)process->loops.count - 1;
    return FF_PUSH(process->natives, native) ? FF_STEP_DECLINED : FF_STEP_FAILED;
}

static enum ff_unwind_end finish(void *state, struct ff_runtime_walk *walk, enum ff_unwind_end end)
{
    struct ff_python_process *process = state;
    struct ff_python_thread *thread =
        process->has_trampolines ? NULL : ff_python_thread(&process->threads, walk->tid);
    if (thread && walk->captured) {
        end = ff_python_join(process, thread, walk, end);
    } else if (thread && process->loops.count) {
        capture(process, walk->tid);
        ff_python_join_late(process, walk);
    }
    process->natives.count = process->loops.count = 0;
    return end;
}

/* The identity in the cookie keeps frames apart once `codes` has been emptied and filled anew. */
void ff_python_yield(const struct ff_python_process *process, struct ff_runtime_walk *walk,
                     uint32_t code, uint32_t offset)
{
    struct ff_runtime_frame frame = {.kind = FF_KIND_UNKNOWN};
    if (code != FF_NONE)
        frame = (struct ff_runtime_frame){FF_KIND_INTERPRETED, (uint64_t)code << 32 | offset,
                                          process->codes.all.items[code].identity};
    ff_runtime_yield(walk, frame);
}

static size_t describe(void *state, struct ff_runtime_frame frame,
                       struct ff_runtime_function found[FF_MAX_INLINE_DEPTH])
{
    const struct ff_python_process *process = state;
    if (frame.kind == FF_KIND_SYNTHETIC) {
        found[0] = (struct ff_runtime_function){.name = FF_SPAN("[native frames lost]"),
                                                .kind = frame.kind};
        return 1;
    }
    const struct ff_python_code *code = &process->codes.all.items[frame.address >> 32];
    found[0] = (struct ff_runtime_function){
        .name = code->name,
        .file = code->file,
        .line = ff_python_line(code, process->heap.layout.minor, (uint32_t)frame.address),
        .kind = frame.kind};
    return 1;
}

static struct ff_span thread_name(void *state, int32_t tid)
{
    const struct ff_python_thread *thread =
        ff_python_thread(&((struct ff_python_process *)state)->threads, tid);
    return thread ? ff_buf_view(&thread->name) : FF_SPAN("");
}

const struct ff_runtime ff_python_runtime = {
    .name = "python",
    .jit_prefix = TRAMPOLINE_PREFIX,
    .jit_frame_size = trampoline_frame_size,
    .max_delay = 20 * FF_MILLISECOND,
    .threads_are_labels = true,
    .hidden_in_views = true,
    .recognises = ff_python_recognises,
    .read_build = read_build,
    .free_build = free,
    .attach = attach,
    .detach = detach,
    .needs_stops = needs_stops,
    .capture = capture,
    .step = step,
    .finish = finish,
    .describe = describe,
    .thread_name = thread_name,
};
