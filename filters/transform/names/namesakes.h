/* Tells apart different functions that have one name: overloads, and V8's functions in scripts of
 * one name or on one line. A function with no namesake keeps its plain name. */
#ifndef FF_TRANSFORM_NAMESAKES_H
#define FF_TRANSFORM_NAMESAKES_H

#include "profile/profile.h"
#include "symbols/v8_name.h"

/* Set the two flags, add each frame, compare, and then ask for each frame's name. */
struct ff_namesakes {
    bool diff;
    bool one_build; /* addresses and paths mean the same throughout the profile */
    FF_ARRAY(struct ff_namesake) frames;
    uint32_t *places; /* by frame: its entry in `frames` if it needs a new name, or FF_NONE */
    struct ff_arena texts;
    bool failed;
};

/* The frame has its name for views already. `v8` has no `place` unless it was made from that. */
void ff_namesakes_add(struct ff_namesakes *namesakes, const struct ff_profile *profile,
                      ff_frame_id frame, const struct ff_v8_name *v8);
void ff_namesakes_compare(struct ff_namesakes *namesakes, const struct ff_profile *profile);
/* If the frame needs a longer name, sets `out` to it and returns true. */
bool ff_namesakes_name(const struct ff_namesakes *namesakes, const struct ff_profile *profile,
                       ff_frame_id frame, struct ff_buf *out);
void ff_namesakes_free(struct ff_namesakes *namesakes);

#endif
