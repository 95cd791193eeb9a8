/* Steps through the frames of generated code. Native frames, the JVM's own too, are left to CFI. */
#include "runtime/jvm/hotspot.h"
#include "symbols/frame_info.h"

#define FROZEN_NAME "[frozen frames]"
enum {
    MAX_CACHE_BYTES = 64 << 20,
    /* How far a return address is sought: past saved registers, and through a stub's frame. */
    MAX_PUSHED = 1024,
    MAX_STUB_FRAME = 4096,
    /* The call stub lies within this many bytes on each side of its call. */
    CALL_STUB_REACH = 256,
};

/* A frame, or a guess at one. */
struct position {
    uint64_t pc, sp, fp; /* `fp` is 0 if it is not known */
};

struct step {
    struct ff_hotspot *vm;
    struct ff_runtime_walk *walk;
    const struct ff_registers *registers;
    struct ff_stack_copy *stack;
    struct position at;
    bool interrupted;
    const struct ff_hotspot_site *site;
};

void ff_hotspot_cache_free(struct ff_hotspot_cache *cache)
{
    ff_arena_free(&cache->arena);
    free(cache->functions.items);
    free(cache->blobs.items);
    free(cache->sites.items);
    ff_map_free(&cache->function_at);
    ff_map_free(&cache->blob_at);
    ff_map_free(&cache->site_at);
    *cache = (struct ff_hotspot_cache){0};
}

static void begin(struct ff_hotspot *vm, const struct ff_runtime_walk *walk)
{
    if (vm->progress.begun)
        return;
    vm->progress.begun = true;
    vm->sampled_sp = walk->input->registers.value[FF_REG_SP];
    vm->memory.tid = walk->tid;
    ff_hotspot_memory_since(&vm->memory, walk->time);
    /* Samples without a time come one by one, and share the checks of a moment. */
    vm->checked_from = walk->time ? vm->memory.now : vm->memory.now - FF_MILLISECOND;
    ff_hotspot_watch_unloading(vm);
    if (vm->cache.arena.total > MAX_CACHE_BYTES) {
        ff_hotspot_cache_free(&vm->cache);
        vm->generation++;
    }
}

static void yield(struct step *step, struct ff_hotspot_scope scope, enum ff_kind kind)
{
    struct ff_runtime_frame frame = {FF_KIND_UNKNOWN, 0, 0};
    if (scope.function)
        frame = (struct ff_runtime_frame){
            kind, (uint64_t)step->vm->generation << 32 | scope.function->id, scope.line};
    ff_runtime_yield(step->walk, frame);
    if (scope.function && scope.function->is_stub)
        return;
    step->vm->progress.java_end = step->walk->count;
    step->vm->progress.outer_is_foreign = false;
}

/* A sample without a time has only just been taken. */
static bool was_there(const struct step *step, struct ff_hotspot_check check)
{
    return !step->walk->time || step->walk->time >= check.since;
}

size_t ff_hotspot_describe(void *process, struct ff_runtime_frame frame,
                           struct ff_runtime_function found[FF_MAX_INLINE_DEPTH])
{
    const struct ff_hotspot *vm = process;
    if (frame.kind == FF_KIND_SYNTHETIC) {
        found[0] = (struct ff_runtime_function){.name = FF_SPAN(FROZEN_NAME), .kind = frame.kind};
        return 1;
    }
    const struct ff_hotspot_function *function = vm->cache.functions.items[(uint32_t)frame.address];
    found[0] =
        (struct ff_runtime_function){.name = function->name,
                                     .file = function->file,
                                     .line = (uint32_t)frame.cookie,
                                     .kind = function->is_stub ? FF_KIND_NATIVE : frame.kind};
    return 1;
}

static bool load(struct ff_stack_copy *stack, uint64_t address, uint64_t *value)
{
    return ff_stack_read(stack, address, FF_ARCH_WORD, value);
}

/* 0 if it is not known. */
static uint64_t value_of(const struct step *step, unsigned which)
{
    return which < FF_REG_COUNT && ff_register_known(step->registers, which)
               ? step->registers->value[which]
               : 0;
}

