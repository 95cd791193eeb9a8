/* Parts that need large libraries are shared objects of our own, loaded on first use. */
#ifndef FF_BASE_MODULE_H
#define FF_BASE_MODULE_H

#include "base/buf.h"

/* Marks the one table that a module exports: `FF_EXPORT const struct my_api ff_module = {...}`. */
#define FF_EXPORT __attribute__((visibility("default")))

/* Sets `path` to the installed helper `file`, found relative to the executable or library. */
bool ff_module_path(const char *file, struct ff_buf *path, struct ff_error *err);

/* Returns the `ff_module` table of NAME.so, which stays loaded, or NULL. `purpose` ("PNG output")
 * and `packages` (Debian's names for what it links) go into the error. */
const void *ff_module_load(const char *name, const char *purpose, const char *packages,
                           struct ff_error *err);

#endif
