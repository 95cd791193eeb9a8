#include "base/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compression/compress.h"

enum { BUFFER_SIZE = 256 << 10, PIPE_SIZE = 1 << 20, MAX_LINKS = 40 };

static bool fail(struct ff_sink *sink)
{
    if (!sink->error.kind) {
        ff_fail_errno(&sink->error, "cannot write %s", sink->name);
        if (errno == EPIPE)
            sink->error.kind = FF_ERROR_CLOSED_PIPE;
    }
    sink->buf.failed = true;
    return false;
}

static void deliver(struct ff_sink *sink, struct ff_span bytes, bool last)
{
    if (sink->buf.failed)
        return;
    if (sink->compressor &&
        !ff_compressor_feed(sink->compressor, bytes, last, sink->threads, sink->level, &bytes)) {
        sink->buf.failed = true;
    } else if (sink->max_bytes && sink->memory->len + bytes.len > sink->max_bytes) {
        ff_fail(&sink->error, "the output is larger than the limit of %zu MiB",
                sink->max_bytes >> 20);
        sink->buf.failed = true;
    } else if (sink->memory) {
        ff_buf_span(sink->memory, bytes);
        sink->buf.failed = sink->memory->failed;
        return;
    }
    while (bytes.len && !sink->buf.failed) {
        ssize_t done = ff_fast_pipe_write(&sink->pipe, sink->fd, bytes);
        if (done >= 0)
            bytes = ff_span_from(bytes, (size_t)done);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            fail(sink);
    }
}

static void drain(struct ff_buf *buf)
{
    deliver((struct ff_sink *)buf, ff_buf_view(buf), false);
    buf->len = 0;
}

void ff_sink_write(struct ff_sink *sink, const void *bytes, size_t len)
{
    if (len < BUFFER_SIZE / 4) {
        ff_buf_add(&sink->buf, bytes, len);
        return;
    }
    drain(&sink->buf);
    deliver(sink, (struct ff_span){bytes, len}, false);
}

void ff_sink_break(struct ff_sink *sink)
{
    if (sink->compressor) {
        drain(&sink->buf);
        ff_compressor_break(sink->compressor);
    }
}

/* The descriptor that a path such as /dev/stdout stands for, or -1. Opening such a path again
 * would truncate a file that the shell opened for appending. */
static int descriptor_named(const char *path)
{
    struct ff_span name = ff_span_of(path);
    uint64_t number;
    if (ff_span_is(name, "-") || ff_span_is(name, "/dev/stdout"))
        return STDOUT_FILENO;
    if (ff_span_is(name, "/dev/stderr"))
        return STDERR_FILENO;
    bool numbered = ff_span_eat(&name, "/dev/fd/") || ff_span_eat(&name, "/proc/self/fd/");
    return numbered && ff_span_to_u64(name, &number) && number < INT_MAX ? (int)number : -1;
}

static int directory_length(const char *path)
{
    return (int)(ff_span_basename(ff_span_of(path)).ptr - path);
}

/* Follows symbolic links, dangling ones too, so that the rename keeps them. `stranger` is set to
 * the owner of the first that is neither ours nor root's, or else left 0. */
