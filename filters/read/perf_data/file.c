#include "filters/read/perf_data/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RELEASE_UNIT = 2 << 20 };

static bool map(struct ff_perf_data_file *file, int fd, uint64_t size, struct ff_error *err)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return ff_fail_errno(err, "cannot map the file into memory");
    *file = (struct ff_perf_data_file){.bytes = {bytes, size}, .mapped = true};
    return true;
}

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
    uint64_t size = 0;
    bool ok =
        fd >= 0 && copy_all(source, fd, &size)
            ? map(file, fd, size, err)
            : ff_fail_errno(err, "give it as a plain file or set TMPDIR: cannot keep a copy in %s",
                            directory);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool ff_perf_data_file_open(struct ff_perf_data_file *file, struct ff_source *source,
                            struct ff_error *err)
{
    *file = (struct ff_perf_data_file){.bytes = FF_SPAN("")};
    if (source->from_memory)
        return ff_source_all(source, FF_MAX_WHOLE_INPUT, &file->bytes) ||
               ff_fail_as(err, &source->error, NULL);
    return source->file >= 0 ? map(file, source->file, source->size, err)
                             : spool(file, source, err);
}

void ff_perf_data_file_release(struct ff_perf_data_file *file, size_t offset)
{
    offset -= offset % RELEASE_UNIT;
    if (!file->mapped || offset <= file->released)
        return;
    madvise((char *)file->bytes.ptr + file->released, offset - file->released, MADV_DONTNEED);
    file->released = offset;
}

void ff_perf_data_file_close(struct ff_perf_data_file *file)
{
    if (file->mapped)
        munmap((void *)file->bytes.ptr, file->bytes.len);
}
