/* Names the Python frames of a sample whose thread has run on since. Its frames on the heap have
 * changed, so only what the sample's own registers and stack confirm is named. The loop keeps a
 * pointer to its next instruction in one or the other, and that tells the function it was running.
 */
#include "runtime/python/process.h"

enum { MAX_SLOTS = 96 };

/* What one call of the loop held: its registers first, then its stack frame. */
struct evidence {
    uint64_t words[FF_REG_COUNT + MAX_SLOTS];
    size_t register_count, count;
};

/* A function's prologue saves its caller's registers in its own frame. */
static void drop_callers_registers(struct evidence *evidence, const struct ff_registers *caller)
{
    for (size_t at = evidence->register_count; at < evidence->count; at++)
        for (unsigned i = FF_REG_FP; i < FF_REG_COUNT; i++)
            if (ff_register_known(caller, i) && caller->value[i] == evidence->words[at])
                evidence->words[at] = 0;
}

static void gather(const struct ff_python_process *process, const struct ff_unwind_input *input,
                   size_t index, struct evidence *evidence)
{
    const struct ff_python_native *native = &process->natives.items[index];
    const struct ff_registers *registers = &process->loops.items[native->loop];
    evidence->count = 0;
    for (unsigned i = FF_REG_FP; i < FF_REG_COUNT; i++)
        if (ff_register_known(registers, i) && input->arch->preserved & FF_REG_BIT(i))
            evidence->words[evidence->count++] = registers->value[i];
    evidence->register_count = evidence->count;
    struct ff_stack_copy stack = {input->stack, input->registers.value[FF_REG_SP],
                                  input->stack_size, false};
    uint64_t end = ff_python_frame_end(process, index);
    for (uint64_t slot = native->sp;
         slot < end && evidence->count < FF_COUNT(evidence->words) &&
         ff_stack_read(&stack, slot, FF_ARCH_WORD, &evidence->words[evidence->count]);
         slot += FF_ARCH_WORD)
        evidence->count++;
    if (native->loop + 1 < process->loops.count)
        drop_callers_registers(evidence, &registers[1]);
}

/* The one code object that the words point into: FF_NONE if there is none, or more than one. */
static uint32_t only_code(const struct ff_python_codes *codes, const uint64_t *words, size_t count)
{
    uint32_t found = FF_NONE;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = ff_python_code_around(codes, words[i]);
        if (code != FF_NONE && found != FF_NONE && code != found)
            return FF_NONE;
        found = code == FF_NONE ? found : code;
    }
    return found;
}

/* A slot on the stack may be left over from an earlier function, so registers come first. */
static uint32_t running_code(struct ff_python_process *process, const struct evidence *evidence)
{
    struct ff_python_codes *codes = &process->codes;
    uint32_t code = only_code(codes, evidence->words, evidence->register_count);
    if (code == FF_NONE)
        code = only_code(codes, evidence->words, evidence->count);
    bool still_there = code != FF_NONE && ff_python_code_at(codes, &process->heap,
                                                            codes->all.items[code].address) == code;
    return still_there ? code : FF_NONE;
}

static bool holds(const struct evidence *evidence, uint64_t word)
{
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->words[i] == word)
            return true;
    return false;
}

/* From 3.11 one call of the loop runs several frames. The callers are taken as they are now only if
 * the sample's frame is still there: the same code, at the same address. */
static void yield_callers(const struct ff_python_process *process, struct ff_runtime_walk *walk,
                          uint32_t code, const struct evidence *evidence)
{
    const ff_python_frames *frames = &process->frames;
    for (size_t i = 0; i < frames->count; i++) {
        if (frames->items[i].code != code || !holds(evidence, frames->items[i].address))
            continue;
        while (!frames->items[i++].starts_loop)
            ff_python_yield(process, walk, frames->items[i].code, FF_NONE);
        return;
    }
    ff_python_yield(process, walk, FF_NONE, 0);
}

void ff_python_join_late(struct ff_python_process *process, struct ff_runtime_walk *walk)
{
    walk->count = 0;
    for (size_t i = 0; i < process->natives.count; i++) {
        const struct ff_python_native *native = &process->natives.items[i];
        ff_runtime_yield(walk, (struct ff_runtime_frame){FF_KIND_NATIVE, native->address, 0});
        if (native->loop == FF_NONE)
            continue;
        struct evidence evidence;
        gather(process, walk->input, i, &evidence);
        uint32_t code = running_code(process, &evidence);
        ff_python_yield(process, walk, code, FF_NONE);
        if (code != FF_NONE && process->heap.layout.minor >= 11)
            yield_callers(process, walk, code, &evidence);
    }
}
