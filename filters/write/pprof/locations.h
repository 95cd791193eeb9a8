/* Which locations the samples have, and their ids. A location is a run: a frame, and the frames
 * that are inlined into it at one address. */
#ifndef FF_WRITE_PPROF_LOCATIONS_H
#define FF_WRITE_PPROF_LOCATIONS_H

#include "profile/profile.h"

/* A run of one frame has that frame's id. Longer ones follow. */
typedef uint32_t ff_run_id;

/* A location lists all its lines, so an endless run of inlined frames would take quadratic room. */
enum { FF_PPROF_MAX_LINES = 64 };

struct ff_pprof_run {
    ff_frame_id frame; /* the innermost */
    ff_run_id outer;   /* the run without it, if there are several lines */
    uint32_t lines;
    uint32_t id; /* of its location; 0 if no sample has it */
    uint64_t uses;
};

struct ff_pprof_locations {
    const struct ff_profile *profile;
    FF_ARRAY(struct ff_pprof_run) runs;
    ff_run_id *longer_runs; /* by node: the run that ends there, or 0 if that is only its frame */
    uint32_t *uses;         /* by node: the samples that have a location which ends there */
    size_t count;
    ff_run_id *by_address, *by_id; /* the runs that are locations */
};

/* With `timed` a sample is an entry of the log, and otherwise a row. False if memory ran out; the
 * caller frees `locations` either way. */
bool ff_pprof_find_locations(struct ff_pprof_locations *locations, const struct ff_profile *profile,
                             bool timed, bool threaded);
void ff_pprof_locations_free(struct ff_pprof_locations *locations);

static inline ff_run_id ff_pprof_run_at(const struct ff_pprof_locations *locations, ff_node_id node)
{
    return locations->longer_runs && locations->longer_runs[node]
               ? locations->longer_runs[node]
               : locations->profile->nodes.items[node].frame;
}

/* The node that calls the run which ends at `node`. */
static inline ff_node_id ff_pprof_caller(const struct ff_pprof_locations *locations,
                                         ff_node_id node)
{
    const struct ff_node *nodes = locations->profile->nodes.items;
    while (locations->longer_runs && locations->longer_runs[node])
        node = nodes[node].parent;
    return nodes[node].parent;
}

#endif
