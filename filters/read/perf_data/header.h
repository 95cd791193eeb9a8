/* What a perf.data file says of its events and its machine: in sections around the records or, in a
 * pipe, in records of perf's own. */
#ifndef FF_READ_PERF_DATA_HEADER_H
#define FF_READ_PERF_DATA_HEADER_H

#include "filters/read/perf_data/file.h"
#include "perf/session.h"
#include "stacks/recording.h"

#define FF_PERF_DATA_WAY_ROUND "use `perf script | flamefold ...`"

enum { FF_PERF_PIPE_HEADER_SIZE = 16 };

/* Start with only the first four fields set. */
struct ff_perf_data_header {
    struct ff_stacks *stacks;
    struct ff_perf_session *session;
    struct ff_error *err;
    const char *wanted_event; /* --event, or NULL */
    bool unwinds;             /* an event carries registers and stack copies */
    char arch[32];            /* empty until the recording names it */
    bool other_host;
    struct ff_buf host, perf_command; /* the caller frees them */

    /* Of a file, not a pipe. */
    uint64_t start, end;
    bool unfinished; /* perf stopped before it wrote the size of the data */
    bool cut;        /* the file stops before the last record, or before the sections after it */
};

/* Both fail on a recording that is damaged or that cannot be decoded. */
bool ff_perf_data_read_sections(struct ff_perf_data_header *header, struct ff_perf_data_file *file);
/* Takes an attribute, feature, build id or event update; ignores other records. */
bool ff_perf_data_read_description(struct ff_perf_data_header *header,
                                   const struct ff_perf_record *record);

#endif
