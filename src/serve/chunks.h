/* The chunks of an always-on recording, with just enough of each to draw a heatmap of them all.
 * Nothing here locks. */
#ifndef FF_SERVE_CHUNKS_H
#define FF_SERVE_CHUNKS_H

#include <pthread.h>

#include "pipeline/inputs.h"
#include "serve/feed.h"

enum { FF_CHUNK_BINS = 240 };

/* A chunk's weights over time, for each of its events. The primary one comes first. */
struct ff_outline {
    char *fault;             /* why the chunk cannot be read, or NULL */
    struct ff_strtab labels; /* as KEY=VALUE; not those of threads and processes */
    size_t count;
    struct ff_outline_event {
        uint64_t name_hash;
        float bins[FF_CHUNK_BINS];
    } events[];
};

struct ff_chunk {
    char *path;
    int64_t start, end, bytes;
    int64_t changed;            /* when its content or its permissions last did */
    struct ff_outline *outline; /* NULL until it has been read */
};

/* A stretch of time in which chunks came, went or were rewritten. */
struct ff_chunk_change {
    uint64_t version;
    int64_t from, to;
};

struct ff_chunks {
    FF_ARRAY(struct ff_chunk) list; /* by start, then path */
    struct ff_timeline span;
    /* The latest, oldest first. They are all that happened after version `changes_since`. */
    FF_ARRAY(struct ff_chunk_change) changes;
    uint64_t changes_since;
};

/* Replaces the list with `inputs`, which are all chunks. Outlines already read are kept. What
 * differs is listed as changes of `version`. */
bool ff_chunks_update(struct ff_chunks *chunks, const struct ff_inputs *inputs, uint64_t version,
                      struct ff_error *err);
void ff_chunks_free(struct ff_chunks *chunks);

/* Reads the outlines of a few more chunks, newest first, and takes `lock` only to store them. A
 * chunk that cannot be read is reported and counts as empty. False if none was left. */
bool ff_chunks_read_more(struct ff_chunks *chunks, const struct ff_settings *settings,
                         pthread_mutex_t *lock, const struct ff_diag *diag);

/* Adds the weights of `event`, or of the primary event, to the cells. Chunks that have not been
 * read are estimated from their size. With a `label`, as KEY=VALUE, only chunks that have it count.
 */
void ff_chunks_weigh(const struct ff_chunks *chunks, const char *event, const char *label,
                     struct ff_cells *cells);
/* The "chunks" field of /api/status. */
void ff_chunks_describe(const struct ff_chunks *chunks, int64_t origin,
                        struct ff_json_writer *json);

/* Applies the command line's filters to some of the chunks as it would to all of them. */
bool ff_chunks_filter(struct ff_profile *profile, struct ff_timeline span,
                      const struct ff_settings *settings, struct ff_error *err);

#endif
