/* A private copy of a file, read a part at a time as the parts are wanted. It stands in for mmap(),
 * whose pages change with the file, and raise SIGBUS once it shrinks. For one thread at a time. */
#ifndef FF_OS_FILE_COPY_H
#define FF_OS_FILE_COPY_H

#include <sys/stat.h>

#include "base/span.h"

struct ff_file_copy {
    char *bytes; /* writable; zeros where nothing has been fetched */
    size_t size;
    /* Optional: fetched bytes that stand for all the rest, such as a build id. While the file still
     * has them, a new modification time does not count as a change. */
    struct ff_span witness;
    bool changed; /* the file no longer holds what it did, so nothing more can be fetched */

    int fd; /* -1 once there is nothing more to fetch */
    /* For when `fd` is not to be had: the library's threads do not all share their descriptors. */
    char *path;
    struct stat status;
    bool fetched[]; /* by page */
};

/* NULL unless `fd` is a regular file that is not empty. The caller keeps `fd`. */
struct ff_file_copy *ff_file_copy_open(int fd);
/* Makes a range of `bytes` what the file held when it was opened. False if that cannot be had. */
bool ff_file_copy_fetch(struct ff_file_copy *copy, uint64_t offset, uint64_t size);
/* The same into the caller's memory, for bytes that are not worth keeping. */
bool ff_file_copy_read(struct ff_file_copy *copy, void *into, uint64_t offset, size_t size);
/* Accepts NULL. */
void ff_file_copy_close(struct ff_file_copy *copy);

/* pread() until `size` bytes have come or the file ends. Returns how many came. */
size_t ff_read_at(int fd, void *into, size_t size, uint64_t offset);

#endif
