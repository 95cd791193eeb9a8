/* Another process's memory, mappings and files. The process may vanish at any time, and every byte
 * that comes from it is untrusted. */
#ifndef FF_OS_PROCESS_H
#define FF_OS_PROCESS_H

#include <sys/types.h>
#include <sys/uio.h>

#include "base/buf.h"

/* Copies up to `size` bytes from `address`, stopping at the first page that cannot be read, and
 * returns how many it copied. `tid` is any living thread of the process. */
size_t ff_process_read(pid_t tid, uint64_t address, void *into, size_t size);
/* Copies several ranges in one call, one after another, and says whether all of them were read. */
bool ff_process_gather(pid_t tid, const struct iovec *ranges, size_t count, void *into);
/* As ff_process_read(), through /proc/PID/mem alone, which is slower but which no seccomp filter
 * forbids. */
size_t ff_process_read_file(pid_t tid, uint64_t address, void *into, size_t size);

/* A line of /proc/PID/maps. */
struct ff_process_mapping {
    uint64_t start, end, offset, inode;
    bool writable, executable;
    struct ff_span path; /* points into the text; may end in " (deleted)" */
};

/* Replaces `text` with the process's /proc/PID/maps. */
bool ff_process_read_maps(pid_t tid, struct ff_buf *text);
/* Takes the next well-formed line from `text`; false at its end. */
bool ff_process_next_mapping(struct ff_span *text, struct ff_process_mapping *mapping);

struct ff_proc_path {
    char text[96];
};

/* The path of an entry of /proc/PID, such as "exe", "cwd" or "root". */
struct ff_proc_path ff_process_path(pid_t pid, const char *entry);
/* A path to the file behind a mapping, which works even if the file has been deleted. */
struct ff_proc_path ff_process_mapped_file(pid_t pid, uint64_t start, uint64_t end);
/* Opens `path` as the process sees it, inside its root. -1 with errno set on failure. */
int ff_process_open(pid_t pid, const char *path, int flags);

#endif
