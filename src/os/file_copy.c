#include "os/file_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/pages.h"
#include "os/files.h"

/* A file up to SMALL_FILE is read at once. */
enum { SMALL_FILE = 128 << 10, MAX_WITNESS = 256 };

size_t ff_read_at(int fd, void *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
        if (got <= 0 && !(got < 0 && errno == EINTR))
            break;
        done += (size_t)FF_MAX(got, 0);
    }
    return done;
}

/* The host of the library may have closed the descriptor, and opened another file under it. */
static bool is_same_file(const struct ff_file_copy *copy, int fd, struct stat *now)
{
    return fstat(fd, now) == 0 && now->st_dev == copy->status.st_dev &&
           now->st_ino == copy->status.st_ino;
}

static bool is_unchanged(const struct ff_file_copy *copy, int fd)
{
    struct stat now;
    if (!is_same_file(copy, fd, &now) || now.st_size != copy->status.st_size)
        return false;
    if (!copy->witness.len)
        return now.st_mtim.tv_sec == copy->status.st_mtim.tv_sec &&
               now.st_mtim.tv_nsec == copy->status.st_mtim.tv_nsec;
    char again[MAX_WITNESS];
    struct ff_span witness = ff_span_head(copy->witness, sizeof again);
    size_t got = ff_read_at(fd, again, witness.len, (uint64_t)(witness.ptr - copy->bytes));
    return ff_span_equal(witness, (struct ff_span){again, got});
}

/* The check comes last, so that it covers a change during the read. */
static bool read_unchanged(struct ff_file_copy *copy, void *into, uint64_t offset, size_t size)
{
    struct stat now;
    bool reopen = copy->path && !copy->changed && !is_same_file(copy, copy->fd, &now);
    int fd = reopen ? ff_open_regular(copy->path) : copy->fd;
    copy->changed =
        copy->changed || ff_read_at(fd, into, size, offset) != size || !is_unchanged(copy, fd);
    if (reopen && fd >= 0)
        close(fd);
    return !copy->changed;
}

static bool fetch_pages(struct ff_file_copy *copy, size_t first, size_t end)
{
    char *into = copy->bytes + first * FF_PAGE;
    size_t size = FF_MIN(end * FF_PAGE, copy->size) - first * FF_PAGE;
    ff_prefer_huge_pages(into, size);
    bool ok = read_unchanged(copy, into, first * FF_PAGE, size);
    memset(copy->fetched + first, ok, end - first);
    return ok;
}

bool ff_file_copy_read(struct ff_file_copy *copy, void *into, uint64_t offset, size_t size)
{
    if (offset > copy->size || size > copy->size - offset)
        return false;
    size_t first = offset / FF_PAGE, end = (offset + size + FF_PAGE - 1) / FF_PAGE;
    if (memchr(copy->fetched + first, false, end - first))
        return read_unchanged(copy, into, offset, size);
    memcpy(into, copy->bytes + offset, size);
    return true;
}

bool ff_file_copy_fetch(struct ff_file_copy *copy, uint64_t offset, uint64_t size)
{
    if (offset > copy->size || size > copy->size - offset)
        return false;
    const bool *at = copy->fetched + offset / FF_PAGE;
    const bool *end = copy->fetched + (offset + size + FF_PAGE - 1) / FF_PAGE;
    while ((at = memchr(at, false, (size_t)(end - at)))) {
        const bool *next = memchr(at, true, (size_t)(end - at));
        if (!fetch_pages(copy, (size_t)(at - copy->fetched),
                         (size_t)((next ? next : end) - copy->fetched)))
            return false;
    }
    return true;
}

/* Half of the process's descriptors are left to the rest of it. */
static int spare_descriptor(int fd)
{
    struct rlimit limit;
    int spare = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (spare < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)spare < limit.rlim_cur / 2)
        return spare;
    close(spare);
    return -1;
}

static char *path_of(int fd)
{
    char link[48], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t len = readlink(link, path, sizeof path);
    return len > 0 ? strndup(path, (size_t)len) : NULL;
}

struct ff_file_copy *ff_file_copy_open(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    struct ff_file_copy *copy = calloc(1, sizeof *copy + size / FF_PAGE + 1);
    if (!copy) {
        munmap(bytes, size);
        return NULL;
    }
    (void)madvise(bytes, size, MADV_NOHUGEPAGE);
    *copy = (struct ff_file_copy){.bytes = bytes, .size = size, .status = status};
    copy->fd = size > SMALL_FILE ? spare_descriptor(fd) : -1;
    if (copy->fd < 0) {
        copy->fd = fd;
        ff_file_copy_fetch(copy, 0, size);
        copy->fd = -1;
    } else {
        copy->path = path_of(fd);
    }
    return copy;
}

void ff_file_copy_close(struct ff_file_copy *copy)
{
    struct stat now;
    if (!copy)
        return;
    if (copy->fd >= 0 && is_same_file(copy, copy->fd, &now))
        close(copy->fd);
    munmap(copy->bytes, copy->size);
    free(copy->path);
    free(copy);
}
