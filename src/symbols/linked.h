/* The libraries that an executable links. */
#ifndef FF_SYMBOLS_LINKED_H
#define FF_SYMBOLS_LINKED_H

#include "base/buf.h"

/* Appends the name of one that starts with `prefix`, if there is one. It is quick, and meant for a
 * small executable whose work is all in that library: a large one's strings are not all read. */
bool ff_linked_library(const char *path, const char *prefix, struct ff_buf *name);

#endif
