/* The executable mappings of an address space. */
#ifndef FF_STACKS_SPACE_H
#define FF_STACKS_SPACE_H

#include "stacks/modules.h"

struct ff_stacks_region {
    uint64_t start, end;
    uint64_t bias; /* an address plus this is a place in the module */
    struct ff_stacks_module *module;
    bool stale; /* it dates from before an exec */
};

/* Sorted, and without overlaps. A zeroed space is empty; release it with free(space.items). */
typedef FF_ARRAY(struct ff_stacks_region) ff_stacks_space;

/* NULL if the address is not mapped. */
const struct ff_stacks_region *ff_stacks_space_find(const ff_stacks_space *space, uint64_t address);
/* Whether adding the region would change nothing. */
bool ff_stacks_space_has(const ff_stacks_space *space, const struct ff_stacks_region *region);
/* Replaces what it overlaps. These two are false if memory ran out. */
bool ff_stacks_space_add(ff_stacks_space *space, struct ff_stacks_region region);
bool ff_stacks_space_copy(ff_stacks_space *space, const ff_stacks_space *from);
void ff_stacks_space_mark_stale(ff_stacks_space *space);
void ff_stacks_space_drop_stale(ff_stacks_space *space);

#endif
