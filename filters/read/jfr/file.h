/* The chunks of a JFR file, read on several threads. */
#ifndef FF_READ_JFR_FILE_H
#define FF_READ_JFR_FILE_H

#include "filters/read/jfr/parser.h"

/* `lane` is the same for all JFR chunks of one thread, and is 0 for the first chunk. */
struct ff_jfr_visitor {
    /* Sees one JFR chunk at a time, in the order of the file. May be NULL. */
    void (*survey)(void *context, unsigned lane, struct ff_jfr_chunk *jfr_chunk);
    /* Called after `survey` for the same JFR chunk, in parallel with other lanes. False ends the
     * reading. */
    bool (*read)(void *context, unsigned lane, struct ff_jfr_chunk *jfr_chunk);
    void *context;
};

/* `lanes` is at most `threads`, and that at most FF_MAX_THREADS. False, with `err` set, if a JFR
 * chunk is unreadable. */
bool ff_jfr_read_file(struct ff_source *source, unsigned lanes, unsigned threads,
                      const struct ff_jfr_visitor *visitor, const struct ff_diag *diag,
                      struct ff_error *err);

#endif
