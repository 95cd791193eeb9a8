/* Which samples say when their cost arose. Views of time must not take a lump for a spike. */
#ifndef FF_ANALYSIS_MOMENTS_H
#define FF_ANALYSIS_MOMENTS_H

#include "analysis/comparison.h"

enum ff_moment {
    FF_MOMENT_KNOWN,
    /* Time that no sample caught, which a recorder adds up and logs later, often at an exit. */
    FF_MOMENT_UNKNOWN,
    /* A stay in a kernel that may not be sampled, logged as it ends. */
    FF_MOMENT_ENDS,
};

static inline enum ff_moment ff_moment_of(struct ff_span leaf)
{
    if (ff_is_unsampled(leaf) || ff_span_is(leaf, "[not sampled]"))
        return FF_MOMENT_UNKNOWN;
    return ff_span_is(leaf, "[kernel]") ? FF_MOMENT_ENDS : FF_MOMENT_KNOWN;
}

static inline enum ff_moment ff_row_moment(const struct ff_profile *profile, ff_row_id row)
{
    ff_node_id leaf = profile->rows.items[row].node;
    return ff_moment_of(ff_frame_name(profile, profile->nodes.items[leaf].frame));
}

#endif
