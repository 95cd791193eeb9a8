/* Finds the JavaScript function behind each machine frame.
 *
 * Compiled code is found from its address. Interpreted functions all run in one builtin, and are
 * told apart by the bytecode in their frames. */
#include "runtime/node/process.h"
#include "symbols/elf_symbols.h"

enum { MAX_FRAMELESS_WORDS = 48, MAX_PROLOGUE_SIZE = 48 };
/* What is known of a return address in a builtin. */
enum return_kind { INTERPRETER, OWN_FRAME, NOT_INTERPRETER, UNSURE };

struct step {
    struct ff_v8_process *process;
    const struct ff_v8_layout *layout;
    struct ff_runtime_walk *walk;
    const struct ff_owned_frame *frame;
    uint64_t sp, fp;
};

/* 0 if the slot is not in the stack copy. */
static uint64_t word_at(const struct step *step, uint64_t address)
{
    struct ff_stack_copy stack = *step->frame->stack;
    uint64_t word = 0;
    if (address >= step->sp)
        ff_stack_read(&stack, address, FF_ARCH_WORD, &word);
    return word;
}

static uint64_t slot(const struct step *step, int32_t offset)
{
    return word_at(step, step->fp + (uint64_t)(int64_t)offset);
}

static bool find_mapping(const struct step *step, uint64_t address, struct ff_code *mapping)
{
    return step->walk->input->find_code(step->walk->input->context, address, mapping);
}

static bool is_generated(const struct ff_code *mapping)
{
    return !mapping->binary || ff_binary_is_jit_map(mapping->binary);
}

static void yield_name(const struct step *step, uint32_t name)
{
    enum ff_kind kind = name == FF_NONE ? FF_KIND_UNKNOWN : FF_KIND_JIT;
    ff_runtime_yield(step->walk, (struct ff_runtime_frame){kind, name, FF_V8_NAME_COOKIE});
}

static void yield_native(const struct step *step, uint64_t address)
{
    ff_runtime_yield(step->walk, (struct ff_runtime_frame){FF_KIND_NATIVE, address, 0});
}

/* For a frame that was never built: FP is the caller's already. */
static enum ff_step return_to(const struct step *step, uint64_t pc, uint64_t sp)
{
    struct ff_registers *registers = step->frame->registers;
    registers->known &= FF_REG_BIT(FF_REG_FP);
    ff_register_set(registers, FF_REG_PC, pc);
    ff_register_set(registers, FF_REG_SP, sp);
    return FF_STEP_DONE;
}

static uint32_t name_of_interpreted(const struct step *step)
{
    return ff_v8_name_of_bytecode(&step->process->functions,
                                  slot(step, step->layout->slot.bytecode),
                                  slot(step, step->layout->slot.function));
}

static bool has_bytecode(const struct step *step)
{
    struct ff_v8_object object;
    return ff_v8_load(&step->process->heap, slot(step, step->layout->slot.bytecode), &object) ==
           step->layout->type.bytecode;
}

/* For a frame that is surely the interpreter's, and so had bytecode when it was sampled. */
static void yield_interpreted(const struct step *step)
{
    uint32_t name = name_of_interpreted(step);
    if (name == FF_NONE && !step->frame->interrupted && !has_bytecode(step) &&
        !step->process->heap.exited)
        ff_v8_note_move(&step->process->heap, step->process->heap.sample_time);
    yield_name(step, name);
}

/* Builtins */

/* Whether the function that owns the frame at FP, which seems to be `name`, called from `pc`. Below
 * the top of the stack lie old return addresses too, so one that is there must agree. */
static bool is_call_from_frame(const struct step *step, uint64_t pc, uint32_t name, bool on_top)
{
    struct ff_v8_process *process = step->process;
    struct ff_code mapping;
    if (ff_map_get(&process->returns, pc - 1, 0) == INTERPRETER)
        return on_top ? has_bytecode(step) : name != FF_NONE && name == name_of_interpreted(step);
    if (!find_mapping(step, pc, &mapping) || !is_generated(&mapping))
        return false;
    struct ff_v8_code *code = ff_v8_find_code(&process->codes, pc - 1, mapping.start);
    uint64_t closure = slot(step, step->layout->slot.function);
    return code &&
           (on_top || (name != FF_NONE && ff_v8_name_code(&process->codes, code, closure) == name));
}

