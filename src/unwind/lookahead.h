/* Works out a rule from the code itself, for a function that has no call frame information. musl is
 * built that way, and without frame pointers; so is much assembly. */
#ifndef FF_UNWIND_LOOKAHEAD_H
#define FF_UNWIND_LOOKAHEAD_H

#include "unwind/rules.h"

/* Fills in `rule`, which is zeroed. `place` is where the thread will go on: where it was
 * interrupted, or else a return address. */
void ff_look_ahead(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place,
                   bool interrupted, struct ff_rule *rule);

/* The next branch, if a thread that was interrupted at `place` comes to it without touching the
 * stack, so that both have one rule. Otherwise `place`. Unrolled loops have thousands of such. */
uint64_t ff_place_with_same_rule(const struct ff_arch *arch, struct ff_binary *binary,
                                 uint64_t place);

/* Whether the function that was interrupted at `place` has yet to point FP at its frame record. */
bool ff_sets_fp_soon(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place);

#endif
