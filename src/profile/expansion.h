/* The tree holds shared callers once, and a row holds many samples, so a tiny input can stand for
 * terabytes. Whatever spells stacks out checks first that the result is in proportion. */
#ifndef FF_PROFILE_EXPANSION_H
#define FF_PROFILE_EXPANSION_H

#include "profile/profile.h"

struct ff_expansion {
    bool each_sample;     /* a stack is spelled out for each entry of the log, not for each row */
    bool names;           /* with its frames' names */
    bool modules;         /* and their modules */
    unsigned frame_bytes; /* what else a frame takes */
    const uint64_t *repeats; /* by row: how often its stack is spelled out, if counts decide that */
};

/* `what` names the output or the option, for the error. */
bool ff_check_expansion(const struct ff_profile *profile, struct ff_expansion how, const char *what,
                        struct ff_error *err);

/* The same for a writer that has counted what it would spell out, for so many rows or samples. */
struct ff_spelled {
    double frames, bytes;
    size_t entries;
};
bool ff_check_spelled(const struct ff_profile *profile, struct ff_spelled all, const char *what,
                      struct ff_error *err);

#endif
