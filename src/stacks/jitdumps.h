/* How the walker uses a process's jitdump. Call these only for a process that has one. */
#ifndef FF_STACKS_JITDUMPS_H
#define FF_STACKS_JITDUMPS_H

#include "stacks/walker.h"

/* Call it before each walk. */
void ff_stacks_seek_jitdump(struct ff_stacks_walker *walker, struct ff_stacks_module *dump,
                            const struct ff_raw_stack *stack);
/* The site of an address in `region`, which may be NULL. False if the jitdump has no say. */
bool ff_stacks_jitdump_site(struct ff_stacks_module *dump, const struct ff_stacks_region *region,
                            uint64_t address, bool returns, struct ff_stacks_site *site);
/* Narrows `code`, a mapping of generated code, to the function at `address`. */
void ff_stacks_jitdump_code(const struct ff_stacks_module *dump, uint64_t address,
                            struct ff_code *code);
/* Unwinds a function without CFI that was interrupted while it had no frame record. */
enum ff_step ff_stacks_jitdump_step(const struct ff_stacks_module *dump,
                                    const struct ff_owned_frame *frame, const struct ff_arch *arch);

#endif
