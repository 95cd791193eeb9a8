/* Where a frame's code is: its address, in a mapping of a file with a build id.
 *
 * With FF_WANT_ADDRESSES, the frames of native code have a `location`, and so differ by
 * instruction. Frames that are inlined at an address share the location of the function that holds
 * them. A leaf's address is that of the sampled instruction, and a caller's lies within its call
 * instruction. Kernel, JIT and interpreted frames that we name ourselves have no location.
 *
 * symbols/recorded.h finds the binary behind a mapping, and with it the code and its names. */
#ifndef FF_PROFILE_LOCATIONS_H
#define FF_PROFILE_LOCATIONS_H

#include "base/buf.h"
#include "profile/profile.h"

ff_mapping_id ff_intern_mapping(struct ff_profile *profile, struct ff_mapping mapping);
/* 0 without a mapping. */
ff_location_id ff_intern_location(struct ff_profile *profile, struct ff_location location);

/* Both are all zeros for id 0. */
static inline struct ff_location ff_location(const struct ff_profile *profile, ff_location_id id)
{
    return id ? profile->locations.items[id - 1] : (struct ff_location){0};
}

static inline struct ff_mapping ff_mapping(const struct ff_profile *profile, ff_mapping_id id)
{
    return id ? profile->mappings.items[id - 1] : (struct ff_mapping){0};
}

/* The offset in the mapped file, which src/symbols calls a place. */
static inline uint64_t ff_mapping_place(struct ff_mapping mapping, uint64_t address)
{
    return address - mapping.start + mapping.offset;
}

/* Orders by content. */
int ff_location_compare(const struct ff_profile *profile, ff_location_id a, ff_location_id b);

/* With FF_WANT_BOUNDS, a function that has no name is called "[postgres+0x3a1f20]", after the
 * address at which it starts. If `frame` is such, this appends its name without that address,
 * "[postgres]", and returns true. */
bool ff_join_unnamed(const struct ff_profile *profile, struct ff_frame frame, struct ff_buf *name);

#endif
