#include "base/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compression/decode.h"

enum { READ_SIZE = 128 << 10, PIPE_SIZE = 1 << 20, MAX_LAYERS = 4 };

struct descriptor {
    struct ff_stream stream;
    int fd;
    uint64_t done, size;
    const struct ff_diag *diag;
};

static ssize_t read_descriptor(struct ff_stream *stream, char *into, size_t room,
                               struct ff_error *err)
{
    struct descriptor *self = (struct descriptor *)stream;
    ssize_t got;
    while ((got = read(self->fd, into, room)) < 0) {
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = self->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            ff_fail_errno(err, "cannot read");
            return -1;
        }
    }
    self->done += (uint64_t)got;
    ff_progress(self->diag, "bytes", self->done, got ? self->size : self->done);
    return got;
}

static void close_descriptor(struct ff_stream *stream)
{
    close(((struct descriptor *)stream)->fd);
    free(stream);
}

/* Wraps the source in decoders (gzip, zstd, UTF-16) until it yields plain bytes. */
static bool add_decoders(struct ff_source *source, struct ff_error *err)
{
    for (int layers = 0; !source->failed; layers++) {
        enum ff_encoding encoding = ff_encoding_of(source);
        if (encoding == FF_ENCODING_PLAIN)
            break;
        if (layers == MAX_LAYERS) {
            source->failed = !ff_fail(&source->error, "compressed more than %d times over", layers);
            break;
        }
        struct ff_stream *decoder = ff_decoder_new(encoding, source);
        if (!decoder) {
            source->failed = !ff_fail_memory(&source->error);
            break;
        }
        *source = (struct ff_source){.name = source->name,
                                     .file = -1,
                                     .size = source->size,
                                     .from_memory = source->from_memory,
                                     .stream = decoder,
                                     .pending = FF_SPAN("")};
    }
    if (ff_span_starts(source->pending, "\xef\xbb\xbf")) {
        ff_source_skip(source, 3);
        source->file = -1;
    }
    if (!source->failed)
        return true;
    ff_fail_as(err, &source->error, source->name);
    ff_source_close(source);
    return false;
}

bool ff_source_open(struct ff_source *source, const char *path, const struct ff_diag *diag,
                    struct ff_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *source = (struct ff_source){
        .name = standard ? "standard input" : path, .file = -1, .pending = FF_SPAN("")};
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ff_fail_errno(err, "cannot open %s", source->name);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        source->size = (uint64_t)status.st_size;
        if (source->size && (!standard || lseek(fd, 0, SEEK_CUR) == 0))
            source->file = fd;
    } else {
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
    }
    struct descriptor *stream = malloc(sizeof *stream);
    if (!stream) {
        close(fd);
        return ff_fail_memory(err);
    }
    *stream = (struct descriptor){{read_descriptor, close_descriptor}, fd, 0, source->size, diag};
    source->stream = &stream->stream;
    return add_decoders(source, err);
}

bool ff_source_open_memory(struct ff_source *source, struct ff_span bytes, const char *name,
                           struct ff_error *err)
{
    *source = (struct ff_source){.name = name,
                                 .file = -1,
                                 .size = bytes.len,
                                 .from_memory = true,
                                 .pending = bytes,
                                 .ended = true};
    return add_decoders(source, err);
}

void ff_source_close(struct ff_source *source)
{
    if (source->stream)
        source->stream->close(source->stream);
    source->stream = NULL;
    ff_buf_free(&source->buffer);
}

static size_t pull(struct ff_source *source, char *into, size_t room)
{
    ssize_t got = source->stream->read(source->stream, into, room, &source->error);
    source->ended = got <= 0;
    source->failed |= got < 0;
    return got < 0 ? 0 : (size_t)got;
}

struct ff_span ff_source_peek(struct ff_source *source, size_t want)
{
    struct ff_buf *buffer = &source->buffer;
    if (source->pending.len >= want || source->ended)
        return source->pending;
    if (source->pending.len && source->pending.ptr != buffer->data)
        memmove(buffer->data, source->pending.ptr, source->pending.len);
    buffer->len = source->pending.len;
    while (buffer->len < want && !source->ended) {
        if (ff_buf_reserve(buffer, READ_SIZE))
            buffer->len += pull(source, buffer->data + buffer->len, READ_SIZE);
        else
            source->ended = source->failed = !ff_fail_memory(&source->error);
    }
    source->pending = ff_buf_view(buffer);
    return source->pending;
}

void ff_source_skip(struct ff_source *source, size_t count)
{
    source->pending = ff_span_from(source->pending, count);
    source->offset += count;
}

size_t ff_source_read(struct ff_source *source, void *into, size_t count)
{
    size_t done = 0;
    while (done < count && (source->pending.len || !source->ended)) {
        size_t part;
        if (source->pending.len || count - done < READ_SIZE / 8) {
            struct ff_span ahead = ff_span_head(ff_source_peek(source, 1), count - done);
            part = ahead.len;
            memcpy((char *)into + done, ahead.ptr, part);
            ff_source_skip(source, part);
        } else {
            part = pull(source, (char *)into + done, count - done);
            source->offset += part;
        }
        done += part;
    }
    return done;
}

static bool give_up(struct ff_source *source)
{
    source->ended = source->failed = true;
    source->pending.len = 0;
    return false;
}

bool ff_source_line(struct ff_source *source, struct ff_span *line)
{
    struct ff_span ahead = source->pending;
    size_t end = ff_span_index(ahead, '\n');
    while (end == FF_NOT_FOUND && !source->ended && ahead.len <= FF_MAX_LINE) {
        size_t searched = ahead.len;
        ahead = ff_source_peek(source, searched + 1);
        end = ff_span_index(ff_span_from(ahead, searched), '\n');
        end += end == FF_NOT_FOUND ? 0 : searched;
    }
    if (!ahead.len || source->failed)
        return false;
    *line = ff_span_head(ahead, end);
    source->line++;
    if (line->len > FF_MAX_LINE) {
        ff_fail(&source->error, "line %ju is longer than the limit of %zu MiB",
                (uintmax_t)source->line, FF_MAX_LINE >> 20);
        return give_up(source);
    }
    ff_source_skip(source, FF_MIN(line->len + 1, ahead.len));
    while (ff_span_eat_end(line, "\r"))
        continue;
    return true;
}

bool ff_source_all(struct ff_source *source, size_t limit, struct ff_span *all)
{
    bool too_large = source->file >= 0 && source->size > limit + source->offset;
    *all = too_large ? FF_SPAN("") : ff_source_peek(source, limit + 1);
    if (too_large || all->len > limit) {
        ff_fail(&source->error, "larger than the limit of %zu MiB for this format", limit >> 20);
        return give_up(source);
    }
    ff_source_skip(source, all->len);
    return !source->failed;
}
