/* Cost by source line. Read the profile with FF_WANTS_OF_LINES, give it the names of views, and:
 *
 *     ff_stack_costs_init(&stacks, profile, profile->primary, diff_options, err);
 *     ff_line_costs_build(&lines, &stacks, pattern, false, err);
 *
 * The result is a tree. Its root has functions, a function has files, and a file has lines. A line
 * has the calls made there, and an inlined call has files in its turn. sources.h finds the text. */
#ifndef FF_ANALYSIS_LINES_LINE_COSTS_H
#define FF_ANALYSIS_LINES_LINE_COSTS_H

#include "analysis/lines/stack_costs.h"
#include "base/regex.h"

#define FF_WANTS_OF_LINES (FF_WANT_LINES | FF_WANT_LINE_TICKS | FF_WANT_BOUNDS)

enum ff_code_kind {
    FF_CODE_ROOT,
    FF_CODE_FUNCTION,
    FF_CODE_FILE,
    FF_CODE_LINE,
    FF_CODE_INLINED,
    FF_CODE_CALL, /* has only a total, and no children */
};

/* Calls that are inlined deeper than this are listed as FF_CODE_CALL. */
enum { FF_MAX_NESTED_CALLS = 24 };

struct ff_code_item {
    enum ff_code_kind kind;
    ff_str name;       /* of the function; a file's path, which may be empty; 0 for a line */
    uint32_t line;     /* 0 where it is not known */
    ff_frame_id frame; /* one that was counted here */
    struct ff_code_cost cost;
    ff_value in_body[2]; /* of a function: its self cost with that of the code inlined into it */
    /* Ended by 0. Lines are in order of number, and anything else costliest first. */
    uint32_t parent, first_child, next;
    uint32_t counted_until;
};

/* Item 0 is the root. Release it with free(lines.items), even after a failure. */
typedef FF_ARRAY(struct ff_code_item) ff_line_costs;

#define FF_EACH_CODE_ITEM(child, lines, parent)                                                    \
    for (const struct ff_code_item *child = (lines)->items + (parent)->first_child;                \
         child != (lines)->items; child = (lines)->items + child->next)

/* For the functions that `pattern` matches; with NULL, for all. They are ordered by `in_body`, or
 * with `by_total` by their total. */
bool ff_line_costs_build(ff_line_costs *lines, const struct ff_stack_costs *stacks,
                         struct ff_regex *pattern, bool by_total, struct ff_error *err);
/* For the one function of exactly that name. The root has no child if it has no cost. */
bool ff_line_costs_of(ff_line_costs *lines, const struct ff_stack_costs *stacks,
                      struct ff_span name, struct ff_error *err);

#endif
