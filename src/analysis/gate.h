/* The verdict of --fail-above. */
#ifndef FF_ANALYSIS_GATE_H
#define FF_ANALYSIS_GATE_H

#include "analysis/function_changes.h"

/* The name of the offender where the total grew and no one function is to blame. */
#define FF_TOTAL_NAME "[total]"

/* Why a gate that did not fail cannot be said to have passed. */
enum ff_doubt {
    FF_DOUBT_NONE,
    FF_DOUBT_FEW_SAMPLES, /* growth of `percent` is the least that could show */
    FF_DOUBT_SPREAD,      /* the runs vary so much that growth of `percent` is possible */
    FF_DOUBT_NOISE,       /* growth of `percent` was measured, but noise could explain it */
};

struct ff_gate_doubt {
    enum ff_doubt kind;
    struct ff_span name; /* of the function in doubt; empty for the total */
    double percent;      /* of the before total */
};

/* For a gate whose limit, `percent` of the before total, nothing passed beyond noise. */
struct ff_gate_doubt ff_find_doubt(const struct ff_comparison *comparison,
                                   const struct ff_function_changes *functions,
                                   const struct ff_tally *totals, double percent);

#endif
