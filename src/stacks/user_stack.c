/* Unwinds a thread's user stack, offering its frames to the runtimes. */
#include "stacks/jitdumps.h"

struct context {
    struct ff_stacks_walker *walker; /* NULL for a scout */
    struct ff_stacks_scout *scout;
    bool needs_walker; /* the scout has met what only the walker may decide */
    const struct ff_stacks_process *process;
    const struct ff_runtime *runtime; /* NULL unless one is attached */
    struct ff_runtime_walk walk;
};

/* For generated code in a mapping that is not known yet. */
static bool find_reserved(const struct context *context, uint64_t address, struct ff_code *code)
{
    const struct ff_runtime *runtime = context->runtime;
    if (!runtime || !runtime->reserves ||
        !runtime->reserves(context->process->attachment.state, address))
        return false;
    *code = (struct ff_code){.start = address,
                             .end = address + 1,
                             .owner = ff_stacks_runtime_module(context->walker->modules, runtime)};
    return code->owner != NULL;
}

static bool find_code(void *opaque, uint64_t address, struct ff_code *code)
{
    const struct context *context = opaque;
    const struct ff_stacks_region *region = ff_stacks_space_find(&context->process->space, address);
    if (!region)
        return find_reserved(context, address, code);
    struct ff_stacks_module *module = region->module;
    *code =
        (struct ff_code){region->start, region->end, region->start + region->bias, module->binary,
                         context->runtime || module->type == FF_MODULE_JIT ? module : NULL};
    if (context->process->jitdump && module->type == FF_MODULE_JIT && !context->runtime)
        ff_stacks_jitdump_code(context->process->jitdump, address, code);
    return true;
}

/* The runtime whose `jit_prefix` the mapping's functions have, or NULL. One name decides. */
static const struct ff_runtime *generator_of(struct ff_stacks_walker *walker,
                                             const struct ff_owned_frame *frame)
{
    const struct ff_runtime *const *table = walker->runtimes.table;
    const struct ff_stacks_module *module = frame->code->owner;
    if (module->type != FF_MODULE_JIT)
        return NULL;
    uint32_t row = ff_map_get(&walker->generators, module->id, frame->code->start);
    if (row != FF_NONE)
        return table[row];
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    if (!ff_binary_lookup(module->binary, frame->address, found))
        return NULL;
    for (row = 0; table[row]; row++)
        if (table[row]->jit_prefix && ff_span_starts(found[0].name, table[row]->jit_prefix))
            break;
    ff_map_put(&walker->generators, module->id, frame->code->start, row);
    return table[row];
}

/* The same for a scout. It leaves the deciding to the walker, which sees the samples in order. */
static const struct ff_runtime *known_generator(struct context *context,
                                                const struct ff_owned_frame *frame)
{
    struct ff_stacks_scout *scout = context->scout;
    const struct ff_stacks_module *module = frame->code->owner;
    uint32_t row = ff_map_get(scout->generators, module->id, frame->code->start);
    if (row != FF_NONE)
        return scout->runtimes[row];
    if (ff_map_get(&scout->unnamed, module->id, frame->address) != FF_NONE)
        return NULL;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    context->needs_walker = ff_binary_lookup(module->binary, frame->address, found);
    if (!context->needs_walker)
        ff_map_put(&scout->unnamed, module->id, frame->address, 0);
    return NULL;
}

enum ff_step ff_stacks_step_over(const struct ff_owned_frame *frame, const struct ff_arch *arch,
                                 uint32_t size)
{
    struct ff_registers *registers = frame->registers;
    uint64_t slot = registers->value[FF_REG_SP] + size, pc;
    if (!arch->call_pushes && ff_register_known(registers, FF_REG_LINK))
        pc = registers->value[FF_REG_LINK];
    else if (!arch->call_pushes || !ff_stack_read(frame->stack, slot, FF_ARCH_WORD, &pc))
        return FF_STEP_FAILED;
    registers->known &= arch->preserved;
    ff_register_set(registers, FF_REG_PC, pc);
    ff_register_set(registers, FF_REG_SP, slot + arch->call_pushes);
    return FF_STEP_DONE;
}

static enum ff_step step_generated(struct context *context, const struct ff_owned_frame *frame)
{
    const struct ff_arch *arch = context->walk.input->arch;
    /* Where calls push nothing, generated code that makes one keeps a frame record. */
    const struct ff_runtime *runtime = NULL;
    if (arch->call_pushes)
        runtime =
            context->scout ? known_generator(context, frame) : generator_of(context->walker, frame);
    if (context->needs_walker)
        return FF_STEP_FAILED;
    uint32_t size;
    if (runtime && runtime->jit_frame_size(frame->registers, &size))
        return ff_stacks_step_over(frame, arch, size);
    return context->process->jitdump
               ? ff_stacks_jitdump_step(context->process->jitdump, frame, arch)
               : FF_STEP_DECLINED;
}

static void yield_native(struct context *context, uint64_t address)
{
    ff_runtime_yield(&context->walk, (struct ff_runtime_frame){FF_KIND_NATIVE, address, 0});
}

