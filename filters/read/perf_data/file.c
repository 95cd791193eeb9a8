#include "filters/read/perf_data/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/file_copy.h"

enum { MAX_HEADER_SIZE = 256 << 20 };

static bool copy_all(struct ff_source *source, int fd, uint64_t *size)
{
    for (struct ff_span ahead; (ahead = ff_source_peek(source, 1)).len;) {
        ssize_t written = write(fd, ahead.ptr, ahead.len);
        if (written < 0 && errno != EINTR)
            return false;
        ff_source_skip(source, (size_t)FF_MAX(written, 0));
        *size += (uint64_t)FF_MAX(written, 0);
    }
    return true;
}

static bool spool(struct ff_perf_data_file *file, struct ff_source *source, struct ff_error *err)
{
    const char *directory = secure_getenv("TMPDIR");
    directory = directory && directory[0] ? directory : "/tmp";
    char path[4096];
    snprintf(path, sizeof path, "%s/flamefold-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else if (errno == ENOENT && !secure_getenv("TMPDIR")) /* a bare container has no /tmp */
        fd = memfd_create("flamefold", MFD_CLOEXEC);
    file->fd = fd;
    file->owns_fd = fd >= 0;
    return (fd >= 0 && copy_all(source, fd, &file->size)) ||
           ff_fail_errno(err, "give it as a plain file or set TMPDIR: cannot keep a copy in %s",
                         directory);
}

bool ff_perf_data_file_open(struct ff_perf_data_file *file, struct ff_source *source,
                            struct ff_error *err)
{
    *file = (struct ff_perf_data_file){.fd = source->file};
    if (source->from_memory) {
        struct ff_span all;
        if (!ff_source_all(source, FF_MAX_WHOLE_INPUT, &all))
            return ff_fail_as(err, &source->error, NULL);
        file->memory = all.ptr;
        file->size = all.len;
    } else if (source->file >= 0) {
        file->size = source->size;
    }
    return file->memory || source->file >= 0 || spool(file, source, err);
}

size_t ff_perf_data_file_read(const struct ff_perf_data_file *file, void *into, uint64_t offset,
                              size_t size)
{
    if (!file->memory)
        return ff_read_at(file->fd, into, size, offset);
    memcpy(into, file->memory + offset, size);
    return size;
}

struct ff_span ff_perf_data_file_part(struct ff_perf_data_file *file, uint64_t offset,
                                      uint64_t size)
{
    size = FF_MIN(size, file->size - FF_MIN(offset, file->size));
    if (!size || file->parts.total + size > MAX_HEADER_SIZE)
        return FF_SPAN("");
    char *bytes = ff_arena_alloc(&file->parts, size);
    file->failed |= !bytes;
    if (!bytes)
        return FF_SPAN("");
    size_t got = ff_perf_data_file_read(file, bytes, offset, size);
    file->shrank |= got < size;
    return (struct ff_span){bytes, got};
}

void ff_perf_data_file_close(struct ff_perf_data_file *file)
{
    ff_arena_free(&file->parts);
    if (file->owns_fd)
        close(file->fd);
}
