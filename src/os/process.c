#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/proc.h"

size_t ff_process_read_file(pid_t tid, uint64_t address, void *into, size_t size)
{
    int fd = open(ff_process_path(tid, "mem").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = pread(fd, into, size, (off_t)address);
    close(fd);
    return (size_t)FF_MAX(got, 0);
}

size_t ff_process_read(pid_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec here = {into, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);
    if (got < 0 && (errno == EPERM || errno == ENOSYS))
        return ff_process_read_file(tid, address, into, size);
    return (size_t)FF_MAX(got, 0);
}

bool ff_process_gather(pid_t tid, const struct iovec *ranges, size_t count, void *into)
{
    struct iovec here = {into, 0};
    for (size_t i = 0; i < count; i++)
        here.iov_len += ranges[i].iov_len;
    return process_vm_readv(tid, &here, 1, ranges, count, 0) == (ssize_t)here.iov_len;
}

bool ff_process_read_maps(pid_t tid, struct ff_buf *text)
{
    return ff_read_small_file(text, "/proc/%d/maps", tid);
}

static bool parse_mapping(struct ff_span line, struct ff_process_mapping *mapping)
{
    struct ff_span end = ff_span_word(&line), start = ff_span_split(&end, '-');
    struct ff_span rights = ff_span_word(&line), offset = ff_span_word(&line);
    ff_span_word(&line); /* the device */
    struct ff_span inode = ff_span_word(&line);
    *mapping = (struct ff_process_mapping){.path = ff_span_trim(line),
                                           .writable = ff_span_has(rights, "w"),
                                           .executable = ff_span_has(rights, "x")};
    return ff_span_hex_to_u64(start, &mapping->start) && ff_span_hex_to_u64(end, &mapping->end) &&
           ff_span_hex_to_u64(offset, &mapping->offset) && ff_span_to_u64(inode, &mapping->inode);
}

bool ff_process_next_mapping(struct ff_span *text, struct ff_process_mapping *mapping)
{
    while (text->len)
        if (parse_mapping(ff_span_split(text, '\n'), mapping))
            return true;
    return false;
}

struct ff_proc_path ff_process_path(pid_t pid, const char *entry)
{
    struct ff_proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, entry);
    return path;
}

struct ff_proc_path ff_process_mapped_file(pid_t pid, uint64_t start, uint64_t end)
{
    struct ff_proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/map_files/%jx-%jx", pid, (uintmax_t)start,
             (uintmax_t)end);
    return path;
}

int ff_process_open(pid_t pid, const char *path, int flags)
{
    int root = open(ff_process_path(pid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return -1;
    /* A container's links must not lead out of it. */
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        fd = openat(root, path + strspn(path, "/"), flags | O_CLOEXEC | O_NOFOLLOW);
    int cause = errno;
    close(root);
    errno = cause;
    return fd;
}
