/* The arithmetic of comparisons, as pure functions. The explorer repeats some in JavaScript. */
#ifndef FF_ANALYSIS_STATISTICS_H
#define FF_ANALYSIS_STATISTICS_H

#include <stddef.h>

/* A frame with fewer samples, both sides together, is never tested and not counted as a test. */
enum { FF_LEAST_SAMPLES = 10 };
#define FF_DEFAULT_CONFIDENCE 0.99
/* Without sample counts, changes are ranked as if all runs together held this many samples. */
enum { FF_NOMINAL_SAMPLES = 40000 };
/* A smaller frame may be a few heavy samples, whose spread between runs means nothing. */
#define FF_LEAST_UNCOUNTED_SHARE 0.01
/* Student's t has long tails because a few runs can agree by luck. The floor under the variance
 * rules most of that out, which is worth about this many times the degrees of freedom. */
enum { FF_FLOOR_WORTH = 3 };
/* Functions with a smaller share of self cost do not count towards the spread between runs. */
#define FF_LEAST_SHARE_FOR_SPREAD 0.005

/* By how many standard deviations a frame's samples lean to the after side, if each would fall
 * there with probability `share` had nothing changed: the signed root of the binomial deviance,
 * with a continuity correction. The counts need not be whole. */
double ff_sampling_z(double before, double after, double share);

/* Two-sided p-values. `freedom` is at least 1. */
double ff_normal_p(double z);
double ff_student_p(double t, unsigned freedom);
/* The t that chance exceeds one time in twenty. */
double ff_student_95(unsigned freedom);

/* One less the p-value, corrected for the number of tests (Bonferroni). */
double ff_corrected_confidence(double p, double tests);

/* The lower median, in linear time. It reorders the numbers; 0 if there are none. */
double ff_median(double *numbers, size_t count);

/* The step of the colour scale, from -FF_CHANGE_STEPS (shrank most) through 0 (no change) to
 * FF_CHANGE_STEPS, for a change in a frame whose total cost was `before`. */
enum { FF_CHANGE_STEPS = 5 };
int ff_change_step(double change, double before);
/* The percentage at which a step other than 0 begins, without its sign. */
int ff_change_step_start(int step);

#endif