static enum ff_step step(void *opaque, const struct ff_owned_frame *frame)
{
    struct context *context = opaque;
    if (context->runtime) {
        size_t place = context->walk.count;
        context->walk.frame = frame;
        enum ff_step outcome =
            context->runtime->step(context->process->attachment.state, &context->walk);
        context->walk.frame = NULL;
        if (outcome != FF_STEP_DECLINED)
            return outcome;
        if (context->walk.count != place)
            return FF_STEP_NAMED;
        yield_native(context, frame->address);
    }
    return step_generated(context, frame);
}

/* Replaces the walker's unwound addresses with the frames that were yielded. */
static bool take_frames(struct context *context, struct ff_stacks_thread *thread,
                        struct ff_unwind_result *result)
{
    struct ff_stacks_walker *walker = context->walker;
    const struct ff_stacks_attachment *attachment = &context->process->attachment;
    const struct ff_runtime *runtime = context->runtime;
    struct ff_runtime_walk *walk = &context->walk;
    if (runtime->finish)
        result->end = runtime->finish(attachment->state, walk, result->end);
    if (walk->was_late)
        ff_stacks_hurry(&walker->runtimes);
    if (walk->count == walk->capacity)
        result->end = FF_UNWIND_TOO_DEEP;
    result->count = walk->count;
    for (size_t i = 0; i < walk->count; i++) {
        struct ff_runtime_frame frame = walk->frames[i];
        walker->described[i] = frame.kind != FF_KIND_NATIVE;
        walker->unwound[i] = walker->described[i]
                                 ? ff_stacks_describe(&walker->runtimes, attachment, frame)
                                 : frame.address;
        if (walker->described[i] && walker->unwound[i] == FF_NONE)
            return false;
    }
    struct ff_span name =
        runtime->thread_name ? runtime->thread_name(attachment->state, walk->tid) : FF_SPAN("");
    name = ff_span_head(name, sizeof thread->identity.name);
    thread->named_by_runtime = name.len != 0;
    if (name.len &&
        !ff_span_equal(name, (struct ff_span){thread->identity.name, thread->identity.name_len}))
        ff_stacks_thread_rename(walker->tasks, thread, name);
    if (runtime->threads_are_labels && !thread->identity.root[0])
        ff_stacks_root_at_process(walker->tasks, thread);
    return true;
}

bool ff_stacks_unwind(struct ff_stacks_walker *walker, struct ff_stacks_thread *thread,
                      const struct ff_raw_stack *stack, const struct ff_unwind_input *input,
                      struct ff_unwind_result *result)
{
    struct ff_stacks_process *process = thread->process;
    struct ff_unwind_input own = *input;
    struct context context = {.walker = walker,
                              .process = process,
                              .walk = {.tid = thread->identity.tid,
                                       .time = stack->time,
                                       .captured = stack->captured,
                                       .input = &own}};
    if (walker->tasks->live && ff_stacks_attach(&walker->runtimes, process)) {
        if (!walker->yielded)
            walker->yielded = malloc(FF_MAX_UNWOUND * sizeof *walker->yielded);
        if (!walker->described)
            walker->described = malloc(FF_MAX_UNWOUND * sizeof *walker->described);
        if (!walker->yielded || !walker->described)
            return false;
        context.runtime = process->attachment.runtime;
        context.walk.frames = walker->yielded;
        context.walk.capacity = FF_MAX_UNWOUND;
        /* The unwinder does not offer a leaf that is outside every mapping. */
        if (!find_code(&context, input->registers.value[FF_REG_PC], &(struct ff_code){0}))
            yield_native(&context, input->registers.value[FF_REG_PC]);
    }
    own.find_code = find_code;
    own.step_owned = step;
    own.context = &context;
    *result = ff_unwind(walker->unwinder, &own, walker->unwound, FF_MAX_UNWOUND);
    walker->outgrew_copy = result->end == FF_UNWIND_TRUNCATED;
    return !context.runtime || take_frames(&context, thread, result);
}

bool ff_stacks_scout_unwind(struct ff_stacks_scout *scout, const struct ff_stacks_process *process,
                            const struct ff_raw_stack *stack, uint64_t *addresses,
                            struct ff_unwind_result *result)
{
    /* What a jitdump says of an address depends on the time that the walker has reached. */
    if (!scout->arch || !stack->registers || !stack->size || stack->narrow || process->jitdump)
        return false;
    struct ff_unwind_input input = {.arch = scout->arch,
                                    .stack = stack->bytes,
                                    .stack_size = stack->size,
                                    .find_code = find_code,
                                    .step_owned = step};
    struct context context = {.scout = scout, .process = process, .walk.input = &input};
    input.context = &context;
    ff_registers_from_perf(&input.registers, input.arch, stack->register_mask, stack->registers);
    if (!ff_register_known(&input.registers, FF_REG_PC) || !input.registers.value[FF_REG_PC])
        return false;
    *result = ff_unwind(scout->unwinder, &input, addresses, FF_MAX_UNWOUND);
    return result->count && !context.needs_walker;
}

uint64_t ff_stacks_skipped_caller(struct ff_stacks_walker *walker,
                                  const struct ff_stacks_thread *thread,
                                  const struct ff_unwind_input *input, uint64_t leaf, uint64_t next)
{
    struct context context = {.walker = walker, .process = thread->process};
    struct ff_unwind_input own = *input;
    own.find_code = find_code;
    own.context = &context;
    return ff_skipped_caller(walker->unwinder, &own, leaf, next);
}
