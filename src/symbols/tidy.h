/* Turns a symbol, as a demangler or profiler prints it, into a frame name. */
#ifndef FF_SYMBOLS_TIDY_H
#define FF_SYMBOLS_TIDY_H

#include "base/buf.h"

/* Removes a trailing "+0x1f" or "+31". With `hex_only`, only the former. */
struct ff_span ff_cut_offset(struct ff_span symbol, bool hex_only);

/* Appends `symbol` without its argument list and what qualifies that list (const, a Java return
 * type). Parentheses that belong to the name stay: in templates, lambdas, operators, Go receivers,
 * Rust types and paths. Semicolons become colons and quotes are dropped, as in
 * stackcollapse-perf.pl, but a Rust lifetime keeps its quote. */
void ff_tidy_name(struct ff_buf *name, struct ff_span symbol);
/* The argument list that ff_tidy_name() removes, with any const or &; empty if there is none. */
struct ff_span ff_arguments_of(struct ff_span symbol);

#endif
