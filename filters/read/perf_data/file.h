/* A perf.data file, read in blocks. It is not mapped: a mapped file that shrinks raises SIGBUS. */
#ifndef FF_READ_PERF_DATA_FILE_H
#define FF_READ_PERF_DATA_FILE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/source.h"

struct ff_perf_data_block {
    char *bytes;
    uint64_t newest; /* the time of the latest record in it that was queued */
    bool in_use;
};

/* Closed when zeroed. */
struct ff_perf_data_file {
    uint64_t size; /* when it was opened */
    bool shrank;   /* a read has ended early */
    bool failed;   /* memory ran out */
    size_t held;   /* bytes in blocks that are in use */

    const char *memory; /* the whole input, or NULL */
    int fd;
    bool owns_fd;
    struct ff_arena parts;
    FF_ARRAY(struct ff_perf_data_block) blocks;
    size_t current;
    uint64_t start; /* the offset of `window`, which is what the current block holds */
    struct ff_span window;
};

/* Nothing may have been taken from the source. Input that is neither a plain file nor memory is
 * first copied to a temporary file, since the build ids come last and are needed first. */
bool ff_perf_data_file_open(struct ff_perf_data_file *file, struct ff_source *source,
                            struct ff_error *err);
/* A part of the header, shorter than `size` if the file ends first. It lasts until the close. */
struct ff_span ff_perf_data_file_part(struct ff_perf_data_file *file, uint64_t offset,
                                      uint64_t size);

/* The bytes from `offset` on: at least `want`, a record's size at most, unless the file ends first.
 * They last until a release of all the times that were given to ff_perf_data_file_hold(). */
struct ff_span ff_perf_data_file_ahead(struct ff_perf_data_file *file, uint64_t offset,
                                       size_t want);
/* Says that a record of this time, among the bytes given last, is still needed. */
void ff_perf_data_file_hold(struct ff_perf_data_file *file, uint64_t time);
/* Says that no record before `time` is needed any more. */
void ff_perf_data_file_release(struct ff_perf_data_file *file, uint64_t time);
void ff_perf_data_file_close(struct ff_perf_data_file *file);

#endif
