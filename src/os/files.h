/* Opening files that a profile names, and so might be anything. */
#ifndef FF_OS_FILES_H
#define FF_OS_FILES_H

#include "base/buf.h"

bool ff_is_regular_file(const char *path);
/* A descriptor for reading, or -1 with errno set. Devices and FIFOs are not even opened. */
int ff_open_regular(const char *path);
/* Appends what `fd` holds from `offset` on, up to a gigabyte. */
bool ff_read_rest(int fd, uint64_t offset, struct ff_buf *text);
/* Replaces `text` with a whole file; false with errno set if that fails. */
bool ff_read_regular(const char *path, struct ff_buf *text);

#endif
