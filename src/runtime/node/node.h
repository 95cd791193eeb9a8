/* JavaScript frames of Node, read from V8's heap while the process runs. */
#ifndef FF_RUNTIME_NODE_NODE_H
#define FF_RUNTIME_NODE_NODE_H

#include "runtime/runtime.h"

extern const struct ff_runtime ff_node_runtime;

/* Whether the executable at `path` has a V8 whose frames we are not sure to read. It is quick, and
 * false for what holds no V8, such as a version manager's script. */
bool ff_node_is_foreign(const char *path, struct ff_error *why);

#endif
