/* The patterns of one option, run once for each distinct name. */
#ifndef FF_TRANSFORM_MATCHER_H
#define FF_TRANSFORM_MATCHER_H

#include "base/regex.h"
#include "filters/transform/step.h"

struct ff_matcher {
    const struct ff_step *step;
    const char *option;
    const ff_strings *patterns;
    struct ff_pattern {
        struct ff_regex *regex;
        bool matched;
    } * compiled;
    uint8_t *verdicts; /* by string */
    bool *like_c;      /* by frame, from ff_julia_namesakes_of_c(); NULL unless Julia ran */
};

/* Whatever it returns, close the matcher. `option` is as users type it. */
bool ff_matcher_open(struct ff_matcher *matcher, const struct ff_step *step, const char *option,
                     const ff_strings *patterns);
/* Whether any pattern matches the name of a frame that existed when the matcher was opened. */
bool ff_matcher_matches(struct ff_matcher *matcher, ff_frame_id frame);
/* If `ok`, warns of the patterns that never matched. Returns whether all went well. */
bool ff_matcher_close(struct ff_matcher *matcher, bool ok);

#endif