/* Many builtins build no frame. Following FP would then skip the function that called. */
static bool find_caller(const struct step *step, uint32_t name, uint64_t *pc, uint64_t *sp)
{
    const struct ff_arch *arch = step->walk->input->arch;
    const struct ff_registers *registers = step->frame->registers;
    bool interrupted = step->frame->interrupted;
    *pc = registers->value[FF_REG_LINK] & arch->code_address_mask;
    *sp = step->sp;
    if (interrupted && ff_register_known(registers, FF_REG_LINK) &&
        is_call_from_frame(step, *pc, name, true))
        return true;
    uint64_t end = FF_MIN(step->fp + (uint64_t)(int64_t)step->layout->slot.function,
                          step->sp + (uint64_t)MAX_FRAMELESS_WORDS * FF_ARCH_WORD);
    for (uint64_t place = step->sp; place < end; place += FF_ARCH_WORD) {
        *pc = word_at(step, place) & arch->code_address_mask;
        *sp = place + FF_ARCH_WORD;
        if (is_call_from_frame(step, *pc, name,
                               place == step->sp && interrupted && arch->call_pushes))
            return true;
    }
    return false;
}

static void remember(const struct step *step, enum return_kind kind)
{
    if (!step->frame->interrupted)
        ff_map_put(&step->process->returns, step->frame->address, 0, kind);
}

/* A function's frame has its context in the slot where other frames have a number for their type.
 */
static bool is_function_frame(const struct step *step)
{
    return ff_v8_is_pointer(slot(step, step->layout->slot.marker)) &&
           ff_v8_is_pointer(slot(step, step->layout->slot.function));
}

/* In a stripped binary, the interpreter is learnt from the first frame that is surely its own. */
static enum return_kind kind_of_return(const struct step *step, uint64_t address)
{
    uint32_t known = ff_map_get(&step->process->returns, step->frame->address, 0);
    if (known != FF_NONE || step->frame->interrupted)
        return known == FF_NONE ? UNSURE : known;
    struct ff_code mapping;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    enum return_kind kind = UNSURE;
    if (find_mapping(step, address, &mapping) && mapping.binary &&
        ff_binary_lookup(mapping.binary, address - mapping.start + mapping.offset, found) &&
        ff_span_starts(found[0].name, "Builtins_"))
        kind = ff_span_has(found[0].name, "InterpreterEntryTrampoline") ? INTERPRETER
                                                                        : NOT_INTERPRETER;
    remember(step, kind);
    return kind;
}

/* `address` is where the builtin has its name. If nothing is yielded, the frame is the builtin's.
 */
static enum ff_step step_builtin(const struct step *step, uint64_t address)
{
    bool interrupted = step->frame->interrupted;
    enum return_kind kind = is_function_frame(step) ? kind_of_return(step, address) : OWN_FRAME;
    if (kind == INTERPRETER)
        yield_interpreted(step);
    if (kind == INTERPRETER || kind == OWN_FRAME)
        return FF_STEP_DECLINED;
    struct ff_v8_function function = ff_v8_function_of_closure(
        &step->process->functions, slot(step, step->layout->slot.function));
    if (function.is_builtin && (kind == NOT_INTERPRETER || !has_bytecode(step))) {
        remember(step, OWN_FRAME);
        return FF_STEP_DECLINED;
    }
    uint64_t pc, sp;
    if (find_caller(step, function.name, &pc, &sp)) {
        yield_native(step, address);
        return return_to(step, pc, sp);
    }
    bool confirmed = function.name != FF_NONE && function.name == name_of_interpreted(step);
    if (confirmed && kind == UNSURE && !interrupted) {
        remember(step, INTERPRETER);
        yield_name(step, function.name);
    } else if (confirmed || (interrupted && function.name != FF_NONE)) {
        yield_native(step, address);
        yield_name(step, confirmed ? function.name : FF_NONE);
    }
    return FF_STEP_DECLINED;
}

static bool has_no_rule(const struct step *step)
{
    const struct ff_code *mapping = step->frame->code;
    uint64_t place = step->frame->address - mapping->start + mapping->offset;
    return ff_rules_find(&step->process->build->rules, step->walk->input->arch, mapping->binary,
                         place)
               ->kind == FF_RULE_NONE;
}

