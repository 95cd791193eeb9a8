/* A perf.data file. */
#ifndef FF_READ_PERF_DATA_FILE_H
#define FF_READ_PERF_DATA_FILE_H

#include "base/arena.h"
#include "base/io/source.h"

/* Closed when zeroed. */
struct ff_perf_data_file {
    uint64_t size; /* when it was opened */
    bool shrank;   /* a part has ended early */
    bool failed;   /* memory ran out */

    const char *memory; /* the whole input, or NULL */
    int fd;
    bool owns_fd;
    struct ff_arena parts;
};

/* Nothing may have been taken from the source. Input that is neither a plain file nor memory is
 * first copied to a temporary file, since the build ids come last and are needed first. */
bool ff_perf_data_file_open(struct ff_perf_data_file *file, struct ff_source *source,
                            struct ff_error *err);
/* A part of the header, shorter than `size` if the file ends first. It lasts until the close. */
struct ff_span ff_perf_data_file_part(struct ff_perf_data_file *file, uint64_t offset,
                                      uint64_t size);
/* Copies a range that lay within the file when it was opened, and returns how much of it still
 * does. Any thread may call it. */
size_t ff_perf_data_file_read(const struct ff_perf_data_file *file, void *into, uint64_t offset,
                              size_t size);
void ff_perf_data_file_close(struct ff_perf_data_file *file);

#endif
