#include "unwind/unwind.h"

#include <dwarf.h>

#include "unwind/expression.h"
#include "unwind/guess.h"
#include "unwind/rules.h"

#define SP_AND_PC (FF_REG_BIT(FF_REG_SP) | FF_REG_BIT(FF_REG_PC))

struct ff_unwinder {
    struct ff_rules rules;
};

struct walk {
    const struct ff_arch *arch;
    struct ff_registers registers;
    struct ff_stack_copy stack;
    bool interrupted; /* PC is where the thread stopped, not a return address */
    bool in_chain;    /* FP was read from a frame record */
};

struct ff_unwinder *ff_unwinder_new(void)
{
    return calloc(1, sizeof(struct ff_unwinder));
}

void ff_unwinder_free(struct ff_unwinder *unwinder)
{
    if (!unwinder)
        return;
    ff_rules_free(&unwinder->rules);
    free(unwinder);
}

/* Each step turns the registers into the caller's, or fails and leaves them as they were. */

static bool step_plain(struct walk *walk, const struct ff_rule *rule)
{
    struct ff_registers *registers = &walk->registers;
    uint64_t sp = registers->value[FF_REG_SP];
    uint64_t cfa = registers->value[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    if (!ff_register_known(registers, rule->cfa_register))
        return false;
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
    walk->interrupted = walk->in_chain = false;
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
    if (!rule->registers[FF_REG_PC].count && ff_register_known(&walk->registers, FF_REG_LINK))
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
    walk->in_chain = false;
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
    if (fp % FF_ARCH_WORD || fp < registers->value[FF_REG_SP] ||
        !ff_stack_read(&walk->stack, fp, FF_ARCH_WORD, &outer_fp) ||
        !ff_stack_read(&walk->stack, fp + FF_ARCH_WORD, FF_ARCH_WORD, &pc) ||
        (!pc && !walk->in_chain))
        return false;
    registers->known = 0;
    ff_register_set(registers, FF_REG_FP, outer_fp);
    ff_register_set(registers, FF_REG_SP, fp + FF_ARCH_FRAME_RECORD);
    ff_register_set(registers, FF_REG_PC, pc);
    walk->interrupted = false;
    walk->in_chain = true;
    return true;
}

static bool step(struct walk *walk, const struct ff_rules *rules, const struct ff_rule *rule)
{
    if (rule && rule->kind == FF_RULE_PLAIN)
        return step_plain(walk, rule);
    if (rule && rule->kind == FF_RULE_GENERAL)
        return step_general(walk, rules, &rules->general.items[rule->general]);
    if (!rule || rule->kind == FF_RULE_NONE)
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

static bool step_native(struct ff_unwinder *unwinder, struct walk *walk,
                        const struct ff_unwind_input *input, const struct ff_code *code,
                        uint64_t address)
{
    uint64_t place = address - code->start + code->offset;
    const struct ff_rule *rule =
        code->binary ? ff_rules_find(&unwinder->rules, walk->arch, code->binary, place) : NULL;
    if (!ff_register_known(&walk->registers, FF_REG_FP) && needs_frame_pointer(rule)) {
        uint64_t fp =
            ff_guess_frame_pointer(input, code, address, walk->registers.value[FF_REG_SP]);
        if (fp)
            ff_register_set(&walk->registers, FF_REG_FP, fp);
    }
    walk->stack.overrun = false;
    return step(walk, &unwinder->rules, rule);
}

static enum ff_step step_owned(struct walk *walk, const struct ff_unwind_input *input,
                               const struct ff_code *code, uint64_t address, size_t index)
{
    struct ff_owned_frame frame = {code,        address, index, walk->interrupted, &walk->registers,
                                   &walk->stack};
    walk->stack.overrun = false;
    enum ff_step outcome = input->step_owned(input->context, &frame);
    if (outcome == FF_STEP_DONE)
        walk->interrupted = walk->in_chain = false;
    return outcome;
}

static struct ff_unwind_result ended(struct ff_unwind_result result, enum ff_unwind_end end)
{
    result.end = end;
    return result;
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
        enum ff_step outcome = code.owner
                                   ? step_owned(&walk, input, &code, address, result.count - 1)
                                   : FF_STEP_DECLINED;
        if (outcome == FF_STEP_OUTERMOST)
            break;
        if (outcome == FF_STEP_FAILED ||
            (outcome == FF_STEP_DECLINED && !step_native(unwinder, &walk, input, &code, address)))
            return ended(result, walk.stack.overrun ? FF_UNWIND_TRUNCATED : FF_UNWIND_NO_RULE);
        walk.registers.value[FF_REG_PC] &= walk.arch->code_address_mask;
    } while (walk.registers.value[FF_REG_PC]);
    return ended(result, FF_UNWIND_COMPLETE);
}