static bool apply(const struct step *step, struct ff_stack_copy *stack, struct ff_hotspot_rule rule,
                  struct position *caller)
{
    uint64_t base = value_of(step, rule.base);
    *caller =
        (struct position){value_of(step, rule.pc_register),
                          value_of(step, rule.sp_register) + (uint64_t)rule.sp_offset, step->at.fp};
    bool ok = base >= step->at.sp && caller->sp >= step->at.sp + !step->interrupted &&
              caller->sp - step->at.sp < FF_LARGEST_STACK &&
              (rule.pc_at == FF_HOTSPOT_IN_REGISTER ||
               load(stack, base + (uint64_t)rule.pc_at, &caller->pc)) &&
              (rule.fp_at == FF_HOTSPOT_IN_REGISTER ||
               load(stack, base + (uint64_t)rule.fp_at, &caller->fp));
    caller->pc &= step->vm->arch->code_address_mask;
    return ok;
}

/* The frame also holds its class's constant pool cache, which proves that it is the method's. */
static const struct ff_hotspot_function *
interpreted_method(struct ff_hotspot *vm, struct ff_stack_copy *stack, uint64_t fp)
{
    uint64_t address, cache;
    if (!load(stack, fp - vm->processor->method_below, &address) ||
        !load(stack, fp - vm->processor->cache_below, &cache))
        return NULL;
    const struct ff_hotspot_function *method = ff_hotspot_method(vm, address);
    return method && method->pool_cache == cache ? method : NULL;
}

static bool is_return_barrier(struct ff_hotspot *vm, uint64_t pc)
{
    return pc && pc == ff_hotspot_variable(vm, HS_RETURN_BARRIER);
}

/* Whether generated code has a frame here. Stacks are littered with old return addresses, so a
 * guess must also lead to `further` real callers. */
static bool is_frame(const struct step *step, struct position at, unsigned further)
{
    struct ff_hotspot *vm = step->vm;
    struct ff_stack_copy stack = *step->stack;
    const struct ff_hotspot_site *site = ff_hotspot_site_at(vm, at.pc, false);
    if (!site)
        return false;
    stack.overrun = false;
    if (site->blob->kind == FF_BLOB_INTERPRETER)
        return at.fp >= at.sp && (interpreted_method(vm, &stack, at.fp) || stack.overrun ||
                                  ff_hotspot_exited(&vm->memory));
    if (site->blob->kind != FF_BLOB_COMPILED)
        return site->may_be_return || is_return_barrier(vm, at.pc);
    if (!site->may_be_return || !further)
        return site->may_be_return;
    struct position caller = {.sp = at.sp + site->frame_size};
    if (!load(&stack, caller.sp - FF_ARCH_WORD, &caller.pc) ||
        !load(&stack, caller.sp - FF_ARCH_FRAME_RECORD, &caller.fp))
        return true;
    caller.pc &= vm->arch->code_address_mask;
    return is_frame(step, caller, further - 1);
}

static bool follow_rules(const struct step *step, unsigned further, struct position *caller)
{
    const struct ff_hotspot_rules *rules = &step->site->rules;
    struct ff_stack_copy stack = *step->stack;
    for (size_t i = 0; i < rules->count; i++)
        if (apply(step, &stack, rules->items[i], caller) && is_frame(step, *caller, further))
            return true;
    return false;
}

/* Looks for a whole frame of `size` bytes, or up to MAX_PUSHED more. */
static bool search_above(const struct step *step, uint32_t size, struct position *caller)
{
    struct ff_stack_copy stack = *step->stack;
    for (uint32_t more = 0; more <= MAX_PUSHED; more += FF_ARCH_WORD)
        if (apply(step, &stack, ff_hotspot_whole_frame(FF_REG_SP, size + more), caller) &&
            is_frame(step, *caller, 2))
            return true;
    return false;
}

static bool follow_frame_size(const struct step *step, struct position *caller)
{
    uint32_t size = step->site->frame_size;
    return size && apply(step, step->stack, ff_hotspot_whole_frame(FF_REG_SP, size), caller) &&
           ff_hotspot_heap_at(step->vm, caller->pc);
}

static bool follow_frame_pointer(const struct step *step, struct ff_stack_copy *stack,
                                 struct position *caller)
{
    return apply(step, stack, ff_hotspot_whole_frame(FF_REG_FP, FF_ARCH_FRAME_RECORD), caller);
}

