/* Finding the functions in which the changes of a diff arise. */
#ifndef FF_ANALYSIS_BLAME_H
#define FF_ANALYSIS_BLAME_H

#include "analysis/function_changes.h"

/* Which of a function's costs changed. REST is its total without the stacks of other findings. */
enum ff_scope { FF_SCOPE_TOTAL, FF_SCOPE_SELF, FF_SCOPE_REST };

struct ff_finding {
    struct ff_span name;
    enum ff_scope scope;
    struct ff_change change;
    struct ff_change total, self; /* of the whole function */
};

struct ff_findings {
    /* The largest change first. No stack counts in two of them. */
    FF_ARRAY(struct ff_finding) list;
    size_t tests;
    /* The functions that grew by more than the gate allows, if there is one. */
    FF_ARRAY(struct ff_finding) offenders;
};

/* Looks for at least `wanted` findings in each direction. `gate` is a percentage of the before
 * total. Names belong to the profile. */
bool ff_blame(struct ff_findings *findings, const struct ff_comparison *comparison, size_t wanted,
              struct ff_number gate, struct ff_error *err);
void ff_findings_free(struct ff_findings *findings);

#endif
