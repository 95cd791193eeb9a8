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

/* The value that `ops` leave. If `is_location`, that is where the result is kept, unless they say
 * otherwise. False if they need what is not known, or are not valid. */
bool ff_evaluate(const Dwarf_Op *ops, size_t count, bool is_location,
                 const struct ff_expression_context *context, uint64_t *result);

#endif