static bool step_compiled(struct step *step, struct position *caller)
{
    struct ff_hotspot *vm = step->vm;
    const struct ff_hotspot_site *site = step->site;
    const struct ff_hotspot_blob *blob = site->blob;
    /* A deoptimised frame returns to a handler, and keeps the address that it replaced. */
    uint64_t original;
    if (step->at.pc == blob->deopt_handlers[0] || step->at.pc == blob->deopt_handlers[1]) {
        site = load(step->stack, step->at.sp + blob->original_pc_offset, &original)
                   ? ff_hotspot_site_at(vm, original, false)
                   : NULL;
        site = site && site->blob == blob ? site : step->site;
    } else if (!step->interrupted && !site->may_be_return) {
        return false;
    }
    if (!was_there(step, blob->check)) {
        yield(step, (struct ff_hotspot_scope){0}, FF_KIND_UNKNOWN);
        return follow_rules(step, 2, caller);
    }
    for (size_t i = 0; i < site->scope_count; i++)
        yield(step, site->scopes[i], i + 1 < site->scope_count ? FF_KIND_INLINED : FF_KIND_JIT);
    if (!step->interrupted && site->is_described && vm->progress.after_method)
        return follow_frame_size(step, caller);
    /* Elsewhere the method may have pushed registers, as the collectors' barriers do. */
    return follow_rules(step, 1, caller) ||
           (!ff_hotspot_exited(&vm->memory) && search_above(step, blob->frame_size, caller)) ||
           follow_rules(step, 0, caller) || (!step->interrupted && follow_frame_size(step, caller));
}

static void yield_entered(struct step *step)
{
    struct ff_hotspot *vm = step->vm;
    const struct ff_hotspot_function *method = ff_hotspot_method(
        vm, value_of(step, ff_register_of_dwarf(vm->arch, vm->processor->method_register)));
    if (method && was_there(step, method->check))
        yield(step, (struct ff_hotspot_scope){method, ff_hotspot_line(method, 0)},
              FF_KIND_INTERPRETED);
}

/* The running method has its place in a register, and stores it in the frame at each call. */
static uint32_t interpreted_line(const struct step *step, const struct ff_hotspot_function *method)
{
    const struct ff_hotspot_processor *processor = step->vm->processor;
    uint64_t place =
        step->interrupted
            ? value_of(step, ff_register_of_dwarf(step->vm->arch, processor->bytecode_register))
            : 0;
    if (place - method->bytecodes >= method->code_size)
        load(step->stack, step->at.fp - processor->bytecode_below, &place);
    place -= method->bytecodes;
    return place < method->code_size ? ff_hotspot_line(method, (uint32_t)place) : 0;
}

static bool step_interpreted(struct step *step, struct position *caller)
{
    struct ff_hotspot *vm = step->vm;
    if (follow_rules(step, 1, caller)) {
        if (step->site->is_entering)
            yield_entered(step);
        return true;
    }
    struct position at = step->at;
    if (!follow_frame_pointer(step, step->stack, caller) || !ff_hotspot_heap_at(vm, caller->pc))
        return false;
    if (step->interrupted && at.fp - at.sp < vm->processor->fixed_size) {
        yield_entered(step);
    } else {
        const struct ff_hotspot_function *method = interpreted_method(vm, step->stack, at.fp);
        if (!method && !is_frame(step, *caller, 0))
            return false;
        method = method && was_there(step, method->check) ? method : NULL;
        yield(step, (struct ff_hotspot_scope){method, method ? interpreted_line(step, method) : 0},
              FF_KIND_INTERPRETED);
    }
    /* The method's local variables lie between its frame record and the caller's frame. */
    uint64_t sp;
    if (!load(step->stack, at.fp - vm->processor->sender_sp_below, &sp))
        return false;
    if (sp > at.fp)
        caller->sp = sp;
    /* On AArch64, this frame overlaps the unused part of an interpreted caller's. */
    return sp > at.fp || (!vm->arch->call_pushes && is_frame(step, *caller, 0));
}

static bool is_native_return(const struct step *step, uint64_t pc)
{
    const struct ff_unwind_input *input = step->walk->input;
    const struct ff_arch *arch = step->vm->arch;
    struct ff_code code;
    return !ff_hotspot_heap_at(step->vm, pc) && input->find_code(input->context, pc, &code) &&
           code.binary &&
           arch->ends_in_call(ff_binary_code_before(code.binary, pc - code.start + code.offset,
                                                    arch->longest_call));
}