static char *follow_links(const char *path, uid_t *stranger)
{
    char *current = strdup(path), link[PATH_MAX];
    for (int hops = 0; current; hops++) {
        /* Through one descriptor, so that the owner and the text are those of the same link. */
        struct stat status;
        int fd = open(current, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0)
            break;
        ssize_t len = fstat(fd, &status) == 0 ? readlinkat(fd, "", link, sizeof link) : -1;
        close(fd);
        if (len <= 0)
            break;
        if (!*stranger && status.st_uid != geteuid())
            *stranger = status.st_uid;
        char *next = NULL;
        errno = ELOOP;
        if (hops == MAX_LINKS ||
            asprintf(&next, "%.*s%.*s", link[0] == '/' ? 0 : directory_length(current), current,
                     (int)len, link) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

static bool name_temporary(struct ff_sink *sink)
{
    if (asprintf(&sink->temporary, "%.*s.flamefold-%d-%jx.tmp", directory_length(sink->target),
                 sink->target, (int)gettid(), (uintmax_t)ff_now(CLOCK_REALTIME)) < 0)
        sink->temporary = NULL;
    return sink->temporary != NULL;
}

static int open_beside(struct ff_sink *sink, const char *directory)
{
    /* A file without a name leaves nothing behind if we are killed; /proc gives it one later. */
    int fd = access("/proc/thread-self/fd", X_OK) == 0
                 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    if (fd < 0 && name_temporary(sink))
        fd = open(sink->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return fd;
}

/* Only root can give a file away; others can at least keep its group. */
static void take_after(int fd, const struct stat *old)
{
    (void)fchmod(fd, old->st_mode & 0777);
    if (fchown(fd, old->st_uid, old->st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old->st_gid);
}

static bool is_in_proc(const char *directory)
{
    struct statfs system;
    return statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* A device or a FIFO. A link in /proc leads to a pipe that has no path of its own. */
static int open_special(struct ff_sink *sink, const char *path, bool has_path)
{
    int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
    int fd = has_path ? open(sink->target, flags | O_NOFOLLOW) : open(path, flags);
    free(sink->target);
    sink->target = NULL;
    return fd;
}

static int open_path(struct ff_sink *sink, const char *path)
{
    int inherited = descriptor_named(path);
    if (inherited >= 0)
        return fcntl(inherited, F_DUPFD_CLOEXEC, 3);
    uid_t stranger = 0;
    if (!(sink->target = follow_links(path, &stranger)))
        return -1;
    char directory[PATH_MAX + 2];
    snprintf(directory, sizeof directory, "%.*s.", directory_length(sink->target), sink->target);
    struct stat old;
    bool exists = lstat(sink->target, &old) == 0;
    if (!exists && (errno != ENOENT || !*path || stat(directory, &old) != 0))
        return -1;
    /* Another user's link may lead only to a file, or into a directory, of that user. */
    if (stranger && old.st_uid != stranger) {
        ff_fail(&sink->error, "will not write %s: it is a symbolic link that user %u made", path,
                stranger);
        ff_way_out(&sink->error, "remove it, or name another file with -o");
        return -1;
    }
    if (!exists)
        return stat(path, &old) == 0 && is_in_proc(directory) ? open_special(sink, path, false)
                                                              : open_beside(sink, directory);
    if (!S_ISREG(old.st_mode))
        return open_special(sink, path, true);
    int fd = access(sink->target, W_OK) == 0 ? open_beside(sink, directory) : -1;
    if (fd >= 0)
        take_after(fd, &old);
    return fd;
}

static bool start(struct ff_sink *sink, enum ff_compression compression, struct ff_error *err)
{
    sink->buf.drain = drain;
    if (compression)
        sink->compressor = ff_compressor_new(compression);
    if (ff_buf_reserve(&sink->buf, BUFFER_SIZE) && (!compression || sink->compressor))
        return true;
    ff_sink_discard(sink);
    return ff_fail_memory(err);
}

bool ff_sink_open(struct ff_sink *sink, const char *path, enum ff_compression compression,
                  struct ff_error *err)
{
    *sink = (struct ff_sink){.name = strcmp(path, "-") == 0 ? "standard output" : path};
    sink->fd = open_path(sink, path);
    if (sink->fd < 0) {
        fail(sink);
        *err = sink->error;
        ff_sink_discard(sink);
        return false;
    }
    if (!sink->target)
        (void)fcntl(sink->fd, F_SETPIPE_SZ, PIPE_SIZE);
    return start(sink, compression, err);
}

bool ff_sink_open_memory(struct ff_sink *sink, struct ff_buf *memory,
                         enum ff_compression compression, struct ff_error *err)
{
    *sink = (struct ff_sink){.name = "memory", .fd = -1, .memory = memory};
    return start(sink, compression, err);
}

static bool publish(struct ff_sink *sink)
{
    if (!sink->temporary) {
        char self[32];
        snprintf(self, sizeof self, "/proc/thread-self/fd/%d", sink->fd);
        if (!name_temporary(sink) ||
            linkat(AT_FDCWD, self, AT_FDCWD, sink->temporary, AT_SYMLINK_FOLLOW) != 0)
            return fail(sink);
    }
    /* Network file systems report a full disk only on close. */
    int status = close(sink->fd);
    sink->fd = -1;
    if (status != 0 || rename(sink->temporary, sink->target) != 0)
        return fail(sink);
    free(sink->temporary);
    sink->temporary = NULL;
    return true;
}

bool ff_sink_commit(struct ff_sink *sink, struct ff_error *err)
{
    deliver(sink, ff_buf_view(&sink->buf), true);
    bool ok = !sink->buf.failed && (!sink->target || publish(sink));
    if (!ok && sink->error.kind)
        *err = sink->error;
    else if (!ok)
        ff_fail_memory(err);
    ff_sink_discard(sink);
    return ok;
}

void ff_sink_discard(struct ff_sink *sink)
{
    if (sink->fd >= 0)
        close(sink->fd);
    if (sink->temporary)
        unlink(sink->temporary);
    free(sink->temporary);
    free(sink->target);
    ff_fast_pipe_free(&sink->pipe);
    ff_compressor_free(sink->compressor);
    ff_buf_free(&sink->buf);
    *sink = (struct ff_sink){.fd = -1};
}

bool ff_sink_check(const char *path, struct ff_error *err)
{
    /* Opening a FIFO would wait for its reader, and closing it would end that reader's input. */
    struct stat status;
    if (descriptor_named(path) >= 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    struct ff_sink sink;
    if (!ff_sink_open(&sink, path, FF_COMPRESS_NONE, err))
        return false;
    ff_sink_discard(&sink);
    return true;
}
