/* Finding the functions in which the changes of a diff arise. */
#ifndef FF_ANALYSIS_BLAME_H
#define FF_ANALYSIS_BLAME_H

#include "analysis/callers.h"
#include "analysis/gate.h"

/* Which of a function's costs changed. REST is its total without the stacks of other findings. */
enum ff_scope { FF_SCOPE_TOTAL, FF_SCOPE_SELF, FF_SCOPE_REST };

/* "total", "self" or "rest" */
const char *ff_scope_name(enum ff_scope scope);

struct ff_finding {
    struct ff_span name;
    uint32_t function;
    enum ff_scope scope;
    struct ff_change change;
    struct ff_change total, self; /* of the whole function */
    struct ff_caller caller;
    /* For a replacement, how many functions were added and removed; otherwise 0. `name` and
     * `replaces` are the costliest of each. */
    unsigned added, removed;
    struct ff_span replaces;
    bool is_listed; /* a replacement is among the findings too */
};

typedef FF_ARRAY(struct ff_finding) ff_finding_list;

struct ff_findings {
    /* The largest change first. No stack counts in two of them. */
    ff_finding_list list;
    ff_finding_list replacements; /* whether or not their cost changed */
    size_t tests;
    struct ff_change total;

    struct ff_number gate;
    /* The functions that grew by more than the gate allows. If only the total did, it is the one
     * offender. If there is none, the gate may still be in doubt. */
    ff_finding_list offenders;
    bool only_total;
    struct ff_gate_doubt doubt;
};

/* Looks for at least `wanted` findings in each direction. `gate` is a percentage of the before
 * total. Names belong to the profile. */
bool ff_blame(struct ff_findings *findings, const struct ff_comparison *comparison, size_t wanted,
              struct ff_number gate, struct ff_error *err);
void ff_findings_free(struct ff_findings *findings);

#endif
