/* The last step of every command. */
#ifndef FF_PIPELINE_EMIT_H
#define FF_PIPELINE_EMIT_H

#include "pipeline/plan.h"

/* Writes each output of the plan that can be written. The first failure is the error, and any
 * others are warnings. The profile may be renumbered on the way. */
bool ff_emit(struct ff_profile *profile, const struct ff_plan *plan,
             const struct ff_settings *settings, const struct ff_diag *diag, struct ff_error *err);
/* The same, and adds the number of outputs that were written to `written`. */
bool ff_emit_counting(struct ff_profile *profile, const struct ff_plan *plan,
                      const struct ff_settings *settings, size_t *written,
                      const struct ff_diag *diag, struct ff_error *err);

#endif
