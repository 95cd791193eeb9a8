#include "filters/read/perf_data/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/file_copy.h"

/* A block stays in the processor's cache while it is looked through. */
enum { BLOCK_SIZE = 256 << 10, MAX_HEADER_SIZE = 256 << 20 };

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
    *file = (struct ff_perf_data_file){.fd = source->file, .window = FF_SPAN("")};
    if (source->from_memory) {
        if (!ff_source_all(source, FF_MAX_WHOLE_INPUT, &file->window))
            return ff_fail_as(err, &source->error, NULL);
        file->memory = file->window.ptr;
        file->size = file->window.len;
    } else if (source->file >= 0) {
        file->size = source->size;
    }
    return file->memory || source->file >= 0 || spool(file, source, err);
}

static struct ff_span read_into(struct ff_perf_data_file *file, char *into, uint64_t offset,
                                size_t size)
{
    if (!into) {
        file->failed = true;
        return FF_SPAN("");
    }
    size_t got = ff_read_at(file->fd, into, size, offset);
    file->shrank |= got < size;
    return (struct ff_span){into, got};
}

struct ff_span ff_perf_data_file_part(struct ff_perf_data_file *file, uint64_t offset,
                                      uint64_t size)
{
    if (file->memory)
        return ff_span_head(ff_span_from(file->window, offset), size);
    size = FF_MIN(size, file->size - FF_MIN(offset, file->size));
    if (!size || file->parts.total + size > MAX_HEADER_SIZE)
        return FF_SPAN("");
    return read_into(file, ff_arena_alloc(&file->parts, size), offset, size);
}

/* NULL if memory ran out. */
static char *take_block(struct ff_perf_data_file *file)
{
    size_t at = 0;
    while (at < file->blocks.count && file->blocks.items[at].in_use)
        at++;
    if (at == file->blocks.count && !FF_PUSH(file->blocks, (struct ff_perf_data_block){0}))
        return NULL;
    struct ff_perf_data_block *block = &file->blocks.items[at];
    *block = (struct ff_perf_data_block){.bytes = block->bytes ? block->bytes : malloc(BLOCK_SIZE)};
    file->current = at;
    return block->bytes;
}

struct ff_span ff_perf_data_file_ahead(struct ff_perf_data_file *file, uint64_t offset, size_t want)
{
    struct ff_span rest = ff_span_from(file->window, offset - file->start);
    if (rest.len >= want || file->memory || file->shrank || offset + rest.len >= file->size)
        return rest;
    file->start = offset;
    file->window =
        read_into(file, take_block(file), offset, FF_MIN(file->size - offset, BLOCK_SIZE));
    return file->window;
}

void ff_perf_data_file_hold(struct ff_perf_data_file *file, uint64_t time)
{
    if (file->memory)
        return;
    struct ff_perf_data_block *block = &file->blocks.items[file->current];
    file->held += block->in_use ? 0 : BLOCK_SIZE;
    block->in_use = true;
    block->newest = FF_MAX(block->newest, time);
}

void ff_perf_data_file_release(struct ff_perf_data_file *file, uint64_t time)
{
    for (size_t i = 0; i < file->blocks.count; i++) {
        struct ff_perf_data_block *block = &file->blocks.items[i];
        if (block->in_use && block->newest < time) {
            block->in_use = false;
            file->held -= BLOCK_SIZE;
        }
    }
}

void ff_perf_data_file_close(struct ff_perf_data_file *file)
{
    for (size_t i = 0; i < file->blocks.count; i++)
        free(file->blocks.items[i].bytes);
    free(file->blocks.items);
    ff_arena_free(&file->parts);
    if (file->owns_fd)
        close(file->fd);
}
