/* Ids that depend on content alone, for outputs that write ids or walk the arrays in order. */
#ifndef FF_PROFILE_CANONICAL_H
#define FF_PROFILE_CANONICAL_H

#include "profile/order.h"

/* Renumbers everything and drops what no row uses. Afterwards nodes are in preorder with siblings
 * sorted by ff_frame_compare(), rows are sorted by node, labels and column, and the log by time.
 * Columns keep their order. */
bool ff_profile_canonicalize(struct ff_profile *profile, struct ff_error *err);

#endif
