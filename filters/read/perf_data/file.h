/* A whole perf.data file as bytes, of which only those in use stay in memory. */
#ifndef FF_READ_PERF_DATA_FILE_H
#define FF_READ_PERF_DATA_FILE_H

#include "base/source.h"

struct ff_perf_data_file {
    struct ff_span bytes;
    bool mapped;
    size_t released;
};

/* Nothing may have been taken from the source. Input that is neither a plain file nor memory is
 * first copied to a temporary file, since the build ids come last and are needed first. */
bool ff_perf_data_file_open(struct ff_perf_data_file *file, struct ff_source *source,
                            struct ff_error *err);
/* Gives back the memory of the bytes before `offset`. They can still be read. */
void ff_perf_data_file_release(struct ff_perf_data_file *file, size_t offset);
void ff_perf_data_file_close(struct ff_perf_data_file *file);

#endif
