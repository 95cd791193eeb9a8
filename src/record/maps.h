/* The text of /proc/PID/maps. */
#ifndef FF_RECORD_MAPS_H
#define FF_RECORD_MAPS_H

#include "stacks/stacks.h"

/* False unless the line is an executable mapping. */
bool ff_parse_proc_mapping(struct ff_span line, struct ff_stacks_mapping *mapping);
/* Tells the stack set of every executable mapping. */
void ff_add_proc_mappings(struct ff_stacks *stacks, int32_t pid, struct ff_span maps);

#endif