/* The stub that the call before `pc` leads to, if it is in the blob that is being left. */
static const struct ff_hotspot_site *callee_of(const struct step *step, uint64_t pc)
{
    const struct ff_hotspot_site *call = ff_hotspot_site_at(step->vm, pc, false);
    const struct ff_hotspot_blob *blob = step->site->blob;
    return call && call->call_target >= blob->code && call->call_target < blob->code_end
               ? ff_hotspot_site_at(step->vm, call->call_target, true)
               : NULL;
}

/* Some stubs keep data in the frame pointer. Their return address is the first that follows a call
 * to this very stub. */
static bool search_for_call(const struct step *step, unsigned further, struct position *caller)
{
    struct ff_hotspot *vm = step->vm;
    struct ff_stack_copy stack = *step->stack;
    struct position at = step->at;
    for (uint64_t slot = at.sp; slot < at.sp + MAX_STUB_FRAME; slot += FF_ARCH_WORD) {
        *caller = (struct position){.sp = slot + FF_ARCH_WORD, .fp = at.fp};
        if (!load(&stack, slot, &caller->pc))
            break;
        caller->pc &= vm->arch->code_address_mask;
        const struct ff_hotspot_site *callee = callee_of(step, caller->pc);
        if (!callee || callee->scopes[0].function != step->site->scopes[0].function)
            continue;
        if (at.fp >= at.sp && at.fp < slot && slot - at.fp <= FF_ARCH_FRAME_RECORD)
            load(&stack, at.fp, &caller->fp);
        else if (callee->starts_with_record && slot > at.sp)
            load(&stack, slot - FF_ARCH_WORD, &caller->fp);
        if (is_frame(step, *caller, further))
            return true;
    }
    return false;
}

/* For a stub that has no frame yet or any more. It may have aligned SP in order to make a call. */
static bool follow_bare_return(const struct step *step, struct position *caller)
{
    struct ff_stack_copy stack = *step->stack;
    struct ff_hotspot_rules rules = {0};
    step->vm->processor->passing(&rules);
    struct ff_hotspot_rule bare = rules.items[0], aligned = bare;
    aligned.pc_at += FF_ARCH_WORD;
    aligned.sp_offset += FF_ARCH_WORD;
    if (apply(step, &stack, bare, caller) &&
        (is_frame(step, *caller, 2) || (step->interrupted && is_native_return(step, caller->pc))))
        return true;
    return !step->interrupted && apply(step, &stack, aligned, caller) && is_frame(step, *caller, 2);
}

static bool step_stub(struct step *step, struct position *caller)
{
    struct ff_hotspot *vm = step->vm;
    struct ff_stack_copy stack = *step->stack;
    struct position record;
    bool has_record = follow_frame_pointer(step, &stack, &record);
    bool enters_java = step->site->blob->kind == FF_BLOB_UPCALL ||
                       step->at.pc - (vm->call_stub_return - CALL_STUB_REACH) < 2 * CALL_STUB_REACH;
    if (!enters_java || step->interrupted)
        yield(step, step->site->scopes[0], FF_KIND_JIT);
    if (follow_rules(step, 1, caller))
        return true;
    if (has_record && callee_of(step, record.pc) && is_frame(step, record, 1)) {
        *caller = record;
        return true;
    }
    /* A caller that has saved registers is a frame, but its size may not lead to the next. */
    if (!enters_java && (search_for_call(step, 1, caller) || search_for_call(step, 0, caller)))
        return true;
    if ((step->interrupted || !enters_java) && follow_bare_return(step, caller))
        return true;
    /* A stub that has no frame record would lead to that of the call stub, past the Java frames. */
    bool is_own = enters_java || (record.sp - step->at.sp <= 2 * FF_ARCH_FRAME_RECORD);
    *caller = record;
    return (has_record && is_own && is_native_return(step, record.pc)) ||
           (!step->interrupted && follow_frame_size(step, caller));
}

/* A virtual thread that resumes gets its frames back from the heap a few at a time. The last so far
 * returns to a barrier, and above its arguments lies the frame that entered the continuation. */
static bool step_over_barrier(struct step *step, struct position *caller)
{
    ff_runtime_yield(step->walk, (struct ff_runtime_frame){FF_KIND_SYNTHETIC, 0, 0});
    *caller = step->at;
    caller->pc = ff_hotspot_variable(step->vm, HS_CONTINUATION_RETURN);
    for (; caller->sp <= step->at.sp + MAX_PUSHED; caller->sp += FF_ARCH_WORD)
        if (is_frame(step, *caller, 2))
            return true;
    return false;
}

