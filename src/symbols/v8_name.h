/* The names that V8 gives its compiled code in a perf map, such as "JS:*fib /srv/app.js:1:13". */
#ifndef FF_SYMBOLS_V8_NAME_H
#define FF_SYMBOLS_V8_NAME_H

#include "base/buf.h"

struct ff_v8_name {
    struct ff_span function;
    struct ff_span script, line; /* empty if not known */
    struct ff_span place;        /* all of "script:line:column" */
    bool has_tier, is_builtin;
};

/* False if `symbol` starts with none of V8's tags. */
bool ff_v8_name_parse(struct ff_span symbol, struct ff_v8_name *name);
/* Appends the name that all tiers of the function share, such as "fib app.js:1". */
void ff_v8_name_add(struct ff_buf *out, const struct ff_v8_name *name);

#endif
