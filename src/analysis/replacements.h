/* Pairing new code with the code that was removed under the same caller. */
#ifndef FF_ANALYSIS_REPLACEMENTS_H
#define FF_ANALYSIS_REPLACEMENTS_H

#include "analysis/function_changes.h"

struct ff_replacement {
    uint32_t function; /* stands for the old code and the new, and has the name of the new */
    /* By side: the costliest of the functions that were removed or added, and how many they are. */
    ff_frame_id frames[2];
    unsigned counts[2];
};

typedef FF_ARRAY(struct ff_replacement) ff_replacements;

/* Makes each replacement one function of `functions`, so that only its net change is judged. Code
 * that moved between a function and its caller, as inlining does, is given to the caller. False if
 * memory ran out. */
bool ff_join_replacements(ff_replacements *replacements, struct ff_function_changes *functions,
                          const struct ff_comparison *comparison);

#endif
