#include "base/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compress.h"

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
    if (sink->compressor && !ff_compressor_feed(sink->compressor, bytes, last, &bytes)) {
        sink->buf.failed = true;
    } else if (sink->memory) {
        ff_buf_span(sink->memory, bytes);
        sink->buf.failed = sink->memory->failed;
        return;
    }
    while (bytes.len && !sink->buf.failed) {
        ssize_t done = write(sink->fd, bytes.ptr, bytes.len);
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

/* Follows symbolic links, dangling ones too, so that the rename keeps them. */
static char *follow_links(const char *path)
{
    char *current = strdup(path), link[PATH_MAX];
    ssize_t len;
    for (int hops = 0; current && (len = readlink(current, link, sizeof link)) > 0; hops++) {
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

static int open_beside(struct ff_sink *sink, const char *path)
{
    sink->target = follow_links(path);
    if (!sink->target)
        return -1;
    char directory[PATH_MAX + 2];
    snprintf(directory, sizeof directory, "%.*s.", directory_length(sink->target), sink->target);
    /* A file without a name leaves nothing behind if we are killed; /proc gives it one later. */
    int fd = access("/proc/thread-self/fd", X_OK) == 0
                 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    if (fd < 0 && name_temporary(sink))
        fd = open(sink->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return fd;
}

static int open_path(struct ff_sink *sink, const char *path)
{
    int inherited = descriptor_named(path);
    if (inherited >= 0)
        return fcntl(inherited, F_DUPFD_CLOEXEC, 3);
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path ? open_beside(sink, path) : -1;
    if (!S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    int fd = access(path, W_OK) == 0 ? open_beside(sink, path) : -1;
    if (fd >= 0)
        (void)fchmod(fd, old.st_mode & 0777);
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
        ff_fail_errno(err, "cannot write %s", sink->name);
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
