/* How Python functions are spelled: "Router.match flask/app.py". */
#ifndef FF_RUNTIME_PYTHON_NAMES_H
#define FF_RUNTIME_PYTHON_NAMES_H

#include "base/buf.h"

/* Follows a function's name with enough of `path` to tell one __init__.py from another, and no more
 * than is the same on every machine. */
void ff_python_add_file(struct ff_buf *name, struct ff_span path);

#endif
