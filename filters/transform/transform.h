/* Applies the filters that the options ask for. */
#ifndef FF_TRANSFORM_TRANSFORM_H
#define FF_TRANSFORM_TRANSFORM_H

#include "filters/transform/options.h"
#include "profile/profile.h"

/* Finds mistakes in patterns and times before any input is read. */
bool ff_transform_check(const struct ff_filter_options *options, struct ff_error *err);
/* What the filters need of a reader, as ff_want bits. */
unsigned ff_transform_wants(const struct ff_filter_options *options);
/* Works on all columns, so on both sides of a diff alike. */
bool ff_transform(struct ff_profile *profile, const struct ff_filter_options *options,
                  const struct ff_diag *diag, struct ff_error *err);
/* Whether the filters leave stacks leaf first. */
bool ff_transform_reverses(const struct ff_filter_options *options);
/* Puts callers first again, if `options` left the stacks leaf first. */
bool ff_restore_call_order(struct ff_profile *profile, const struct ff_filter_options *options,
                           struct ff_error *err);

#endif
