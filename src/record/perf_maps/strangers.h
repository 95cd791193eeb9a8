/* A runtime opens /tmp/perf-PID.map without looking at what is there. Through another user's link
 * it would overwrite some file of ours, and at another user's file it may abort. */
#ifndef FF_RECORD_PERF_MAPS_STRANGERS_H
#define FF_RECORD_PERF_MAPS_STRANGERS_H

#include <sys/types.h>

#include "base/error.h"

/* Whether the processes of a command that is about to start can be told to write maps. Every
 * process that it starts inherits the request, so their ids are not known. */
bool ff_perf_maps_are_safe(struct ff_error *why);
/* Makes sure that the map `name` in `directory` is a plain file of that user, creating it if there
 * is none. */
bool ff_perf_map_claim(int directory, const char *name, uid_t uid, gid_t gid, struct ff_error *why);

#endif
