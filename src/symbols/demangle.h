/* C++ and Rust symbol names. */
#ifndef FF_SYMBOLS_DEMANGLE_H
#define FF_SYMBOLS_DEMANGLE_H

#include "base/buf.h"

/* If `symbol` is mangled or half demangled, appends it as perf shows it, with no argument list,
 * return type or Rust hash, and returns true. Otherwise appends nothing. */
bool ff_demangle(struct ff_buf *name, struct ff_span symbol);
/* The same, with the argument list of a C++ function. */
bool ff_demangle_with_arguments(struct ff_buf *name, struct ff_span symbol);

#endif
