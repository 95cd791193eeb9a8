/* What tells C++ overloads apart, since a frame's name has no arguments. A frame keeps it as its
 * `symbol`, in one of three ways: mangled; with its arguments; or as where the function starts. */
#ifndef FF_SYMBOLS_SIGNATURE_H
#define FF_SYMBOLS_SIGNATURE_H

#include "base/buf.h"

/* Starts a symbol that says only where its function starts. That holds for one build alone. */
#define FF_START_MARK "+"
/* Starts a mangled symbol that has no overloads in its binary, so a recording can do without it. */
#define FF_SOLE_MARK "="

/* Whether `symbol` is worth keeping for ff_signature(). It is quick, and may say yes too often. */
static inline bool ff_may_have_signature(struct ff_span symbol)
{
    if (!symbol.len)
        return false;
    return ff_span_starts(symbol, "_Z") || ff_span_starts(symbol, "__Z") ||
           ff_span_ends(symbol, ")") || ff_span_has(symbol, ") const") ||
           ff_span_has(symbol, ") &") || ff_span_has(symbol, ") [clone ");
}

/* Appends the argument list of `symbol` with what qualifies it, such as "(int) const", and says
 * whether there is one. A compiler's clones of a function have the function's signature. */
bool ff_signature(struct ff_buf *out, struct ff_span symbol);

#endif
