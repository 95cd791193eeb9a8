/* The pattern by which `annotate`, `--callers` and `--callees` choose functions. */
#ifndef FF_ANALYSIS_FUNCTION_PATTERN_H
#define FF_ANALYSIS_FUNCTION_PATTERN_H

#include "base/regex.h"
#include "profile/profile.h"

/* As ff_regex_new(), but a name that is pasted from a table of `profile`, such as "area(int)" or
 * "main.(*T).run", is taken literally: as a regular expression it would not find itself. */
static inline struct ff_regex *ff_function_pattern(const struct ff_profile *profile,
                                                   const char *text, bool literal,
                                                   struct ff_error *err)
{
    struct ff_span pattern = ff_span_of(text);
    bool pasted =
        strpbrk(text, "()[]*+?$") && ff_strtab_find(&profile->strings, pattern) != FF_NONE;
    return ff_regex_new(pattern, literal || pasted, err);
}

#endif
