#include "unwind/unwind.h"

#include <dwarf.h>

#include "unwind/expression.h"
#include "unwind/guess.h"
#include "unwind/rules.h"

#define SP_AND_PC (FF_REG_BIT(FF_REG_SP) | FF_REG_BIT(FF_REG_PC))

/* A frame that an earlier walk met, and the part of its plain rule that concerns SP, FP and PC. */
struct quick_rule {
    const struct ff_binary *binary;
    uint64_t place;
    int32_t cfa_offset;
    uint16_t fp_below;
    uint16_t return_below;
    bool from_sp;
};

enum { QUICK_RULES = 2048, MAX_SLOTS = 64 };

struct ff_unwinder {
    struct ff_rules rules;
    /* By SP, since a thread's callers seldom change from one sample to the next. A rule can then be
     * fetched before its return address has been, and the reads from the stack overlap. */
    struct quick_rule quick[QUICK_RULES];
    /* Where the last quick walk found its outermost return addresses; a ring. */
    uint64_t slots[MAX_SLOTS];
    size_t slot_count;
};

struct walk {
    const struct ff_arch *arch;
    struct ff_registers registers;
    struct ff_stack_copy stack;
    bool interrupted; /* PC is where the thread stopped, not a return address */
    bool in_chain;    /* FP was read from a frame record */
    /* SP is only a lower bound. Where there is a link register, a frame record may lie anywhere in
     * its frame, so it does not tell where the frame ends. */
    bool sp_is_vague;
    bool pc_is_entry; /* PC is only known to be in the function that starts there */
};

struct ff_unwinder *ff_unwinder_new(void)
{
    return ff_unwinder_new_sharing(NULL);
}

struct ff_unwinder *ff_unwinder_new_sharing(struct ff_unwinder *source)
{
    struct ff_unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (unwinder)
        unwinder->rules = (struct ff_rules){.source = source ? &source->rules : NULL,
                                            .lock = PTHREAD_MUTEX_INITIALIZER};
    return unwinder;
}

void ff_unwinder_free(struct ff_unwinder *unwinder)
{
    if (!unwinder)
        return;
    ff_rules_free(&unwinder->rules);
    free(unwinder);
}

void ff_unwinder_prefetch(const struct ff_unwinder *unwinder, const char *stack, size_t size,
                          uint64_t sp)
{
    enum { CACHE_LINE = 64, TOP = 512, WITHOUT_SLOTS = 4096 };
    size_t found = 0;
    for (size_t i = 0; i < unwinder->slot_count; i++) {
        if (unwinder->slots[i] - sp < size) {
            ff_prefetch(stack + (unwinder->slots[i] - sp));
            found++;
        }
    }
    for (size_t at = 0; at < FF_MIN(size, found ? TOP : WITHOUT_SLOTS); at += CACHE_LINE)
        ff_prefetch(stack + at);
}

/* Each step turns the registers into the caller's, or fails and leaves them as they were. */

/* FP points at the frame's record, if the rule says that it has one. */
static uint64_t cfa_from_record(const struct walk *walk, const struct ff_rule *rule,
                                uint64_t otherwise)
{
    uint64_t fp = walk->registers.value[FF_REG_FP];
    for (unsigned i = 0; i < rule->saved_count; i++)
        if (rule->saved[i] == FF_REG_FP &&
            rule->saved_below[i] == rule->return_below + FF_ARCH_WORD &&
            ff_register_known(&walk->registers, FF_REG_FP) &&
            fp + rule->saved_below[i] >= otherwise)
            return fp + rule->saved_below[i];
    return otherwise;
}

