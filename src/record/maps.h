/* The text of /proc/PID/maps. */
#ifndef FF_RECORD_MAPS_H
#define FF_RECORD_MAPS_H

#include "stacks/stacks.h"

/* Takes the next executable mapping from `maps`; false at its end. */
bool ff_next_code_mapping(struct ff_span *maps, struct ff_stacks_mapping *mapping);
/* Tells the stack set of every executable mapping. */
void ff_add_proc_mappings(struct ff_stacks *stacks, int32_t pid, struct ff_span maps);

#endif
