/* Reading a JIT map, whose place in /tmp any user can take. */
#ifndef FF_SYMBOLS_JIT_FILE_H
#define FF_SYMBOLS_JIT_FILE_H

#include <sys/types.h>

#include "base/buf.h"

/* No more than this is read of one map. */
enum { FF_MAX_JIT_MAP = 256 << 20 };

/* Opens a regular file, not through a link, if it belongs to `owner`, to root, to us or to the user
 * who ran sudo. Otherwise -1, with errno set. */
int ff_jit_file_open(const char *path, uid_t owner);
/* Appends at most `limit` bytes from `offset` on. The text ends at a NUL, as in a file's hole. */
bool ff_jit_file_read(int fd, uint64_t offset, size_t limit, struct ff_buf *text);

#endif