static bool step_plain(struct walk *walk, const struct ff_rule *rule)
{
    struct ff_registers *registers = &walk->registers;
    uint64_t sp = registers->value[FF_REG_SP];
    uint64_t cfa = registers->value[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    if (!ff_register_known(registers, rule->cfa_register))
        return false;
    if (walk->sp_is_vague && rule->cfa_register == FF_REG_SP)
        cfa = cfa_from_record(walk, rule, cfa);
    unsigned return_below = rule->return_below ? rule->return_below : walk->arch->call_pushes;
    if (return_below) {
        if (cfa <= sp || !ff_stack_read(&walk->stack, cfa - return_below, FF_ARCH_WORD,
                                        &registers->value[FF_REG_PC]))
            return false;
    } else {
        /* Only the function that was interrupted can still have it in the link register. */
        if (cfa < sp || !walk->interrupted || !ff_register_known(registers, FF_REG_LINK))
            return false;
        registers->value[FF_REG_PC] = registers->value[FF_REG_LINK];
    }
    uint64_t known = (registers->known & walk->arch->preserved) | SP_AND_PC;
    uint64_t copied_below = cfa - walk->stack.start;
    for (unsigned i = 0; i < rule->saved_count; i++) {
        /* In an epilogue the rules still name the slots of registers already popped. Those lie
         * below the copy, and the registers hold the right values. */
        if (rule->saved_below[i] > copied_below)
            continue;
        uint64_t offset = copied_below - rule->saved_below[i];
        if (offset > walk->stack.size || walk->stack.size - offset < FF_ARCH_WORD) {
            known &= ~FF_REG_BIT(rule->saved[i]);
            continue;
        }
        memcpy(&registers->value[rule->saved[i]], walk->stack.bytes + offset, FF_ARCH_WORD);
        known |= FF_REG_BIT(rule->saved[i]);
    }
    registers->known = known;
    registers->value[FF_REG_SP] = cfa;
    walk->interrupted = walk->in_chain = walk->sp_is_vague = false;
    return true;
}

/* At the end of a function that realigns the stack, GCC leaves its rules pointing through FP after
 * that has been popped, by when every register has its caller's value again. */
static bool is_stale(const Dwarf_Op *ops, size_t count, const struct ff_expression_context *context)
{
    unsigned atom = ops[count - 1].atom;
    return atom >= DW_OP_breg0 && atom <= DW_OP_breg31 &&
           ff_register_of_dwarf(context->arch, atom - DW_OP_breg0) == FF_REG_FP &&
           context->registers->value[FF_REG_FP] >= context->cfa;
}

static bool step_general(struct walk *walk, const struct ff_rules *rules,
                         const struct ff_general_rule *rule)
{
    const Dwarf_Op *ops = rules->ops.items;
    struct ff_expression_context context = {&walk->registers, &walk->stack, 0, walk->arch};
    uint64_t value;
    if (!ff_evaluate(ops + rule->cfa.first, rule->cfa.count, false, &context, &value))
        return false;
    context.cfa = value;
    struct ff_registers caller = walk->registers;
    caller.known &= walk->arch->preserved;
    if (!rule->registers[FF_REG_PC].count && walk->interrupted &&
        ff_register_known(&walk->registers, FF_REG_LINK))
        ff_register_set(&caller, FF_REG_PC, walk->registers.value[FF_REG_LINK]);
    ff_register_set(&caller, FF_REG_SP, context.cfa);
    for (unsigned which = 0; which < FF_REG_COUNT; which++) {
        struct ff_ops run = rule->registers[which];
        if (run.count && !is_stale(ops + run.first, run.count, &context) &&
            ff_evaluate(ops + run.first, run.count, true, &context, &value))
            ff_register_set(&caller, which, value);
    }
    if (!ff_register_known(&caller, FF_REG_PC))
        return false;
    /* SP must grow, except across a signal frame, whose handler may have its own stack. It may stay
     * equal only in an interrupted frame with its return address in a register, as in vfork(). */
    uint64_t before = walk->registers.value[FF_REG_SP], after = caller.value[FF_REG_SP];
    if (!rule->is_signal_frame && (after < before || (after == before && !walk->interrupted)))
        return false;
    walk->registers = caller;
    walk->interrupted = rule->is_signal_frame;
    walk->in_chain = walk->sp_is_vague = false;
    return true;
}

static bool step_frame_pointer(struct walk *walk)
{
    struct ff_registers *registers = &walk->registers;
    uint64_t fp = registers->value[FF_REG_FP], outer_fp, pc;
    if (!ff_register_known(registers, FF_REG_FP))
        return false;
    /* A chain ends in 0, but in code without frame pointers a 0 is only data. */
    if (!fp && walk->in_chain) {
        registers->value[FF_REG_PC] = 0;
        return true;
    }
    /* Where there is a link register, Go's records start one word below SP. */
    bool has_link = !walk->arch->call_pushes;
    if (fp % FF_ARCH_WORD || fp + (has_link ? FF_ARCH_WORD : 0) < registers->value[FF_REG_SP] ||
        !ff_stack_read(&walk->stack, fp, FF_ARCH_WORD, &outer_fp) ||
        !ff_stack_read(&walk->stack, fp + FF_ARCH_WORD, FF_ARCH_WORD, &pc) ||
        (!pc && !walk->in_chain))
        return false;
    registers->known = 0;
    ff_register_set(registers, FF_REG_FP, outer_fp);
    ff_register_set(registers, FF_REG_SP, fp + FF_ARCH_FRAME_RECORD);
    ff_register_set(registers, FF_REG_PC, pc);
    walk->interrupted = walk->pc_is_entry = false;
    walk->in_chain = true;
    walk->sp_is_vague = has_link;
    return true;
}

static bool step_signal(struct walk *walk)
{
    struct ff_registers interrupted = {0};
    uint64_t at = walk->registers.value[FF_REG_SP] + walk->arch->signal_context, value;
    for (unsigned i = 0; i < walk->arch->signal_register_count; i++, at += FF_ARCH_WORD) {
        if (!ff_stack_read(&walk->stack, at, FF_ARCH_WORD, &value))
            return false;
        ff_register_set(&interrupted, walk->arch->signal_registers[i], value);
    }
    walk->registers = interrupted;
    walk->interrupted = true;
    walk->in_chain = false;
    return true;
}

/* Keeps a step only if it leads to a return address, or with `may_end` to 0. */
static bool keep_if_plausible(struct walk *walk, const struct walk *after,
                              const struct ff_unwind_input *input, bool may_end)
{
    uint64_t pc = after->registers.value[FF_REG_PC];
    if (pc ? !ff_is_return_address(input, pc) : !may_end)
        return false;
    *walk = *after;
    return true;
}

/* Functions that never return, such as exit() and those that start threads, have small frames. The
 * return address is the first on the stack that lies where the ABI's alignment would put it. */
static bool step_endless(struct walk *walk, const struct ff_unwind_input *input)
{
    enum { LARGEST_FRAME = 512, ALIGNMENT = 16 };
    struct walk trial = *walk;
    if (step_frame_pointer(&trial) && keep_if_plausible(walk, &trial, input, walk->in_chain))
        return true;
    struct ff_rule rule = {.cfa_register = FF_REG_SP};
    rule.cfa_offset = (int32_t)(ALIGNMENT - walk->registers.value[FF_REG_SP] % ALIGNMENT);
    for (; walk->arch->call_pushes && rule.cfa_offset <= LARGEST_FRAME;
         rule.cfa_offset += ALIGNMENT) {
        trial = *walk;
        if (step_plain(&trial, &rule) && keep_if_plausible(walk, &trial, input, false))
            return true;
    }
    return false;
}

static bool step_inferred(struct walk *walk, const struct ff_unwind_input *input,
                          const struct ff_rule *rule)
{
    if (rule->kind == FF_RULE_SIGNAL)
        return !walk->sp_is_vague && step_signal(walk);
    if (rule->kind == FF_RULE_ENDLESS)
        return step_endless(walk, input);
    if (rule->kind != FF_RULE_INFERRED)
        return false;
    struct walk trial = *walk;
    if (step_plain(&trial, rule))
        return keep_if_plausible(walk, &trial, input, rule->return_below != 0);
    walk->stack.overrun = trial.stack.overrun;
    return false;
}

static bool uses_link(const struct ff_arch *arch, const struct ff_rule *rule)
{
    return !arch->call_pushes && !rule->return_below &&
           (rule->kind == FF_RULE_PLAIN || rule->kind == FF_RULE_INFERRED);
}

/* The kernel does not tell a blocked thread's link register, and so not who called a leaf without a
 * frame. But that caller's record is the first on the stack, and the call that it returns past says
 * which function it is. If that call is indirect, the function is left out. */
static bool step_without_link(struct walk *walk, const struct ff_unwind_input *input,
                              const struct ff_rule *rule)
{
    struct ff_registers *registers = &walk->registers;
    uint64_t sp = registers->value[FF_REG_SP] + (uint64_t)(int64_t)rule->cfa_offset, pc;
    uint64_t fp = ff_guess_frame_pointer(input, &(struct ff_code){0}, 0, sp);
    if (!fp || !ff_stack_read(&walk->stack, fp + FF_ARCH_WORD, FF_ARCH_WORD, &pc))
        return false;
    ff_register_set(registers, FF_REG_FP, fp);
    uint64_t entry = ff_call_target(input, pc);
    if (!entry)
        return step_frame_pointer(walk);
    registers->value[FF_REG_PC] = entry;
    walk->pc_is_entry = true;
    return true;
}

static bool step(struct walk *walk, const struct ff_rules *rules, const struct ff_rule *rule)
{
    if (rule && rule->kind == FF_RULE_PLAIN)
        return step_plain(walk, rule);
    /* With a link register, such rules are mostly for frames whose size depends on the vector
     * length, which is not known. Those have frame records. */
    if (rule && rule->kind == FF_RULE_GENERAL)
        return (!walk->sp_is_vague &&
                step_general(walk, rules, &rules->general.items[rule->general])) ||
               (!walk->arch->call_pushes && step_frame_pointer(walk));
    if (!rule || (rule->kind != FF_RULE_OUTERMOST && rule->kind != FF_RULE_SWITCH))
        return step_frame_pointer(walk);
    if (rule->kind == FF_RULE_OUTERMOST || !step_frame_pointer(walk))
        walk->registers.value[FF_REG_PC] = 0;
    return true;
}

static bool needs_frame_pointer(const struct ff_rule *rule)
{
    return !rule || rule->kind == FF_RULE_NONE ||
           (rule->kind == FF_RULE_PLAIN && rule->cfa_register == FF_REG_FP);
}

/* NULL where there is no binary. */
static inline const struct ff_rule *rule_at(struct ff_unwinder *unwinder,
                                            const struct ff_arch *arch, const struct ff_code *code,
                                            uint64_t address, bool interrupted, bool may_infer)
{
    if (!code->binary)
        return NULL;
    uint64_t place = address - code->start + code->offset;
    const struct ff_rule *rule = ff_rules_find(&unwinder->rules, arch, code->binary, place);
    return rule->has_code && may_infer ? ff_rules_infer(&unwinder->rules, arch, code->binary,
                                                        place + !interrupted, interrupted)
                                       : rule;
}

static bool step_native(struct ff_unwinder *unwinder, struct walk *walk,
                        const struct ff_unwind_input *input, const struct ff_code *code,
                        uint64_t address, bool may_infer)
{
    walk->stack.overrun = false;
    if (walk->pc_is_entry)
        return step_frame_pointer(walk);
    const struct ff_rule *rule =
        rule_at(unwinder, walk->arch, code, address, walk->interrupted, may_infer);
    if (walk->interrupted && rule && uses_link(walk->arch, rule) &&
        !ff_register_known(&walk->registers, FF_REG_LINK))
        return step_without_link(walk, input, rule);
    if (rule && rule->kind >= FF_RULE_INFERRED) {
        if (step_inferred(walk, input, rule))
            return true;
        if (walk->stack.overrun)
            return false;
        rule = NULL;
    }
    if (!ff_register_known(&walk->registers, FF_REG_FP) && needs_frame_pointer(rule)) {
        uint64_t fp =
            ff_guess_frame_pointer(input, code, address, walk->registers.value[FF_REG_SP]);
        if (fp)
            ff_register_set(&walk->registers, FF_REG_FP, fp);
    }
    return step(walk, &unwinder->rules, rule);
}

static enum ff_step step_owned(struct walk *walk, const struct ff_unwind_input *input,
                               const struct ff_code *code, uint64_t address, size_t index)
{
    struct ff_owned_frame frame = {code,        address, index, walk->interrupted, &walk->registers,
                                   &walk->stack};
    walk->stack.overrun = false;
    enum ff_step outcome = input->step_owned(input->context, &frame);
    if (outcome == FF_STEP_DONE) {
        walk->interrupted = walk->in_chain = walk->pc_is_entry = false;
        walk->sp_is_vague = !walk->arch->call_pushes;
    }
    return outcome;
}

static struct ff_unwind_result ended(struct ff_unwind_result result, enum ff_unwind_end end)
{
    result.end = end;
    return result;
}

static struct quick_rule *quick_rule_at(struct ff_unwinder *unwinder, uint64_t sp)
{
    enum { ALIGNMENT = 16, STACK_BITS = 23, STACKS_APART = 389 };
    return &unwinder->quick[(sp / ALIGNMENT + (sp >> STACK_BITS) * STACKS_APART) % QUICK_RULES];
}

/* False if the rule needs more registers, or is not a plain one. */
static bool make_quick(struct quick_rule *quick, const struct ff_rule *rule,
                       const struct ff_arch *arch, const struct ff_binary *binary, uint64_t place)
{
    unsigned return_below = rule->return_below ? rule->return_below : arch->call_pushes;
    bool from_sp = rule->cfa_register == FF_REG_SP;
    if (rule->kind != FF_RULE_PLAIN || !return_below ||
        (!from_sp && rule->cfa_register != FF_REG_FP))
        return false;
    *quick = (struct quick_rule){
        binary, place, rule->cfa_offset, rule->fp_below, (uint16_t)return_below, from_sp};
    return true;
}

/* Most callers' frames need no registers but SP, FP and PC, and leaving the others out is several
 * times as fast. This finishes such a walk as step_plain() would, or is false and has changed only
 * addresses past the result's count. */
static bool finish_quickly(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                           const struct walk *walk, struct ff_code code, uint64_t *addresses,
                           size_t capacity, struct ff_unwind_result *result)
{
    const struct ff_arch *arch = walk->arch;
    struct ff_stack_copy stack = walk->stack;
    const uint64_t *given = walk->registers.value;
    uint64_t sp = given[FF_REG_SP], fp = given[FF_REG_FP], pc = given[FF_REG_PC];
    bool knows_fp = ff_register_known(&walk->registers, FF_REG_FP);
    size_t count = result->count, slot_count = 0;
    uint64_t depth = result->depth;
    enum ff_unwind_end end = FF_UNWIND_COMPLETE;
    for (; pc; pc &= arch->code_address_mask) {
        uint64_t address = pc - 1;
        if ((address - code.start >= code.end - code.start &&
             !input->find_code(input->context, address, &code)) ||
            code.owner || !code.binary || count == capacity)
            return false;
        addresses[count++] = address;
        depth = sp - stack.start;
        uint64_t place = address - code.start + code.offset;
        struct quick_rule *rule = quick_rule_at(unwinder, sp);
        if (rule->place != place || rule->binary != code.binary) {
            const struct ff_rule *whole = ff_rules_find(&unwinder->rules, arch, code.binary, place);
            if (whole->kind == FF_RULE_OUTERMOST)
                break;
            if (!make_quick(rule, whole, arch, code.binary, place))
                return false;
        }
        uint64_t cfa = (rule->from_sp ? sp : fp) + (uint64_t)(int64_t)rule->cfa_offset;
        if (cfa <= sp || !(rule->from_sp || knows_fp))
            return false;
        unwinder->slots[slot_count++ % MAX_SLOTS] = cfa - rule->return_below;
        stack.overrun = false;
        if (!ff_stack_read(&stack, cfa - rule->return_below, FF_ARCH_WORD, &pc)) {
            end = stack.overrun ? FF_UNWIND_TRUNCATED : FF_UNWIND_NO_RULE;
            break;
        }
        if (rule->fp_below && rule->fp_below <= cfa - stack.start)
            knows_fp = ff_stack_read(&stack, cfa - rule->fp_below, FF_ARCH_WORD, &fp);
        sp = cfa;
    }
    unwinder->slot_count = FF_MIN(slot_count, MAX_SLOTS);
    *result = (struct ff_unwind_result){
        .count = count, .end = end, .binary = code.binary, .depth = depth};
    return true;
}

struct ff_unwind_result ff_unwind(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                                  uint64_t *addresses, size_t capacity)
{
    struct ff_unwind_result result = {0};
    if ((input->registers.known & SP_AND_PC) != SP_AND_PC)
        return ended(result, FF_UNWIND_NO_RULE);
    struct walk walk = {
        .arch = input->arch,
        .registers = input->registers,
        .stack = {input->stack, input->registers.value[FF_REG_SP], input->stack_size, false},
        .interrupted = true,
    };
    struct ff_code code = {0};
    do {
        uint64_t address = walk.registers.value[FF_REG_PC] - !walk.interrupted;
        if (address - code.start >= code.end - code.start &&
            !input->find_code(input->context, address, &code)) {
            /* A return address outside all code means that the last step went wrong. */
            if (result.count)
                return ended(result, FF_UNWIND_NO_RULE);
            code = (struct ff_code){0};
        }
        if (result.count == capacity)
            return ended(result, FF_UNWIND_TOO_DEEP);
        addresses[result.count++] = address;
        result.binary = code.binary;
        result.depth = walk.registers.value[FF_REG_SP] - walk.stack.start;
        enum ff_step outcome = code.owner
                                   ? step_owned(&walk, input, &code, address, result.count - 1)
                                   : FF_STEP_DECLINED;
        if (outcome == FF_STEP_OUTERMOST)
            break;
        if (outcome == FF_STEP_FAILED ||
            (outcome != FF_STEP_DONE &&
             !step_native(unwinder, &walk, input, &code, address, outcome == FF_STEP_DECLINED)))
            return ended(result, walk.stack.overrun ? FF_UNWIND_TRUNCATED : FF_UNWIND_NO_RULE);
        walk.registers.value[FF_REG_PC] &= walk.arch->code_address_mask;
        if (result.count == 1 && !code.owner && !walk.interrupted && !walk.sp_is_vague &&
            !walk.pc_is_entry &&
            finish_quickly(unwinder, input, &walk, code, addresses, capacity, &result))
            return result;
    } while (walk.registers.value[FF_REG_PC]);
    return ended(result, FF_UNWIND_COMPLETE);
}

uint64_t ff_skipped_caller(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                           uint64_t leaf, uint64_t next)
{
    uint64_t link = input->registers.value[FF_REG_LINK] & input->arch->code_address_mask;
    struct ff_code code, caller;
    if (!input->find_code(input->context, leaf, &code) ||
        !input->find_code(input->context, link - 1, &caller))
        return 0;
    const struct ff_rule *rule = rule_at(unwinder, input->arch, &code, leaf, true, true);
    if (rule && (rule->kind == FF_RULE_PLAIN || rule->kind == FF_RULE_INFERRED))
        return uses_link(input->arch, rule) || rule->sets_fp_soon ? link : 0;
    /* Without a rule: once the leaf has made a call, the register points into the leaf itself. */
    return link != next && caller.start != code.start ? link : 0;
}
