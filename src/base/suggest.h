/* "Did you mean": finds the known word closest to a mistyped one. */
#ifndef FF_BASE_SUGGEST_H
#define FF_BASE_SUGGEST_H

#include "base/buf.h"

/* Start with only `typed` set. */
struct ff_suggestion {
    struct ff_span typed;
    struct ff_span best; /* empty while nothing is close */
    size_t distance;
};

void ff_suggestion_offer(struct ff_suggestion *suggestion, struct ff_span word);

#endif