/* V8 wants its builtins near the code that it generates. Where it cannot map the file there a
 * second time, it copies them. */
static bool is_copy_of_builtins(const struct step *step)
{
    struct ff_v8_process *process = step->process;
    const struct ff_code *mapping = step->frame->code;
    uint32_t known = ff_map_get(&process->mappings, mapping->start, mapping->end);
    if (known != FF_NONE || !step->layout->builtins)
        return known == true;
    char original[256], copy[sizeof original];
    bool same =
        ff_binary_read(process->build->binary, step->layout->builtins, original, sizeof original) &&
        ff_v8_read(&process->heap, mapping->start, copy, sizeof copy) &&
        memcmp(original, copy, sizeof copy) == 0;
    ff_map_put(&process->mappings, mapping->start, mapping->end, same);
    return same;
}

/* Generated code */

static bool find_frameless_return(const struct step *step, const struct ff_v8_code *code,
                                  uint64_t *pc, uint64_t *sp)
{
    char bytes[FF_V8_BYTES_BEFORE + FF_V8_BYTES_AFTER];
    uint64_t offset = step->frame->address - code->start;
    size_t before = FF_MIN(offset, FF_V8_BYTES_BEFORE);
    size_t after = FF_MIN(code->size - offset, FF_V8_BYTES_AFTER);
    struct ff_v8_instructions instructions = {
        {bytes, before}, {bytes + before, after}, before == offset, code->tier == FF_V8_BASELINE};
    struct ff_code mapping;
    return ff_v8_read(&step->process->heap, step->frame->address - before, bytes, before + after) &&
           step->process->build->processor->find_frameless_return(&instructions, step->frame, pc,
                                                                  sp) &&
           find_mapping(step, *pc, &mapping);
}

/* Baseline code starts by calling a builtin to build its frame. Until that is done, FP is the
 * caller's, and the caller's return address is next on the stack. */
static bool find_return_from_prologue(const struct step *step, const struct ff_v8_code *code,
                                      uint64_t *pc, uint64_t *sp)
{
    struct ff_code mapping;
    *pc = word_at(step, step->sp);
    *sp = step->sp + FF_ARCH_WORD;
    return code->tier == FF_V8_BASELINE && step->walk->input->arch->call_pushes &&
           step->frame->address - code->start < MAX_PROLOGUE_SIZE &&
           slot(step, step->layout->slot.bytecode) != code->data &&
           find_mapping(step, *pc, &mapping);
}

static enum ff_step step_function(const struct step *step, struct ff_v8_code *code)
{
    struct ff_v8_process *process = step->process;
    uint64_t closure = slot(step, step->layout->slot.function), pc = 0, sp = 0;
    bool frameless = step->frame->interrupted ? find_frameless_return(step, code, &pc, &sp)
                                              : find_return_from_prologue(step, code, &pc, &sp);
    if (frameless)
        closure = step->frame->registers->value[ff_register_of_dwarf(
            step->walk->input->arch, process->build->processor->closure_register)];
    uint32_t name = ff_v8_name_code(&process->codes, code, closure);
    uint32_t nest = name == FF_NONE || frameless
                        ? FF_NONE
                        : ff_v8_nest_at(&process->codes, code, step->frame->address);
    if (nest == FF_NONE)
        yield_name(step, name);
    else
        ff_runtime_yield(step->walk,
                         (struct ff_runtime_frame){FF_KIND_JIT, nest, FF_V8_NEST_COOKIE});
    return frameless ? return_to(step, pc, sp) : FF_STEP_DECLINED;
}

/* Under --interpreted-frames-native-stack, each function has a stub that is its own interpreter. */
static uint32_t name_of_stub(const struct step *step, struct ff_v8_code *code)
{
    if (is_function_frame(step))
        return name_of_interpreted(step);
    return ff_v8_name_regexp(&step->process->codes, code,
                             slot(step, step->process->build->processor->regexp_slot));
}

static bool is_in_perf_map(const struct step *step)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    struct ff_binary *map = step->frame->code->binary;
    return map && ff_binary_lookup(map, step->frame->address, found);
}

static enum ff_step step_wasm(const struct step *step, const struct ff_v8_wasm_code *wasm)
{
    struct ff_v8_code code = {.start = wasm->start, .size = wasm->size};
    uint64_t pc, sp;
    yield_name(step, wasm->name);
    return step->frame->interrupted && find_frameless_return(step, &code, &pc, &sp)
               ? return_to(step, pc, sp)
               : FF_STEP_DECLINED;
}

