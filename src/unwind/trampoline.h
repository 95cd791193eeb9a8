/* CPython 3.12 and later call each function through a generated trampoline. It has no call frame
 * information and need not keep a frame pointer, but its frame is always one word. */
#ifndef FF_UNWIND_TRAMPOLINE_H
#define FF_UNWIND_TRAMPOLINE_H

#include "base/hash.h"
#include "unwind/rules.h"
#include "unwind/unwind.h"

/* The rule for `address` if it lies in such a trampoline, otherwise `usual`. `known` remembers
 * which mappings hold them. */
const struct ff_rule *ff_trampoline_rule(struct ff_map *known, const struct ff_code *code,
                                         uint64_t address, const struct ff_registers *registers,
                                         const struct ff_rule *usual);

#endif
