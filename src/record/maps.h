/* The text of /proc/PID/maps. */
#ifndef FF_RECORD_MAPS_H
#define FF_RECORD_MAPS_H

#include "perf/session.h"

/* False unless the line is an executable mapping. */
bool ff_parse_proc_mapping(struct ff_span line, struct ff_perf_mapping *mapping);
/* Tells the session of every executable mapping. */
void ff_add_proc_mappings(struct ff_perf_session *session, int32_t pid, struct ff_span maps);

#endif
