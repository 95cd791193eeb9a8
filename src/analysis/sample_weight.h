/* Finding the number of samples behind weights that come without one, as folded text's do. */
#ifndef FF_ANALYSIS_SAMPLE_WEIGHT_H
#define FF_ANALYSIS_SAMPLE_WEIGHT_H

#include "analysis/diff_options.h"
#include "profile/profile.h"

/* The value of --counts which says that no numbers of samples are to be used. */
#define FF_COUNTS_ARE_WEIGHTS "weights"

/* Reads --counts into what one sample weighs; 0 if it is not given or is "weights". */
bool ff_stated_sample_weight(const struct ff_diff_options *options, double *weight,
                             struct ff_error *err);

/* Sets weights[column] to what one sample weighs, for each column that is not `counted`. Returns
 * false if that cannot be known for some column that has weight. */
bool ff_find_sample_weights(const struct ff_profile *profile, const struct ff_diff_options *options,
                            double *weights);
/* What to call the weights of a primary column that has no unit: "samples" if there is reason to
 * think that they are, and otherwise nothing. */
const char *ff_plain_unit(const struct ff_profile *profile, const struct ff_diff_options *options);

#endif
