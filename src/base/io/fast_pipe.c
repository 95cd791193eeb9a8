#include "base/io/fast_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/pages.h"

/* One huge page is far cheaper than its 512 small ones, but not worth getting for little output. */
enum { MIN_OUTPUT = 4 * FF_HUGE_PAGE, MAX_AT_ONCE = 256 << 10 };

static bool map_pages(struct ff_fast_pipe *pipe, int fd)
{
    char *mapped = fcntl(fd, F_GETPIPE_SZ) < 0
                       ? MAP_FAILED
                       : mmap(NULL, 2 * FF_HUGE_PAGE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return false;
    pipe->mapped = mapped;
    pipe->pages = mapped + -(uintptr_t)mapped % FF_HUGE_PAGE;
    return madvise(pipe->pages, FF_HUGE_PAGE, MADV_HUGEPAGE) == 0;
}

static bool has_fresh_room(struct ff_fast_pipe *pipe, int fd)
{
    if (!pipe->pages)
        return map_pages(pipe, fd);
    if (pipe->used < FF_HUGE_PAGE)
        return true;
    pipe->used = 0;
    return madvise(pipe->pages, FF_HUGE_PAGE, MADV_DONTNEED) == 0;
}

/* Returns what vmsplice() would. */
static ssize_t lend(struct ff_fast_pipe *pipe, int fd, struct ff_span bytes)
{
    char *copy = pipe->pages + pipe->used;
    size_t len = FF_MIN(FF_MIN(bytes.len, MAX_AT_ONCE), FF_HUGE_PAGE - pipe->used), done = 0;
    memcpy(copy, bytes.ptr, len);
    /* It takes only what fits in the pipe, and the rest need not be copied again. */
    for (ssize_t part; done < len; done += (size_t)part)
        if ((part = vmsplice(fd, &(struct iovec){copy + done, len - done}, 1, 0)) <= 0)
            break;
    pipe->used += done;
    return done ? (ssize_t)done : -1;
}

ssize_t ff_fast_pipe_write(struct ff_fast_pipe *pipe, int fd, struct ff_span bytes)
{
    if (pipe->written >= MIN_OUTPUT && !pipe->refused) {
        bool has_room = has_fresh_room(pipe, fd);
        ssize_t lent = has_room ? lend(pipe, fd, bytes) : -1;
        if (has_room && (lent > 0 || errno == EAGAIN || errno == EINTR))
            return lent;
        pipe->refused = true;
    }
    ssize_t done = write(fd, bytes.ptr, bytes.len);
    pipe->written += (uint64_t)FF_MAX(done, 0);
    return done;
}

void ff_fast_pipe_free(struct ff_fast_pipe *pipe)
{
    if (pipe->mapped)
        munmap(pipe->mapped, 2 * FF_HUGE_PAGE);
}
