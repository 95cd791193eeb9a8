/* The DWARF expressions that call frame information uses. */
#ifndef FF_UNWIND_EXPRESSION_H
#define FF_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>

#include "unwind/unwind.h"

struct ff_expression_context {
    const struct ff_registers *registers;
    struct ff_stack_copy *stack;
    uint64_t cfa;
    const struct ff_arch *arch;
};

/* Evaluates `ops`. If `is_location`, their value is the address of the result, unless they end in
 * DW_OP_stack_value or name a register. False if they are invalid or need an unknown register or
 * memory. */
bool ff_evaluate(const Dwarf_Op *ops, size_t count, bool is_location,
                 const struct ff_expression_context *context, uint64_t *result);

#endif
