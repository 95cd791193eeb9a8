/* What changed between the two sides of a diff, and whether noise explains it. docs/diff.md gives
 * the method.
 *
 * A diff's columns hold each run's weights as they were recorded. Everything here is for the mean
 * run of a side and, if the profile is marked `normalized`, scaled to the total of the after side.
 */
#ifndef FF_ANALYSIS_COMPARISON_H
#define FF_ANALYSIS_COMPARISON_H

#include "analysis/diff_options.h"
#include "profile/kind.h"
#include "profile/view.h"

enum { FF_BEFORE, FF_AFTER };

/* Some samples of one run: their weight, and the sum of their squared weights. Both are rounded
 * so that sums within a run are exact, in any order. "Tallies" are one for each column. */
struct ff_tally {
    double weight, squares;
};

/* How the numbers of samples are known. */
enum ff_counts { FF_COUNTS_RECORDED, FF_COUNTS_STATED, FF_COUNTS_ASSUMED, FF_COUNTS_UNKNOWN };

struct ff_diff_side {
    unsigned runs;
    double recorded; /* the mean total of a run */
    double total;    /* the same after scaling */
    uint64_t samples;
    /* The mean weight of a sample after scaling. Where counts are not known it is nominal, and
     * serves only to rank changes. */
    double sample_weight;
};

struct ff_comparison {
    const struct ff_profile *profile;
    struct ff_diff_side side[2];
    const char *unit;
    enum ff_counts counts;
    double period;     /* what a sample was taken to weigh, or 0 if that differs between runs */
    bool judged;       /* noise can be told from change: there are counts, or several runs */
    double confidence; /* what a change needs to be significant, from 0 to 1 */
    double spread;     /* a typical function's squared relative deviation between runs */
    double least_size; /* the ff_comparison_size() that a frame needs to be tested */
    double *scales;    /* by column */
    struct ff_tally *rows;
};

struct ff_change {
    double before, after;
    double confidence; /* corrected for the number of tests; 0 if it was not judged */
    bool significant;
    bool partial; /* a part of something that both sides have, so neither new nor removed */
};

bool ff_comparison_init(struct ff_comparison *comparison, const struct ff_profile *profile,
                        const struct ff_diff_options *options, struct ff_error *err);
void ff_comparison_free(struct ff_comparison *comparison);

/* Sets `spread`, as the last step of ff_comparison_init(). False if memory ran out. */
bool ff_find_spread(struct ff_comparison *comparison);

/* The samples, of both sides and all runs, that tallies stand for. */
double ff_comparison_size(const struct ff_comparison *comparison, const struct ff_tally *tallies);
/* The effective number of samples on each side, which is lower where their weights are uneven. */
void ff_effective_samples(const struct ff_comparison *comparison, const struct ff_tally *tallies,
                          double samples[2]);
/* ff_sampling_z() of the effective sample counts. */
double ff_comparison_z(const struct ff_comparison *comparison, const struct ff_tally *tallies);
/* Judges one change, correcting its confidence for `tests` tests in all. */
struct ff_change ff_judge(const struct ff_comparison *comparison, const struct ff_tally *tallies,
                          size_t tests);
/* Judges `count` sets of tallies as one family. The caller frees the array; NULL if memory ran
 * out. `tests`, if not NULL, is set to how many were large enough to test. */
struct ff_change *ff_judge_all(const struct ff_comparison *comparison,
                               const struct ff_tally *tallies, size_t count, size_t *tests);

/* Judges the total as the one test that it is, from a set of tallies of all rows. */
struct ff_change ff_judge_total(const struct ff_comparison *comparison,
                                const struct ff_tally *tallies);
/* The growth that the spread between runs does not rule out, at 95%. With one run a side it is the
 * growth that was measured. */
double ff_possible_growth(const struct ff_comparison *comparison, const struct ff_tally *tallies);

struct ff_amounts {
    double side[2];
};

/* The self cost of each profile node, rounded so that sums are exact in any order. The caller frees
 * it; NULL if memory ran out. */
struct ff_amounts *ff_own_amounts(const struct ff_comparison *comparison);
/* Rounds `number` so that sums up to `bound` are exact, since the order of rows depends on timing.
 */
double ff_coarsen(double number, double bound);

/* The mark for unsampled time is no function, and comes in lumps. */
static inline bool ff_is_unsampled(struct ff_span name)
{
    return ff_span_is(name, FF_UNSAMPLED);
}

/* Whether an output shows the change: it is beyond noise, or noise cannot be judged. */
static inline bool ff_change_is_shown(const struct ff_comparison *comparison,
                                      const struct ff_change *change)
{
    return comparison->judged ? change->significant : change->before != change->after;
}

static inline bool ff_change_has_both(const struct ff_change *change)
{
    return change->before > 0 && change->after > 0;
}

static inline void ff_tally_add(struct ff_tally *sum, struct ff_tally more)
{
    sum->weight += more.weight;
    sum->squares += more.squares;
}

/* The changes of a flame graph's frames, by view node. */
struct ff_frame_changes {
    struct ff_view view;
    struct ff_change *total, *self;
};

/* The view may leave out frames that are under `least_share` (0 to 1) of the larger total on both
 * sides. What is said of the others does not depend on it. */
bool ff_compare_frames(struct ff_frame_changes *frames, const struct ff_comparison *comparison,
                       double least_share, struct ff_error *err);
void ff_frame_changes_free(struct ff_frame_changes *frames);

#endif