/* The marker is the type, shifted left. */
static bool has_type(const struct step *step, int32_t type)
{
    return slot(step, step->layout->slot.marker) == (uint64_t)type * 2;
}

static uint32_t name_by_type(const struct step *step, const struct ff_v8_code *code)
{
    struct ff_strtab *names = &step->process->functions.names;
    if (code ? code->tier == FF_V8_WASM_WRAPPER
             : has_type(step, step->layout->frame_type.wasm_to_js))
        return ff_strtab_intern(names, FF_SPAN("[WebAssembly wrapper]"));
    return has_type(step, step->layout->frame_type.wasm)
               ? ff_strtab_intern(names, FF_SPAN(FF_V8_UNNAMED_WASM))
               : FF_NONE;
}

static enum ff_step step_generated(const struct step *step)
{
    struct ff_v8_process *process = step->process;
    const struct ff_owned_frame *frame = step->frame;
    if (is_copy_of_builtins(step)) {
        uint64_t address =
            frame->address - frame->code->start + step->layout->builtins + process->load_bias;
        size_t count = step->walk->count;
        enum ff_step outcome = step_builtin(step, address);
        if (step->walk->count == count)
            yield_native(step, address);
        return outcome;
    }
    /* The instance is in the slot where a JavaScript frame has its function. */
    bool is_wasm = has_type(step, step->layout->frame_type.wasm);
    const struct ff_v8_wasm_code *wasm = ff_v8_find_wasm(
        &process->wasm, frame->address, is_wasm ? slot(step, step->layout->slot.function) : 0);
    if (wasm)
        return step_wasm(step, wasm);
    struct ff_v8_code *code =
        is_wasm ? NULL : ff_v8_find_code(&process->codes, frame->address, frame->code->start);
    if (code && code->tier >= FF_V8_BASELINE)
        return step_function(step, code);
    if (!code && !step->frame->interrupted && is_function_frame(step) && !process->heap.exited)
        ff_v8_note_move(&process->heap, process->heap.sample_time);
    uint32_t name = code && code->tier == FF_V8_STUB ? name_of_stub(step, code) : FF_NONE;
    if (name == FF_NONE && is_in_perf_map(step))
        return FF_STEP_DECLINED;
    yield_name(step, name == FF_NONE ? name_by_type(step, code) : name);
    return FF_STEP_DECLINED;
}

static bool is_typed_frame(const struct step *step)
{
    enum { MAX_FRAME_TYPE = 63 };
    uint64_t marker = slot(step, step->layout->slot.marker);
    return marker && marker % 2 == 0 && marker / 2 <= MAX_FRAME_TYPE;
}

/* The unwinder would try to tell a builtin's frame from its instructions. That goes wrong, since
 * builtins end by jumping to each other. */
static enum ff_step follow_frame_pointer(const struct step *step)
{
    uint64_t pc = slot(step, FF_ARCH_WORD);
    if (!pc)
        return FF_STEP_DECLINED;
    ff_register_set(step->frame->registers, FF_REG_FP, slot(step, 0));
    return return_to(step, pc, step->fp + FF_ARCH_FRAME_RECORD);
}

enum ff_step ff_v8_step(struct ff_v8_process *process, struct ff_runtime_walk *walk)
{
    const struct ff_owned_frame *frame = walk->frame;
    const struct ff_registers *registers = frame->registers;
    struct step step = {process,
                        &process->build->layout,
                        walk,
                        frame,
                        registers->value[FF_REG_SP],
                        ff_register_known(registers, FF_REG_FP) ? registers->value[FF_REG_FP] : 0};
    if (is_generated(frame->code))
        return step_generated(&step);
    bool is_v8_frame = is_function_frame(&step) || is_typed_frame(&step);
    if (frame->code->binary != process->build->binary || !is_v8_frame || !has_no_rule(&step))
        return FF_STEP_DECLINED;
    size_t count = walk->count;
    enum ff_step outcome = step_builtin(&step, frame->address);
    if (walk->count == count)
        yield_native(&step, frame->address);
    return outcome == FF_STEP_DECLINED ? follow_frame_pointer(&step) : outcome;
}