static bool step_generated(struct step *step, struct position *caller)
{
    struct ff_hotspot *vm = step->vm;
    if (!step->interrupted && step->at.pc == vm->call_stub_return)
        return follow_frame_pointer(step, step->stack, caller);
    if (!(step->site = ff_hotspot_site_at(vm, step->at.pc, step->interrupted)))
        return false;
    if (step->site->blob->kind == FF_BLOB_COMPILED)
        return step_compiled(step, caller);
    if (step->site->blob->kind == FF_BLOB_INTERPRETER)
        return step_interpreted(step, caller);
    return !step->interrupted && is_return_barrier(vm, step->at.pc)
               ? step_over_barrier(step, caller)
               : step_stub(step, caller);
}

static bool starts_threads(const struct ff_hotspot *vm, struct ff_binary *binary)
{
    static const char *const libraries[] = {"libjli.so", "libc.so", "libc-", "libpthread",
                                            "ld-musl"};
    if (!binary || binary == vm->binary)
        return binary;
    struct ff_span name = ff_span_basename(ff_span_of(ff_binary_path(binary)));
    for (size_t i = 0; i < FF_COUNT(libraries); i++)
        if (ff_span_starts(name, libraries[i]))
            return true;
    return false;
}

enum ff_step ff_hotspot_step(void *process, struct ff_runtime_walk *walk)
{
    struct ff_hotspot *vm = process;
    struct ff_hotspot_progress *progress = &vm->progress;
    const struct ff_owned_frame *frame = walk->frame;
    struct ff_registers *registers = frame->registers;
    begin(vm, walk);
    if (!ff_hotspot_heap_at(vm, registers->value[FF_REG_PC])) {
        progress->in_java = progress->after_method = progress->after_safepoint = false;
        progress->creates_vm = frame->address - vm->load_bias - vm->layout->create_vm.value <
                               vm->layout->create_vm.size;
        if (progress->java_end && !starts_threads(vm, frame->code->binary))
            progress->outer_is_foreign = true;
        return FF_STEP_DECLINED;
    }
    struct step step = {.vm = vm,
                        .walk = walk,
                        .registers = registers,
                        .stack = frame->stack,
                        .interrupted = frame->interrupted || progress->after_safepoint};
    step.at = (struct position){value_of(&step, FF_REG_PC), value_of(&step, FF_REG_SP),
                                value_of(&step, FF_REG_FP)};
    struct position caller;
    progress->creates_vm = false;
    progress->lost = !step_generated(&step, &caller) || !caller.pc;
    if (progress->lost)
        return FF_STEP_FAILED;
    progress->in_java = true;
    enum ff_hotspot_blob_kind kind = step.site ? step.site->blob->kind : FF_BLOB_STUB;
    progress->after_method = kind == FF_BLOB_COMPILED || kind == FF_BLOB_INTERPRETER;
    progress->after_safepoint = kind == FF_BLOB_SAFEPOINT;
    registers->known = 0;
    ff_register_set(registers, FF_REG_PC, caller.pc);
    ff_register_set(registers, FF_REG_SP, caller.sp);
    if (caller.fp)
        ff_register_set(registers, FF_REG_FP, caller.fp);
    return FF_STEP_DONE;
}

enum ff_unwind_end ff_hotspot_finish(void *process, struct ff_runtime_walk *walk,
                                     enum ff_unwind_end end)
{
    struct ff_hotspot *vm = process;
    begin(vm, walk);
    struct ff_hotspot_progress progress = vm->progress;
    vm->progress = (struct ff_hotspot_progress){0};
    vm->sampled_java = progress.java_end;
    /* Its frame may be larger than any copy of the stack, and only the launcher is outside it. */
    if (end == FF_UNWIND_TRUNCATED && progress.creates_vm)
        end = FF_UNWIND_COMPLETE;
    /* The dozen functions with which the JVM starts every Java thread tell nobody anything. */
    if (end == FF_UNWIND_COMPLETE && progress.java_end && !progress.outer_is_foreign)
        walk->count = progress.java_end;
    if (end == FF_UNWIND_NO_RULE && (progress.lost || progress.in_java))
        ff_runtime_yield(walk, (struct ff_runtime_frame){FF_KIND_UNKNOWN, 0, 0});
    return end;
}
