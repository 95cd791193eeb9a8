#include "unwind/expression.h"

#include <dwarf.h>

enum { DEPTH = 32, MAX_STEPS = 256, BRANCH_SIZE = 3 };

struct machine {
    const struct ff_expression_context *context;
    uint64_t values[DEPTH];
    size_t depth;
    bool failed, is_location;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == DEPTH)
        machine->failed = true;
    else
        machine->values[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
    machine->failed |= below_top >= machine->depth;
    return machine->failed ? 0 : machine->values[machine->depth - 1 - below_top];
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth != 0;
    return value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    unsigned which = ff_register_of_dwarf(machine->context->arch, number);
    const struct ff_registers *registers = machine->context->registers;
    if (which < FF_REG_COUNT && ff_register_known(registers, which))
        push(machine, registers->value[which] + offset);
    else
        machine->failed = true;
}

static void dereference(struct machine *machine, uint64_t size)
{
    uint64_t address = pop(machine), value = 0;
    if (machine->failed || size > sizeof value ||
        !ff_stack_read(machine->context->stack, address, size, &value))
        machine->failed = true;
    push(machine, value);
}

static bool combine(unsigned operation, uint64_t a, uint64_t b, uint64_t *result)
{
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    /* clang-format off */
    switch (operation) {
    case DW_OP_and: *result = a & b; return true;
    case DW_OP_or: *result = a | b; return true;
    case DW_OP_xor: *result = a ^ b; return true;
    case DW_OP_plus: *result = a + b; return true;
    case DW_OP_minus: *result = a - b; return true;
    case DW_OP_mul: *result = a * b; return true;
    case DW_OP_mod: *result = b ? a % b : 0; return b != 0;
    case DW_OP_shl: *result = b < 64 ? a << b : 0; return true;
    case DW_OP_shr: *result = b < 64 ? a >> b : 0; return true;
    case DW_OP_shra: *result = (uint64_t)(signed_a >> FF_MIN(b, 63)); return true;
    case DW_OP_eq: *result = a == b; return true;
    case DW_OP_ne: *result = a != b; return true;
    case DW_OP_lt: *result = signed_a < signed_b; return true;
    case DW_OP_le: *result = signed_a <= signed_b; return true;
    case DW_OP_gt: *result = signed_a > signed_b; return true;
    case DW_OP_ge: *result = signed_a >= signed_b; return true;
    case DW_OP_div:
        *result = !b || signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
        return b != 0;
    default: return false;
    }
    /* clang-format on */
}

/* Moves the top value down past `count` others. */
static void sink(struct machine *machine, size_t count)
{
    peek(machine, count);
    if (machine->failed)
        return;
    uint64_t *lowest = &machine->values[machine->depth - 1 - count], top = lowest[count];
    memmove(lowest + 1, lowest, count * sizeof *lowest);
    *lowest = top;
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
    uint64_t top, result = 0;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, op->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, op->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, op->atom - DW_OP_breg0, op->number);
        break;
    case DW_OP_bregx:
        push_register(machine, op->number, op->number2);
        break;
    case DW_OP_reg0 ... DW_OP_reg31:
    case DW_OP_regx:
        push_register(machine, op->atom == DW_OP_regx ? op->number : op->atom - 0U - DW_OP_reg0, 0);
        machine->is_location = false;
        break;
    case DW_OP_stack_value:
        machine->is_location = false;
        break;
    case DW_OP_call_frame_cfa:
        push(machine, machine->context->cfa);
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(machine, op->atom == DW_OP_deref ? FF_ARCH_WORD : op->number);
        break;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        push(machine, peek(machine, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        sink(machine, op->atom == DW_OP_swap ? 1 : 2);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + op->number);
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_neg:
    case DW_OP_abs:
        top = pop(machine);
        push(machine, op->atom == DW_OP_neg || (int64_t)top < 0 ? -top : top);
        break;
    case DW_OP_nop:
        break;
    default:
        top = pop(machine);
        machine->failed |= !combine(op->atom, pop(machine), top, &result);
        push(machine, result);
    }
}

/* The index of the operation that a branch leads to. Branch offsets count bytes. Operations that
 * libdw prepends to an expression are never targets. */
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
    uint64_t target = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
    size_t at = 0;
    while (at < count && (ops[at].atom == DW_OP_call_frame_cfa || ops[at].offset < target))
        at++;
    return at;
}

bool ff_evaluate(const Dwarf_Op *ops, size_t count, bool is_location,
                 const struct ff_expression_context *context, uint64_t *result)
{
    struct machine machine = {.context = context, .is_location = is_location};
    for (size_t at = 0, steps = 0; at < count && !machine.failed; steps++) {
        const Dwarf_Op *op = &ops[at++];
        if (steps == MAX_STEPS)
            return false;
        if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
            execute(&machine, op);
        else if (op->atom == DW_OP_skip || pop(&machine))
            at = branch_target(ops, count, op);
    }
    if (machine.is_location)
        dereference(&machine, FF_ARCH_WORD);
    *result = pop(&machine);
    return !machine.failed;
}
