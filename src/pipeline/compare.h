/* The pipeline's first and last steps for a diff. */
#ifndef FF_PIPELINE_COMPARE_H
#define FF_PIPELINE_COMPARE_H

#include "pipeline/plan.h"

/* Reads each path as one run, makes them the columns of `diff` and filters it. The caller frees
 * `diff`, even after a failure. `settings->diff` is updated with what was learnt about the counts
 * before the filters ran. */
bool ff_load_diff(struct ff_profile *diff, const ff_strings *before, const ff_strings *after,
                  struct ff_settings *settings, unsigned wants, const struct ff_diag *diag,
                  struct ff_error *err);

/* The same for a before and an after profile in memory. They are left fit only to be freed, which
 * the caller does. */
bool ff_make_diff(struct ff_profile *diff, struct ff_profile sides[2], struct ff_settings *settings,
                  const struct ff_diag *diag, struct ff_error *err);

/* ff_emit() for such a diff. Two-column text has no room for runs, and neither it nor pprof for
 * scales. Those outputs go last, after the profile is reduced to the two columns they show. */
bool ff_emit_diff(struct ff_profile *diff, const struct ff_plan *plan,
                  const struct ff_settings *settings, const struct ff_diag *diag,
                  struct ff_error *err);

#endif
