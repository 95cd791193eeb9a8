/* A JFR chunk's events as samples: which count in which column, and by how much. */
#ifndef FF_READ_JFR_EVENTS_H
#define FF_READ_JFR_EVENTS_H

#include "filters/read/jfr/rows.h"
#include "filters/read/jfr/stacks.h"
#include "filters/read/jfr/unread.h"
#include "filters/read/options.h"

enum { FF_JFR_COLUMNS = 11 };
/* An event gives at most two samples. */
enum { FF_JFR_SLICE_EVENTS = 4096, FF_JFR_SLICE_SAMPLES = 2 * FF_JFR_SLICE_EVENTS };

/* Settings that carry over from one JFR chunk to the next. */
struct ff_jfr_settings {
    int64_t periods[FF_JFR_COLUMNS]; /* of the sampled columns, in nanoseconds; 0 if unknown */
    bool has[FF_JFR_COLUMNS];
    int64_t end;                                  /* of the latest JFR chunk */
    struct ff_buf command, host;                  /* the latest given; the reader frees them */
    bool untimed, relative, clockless, one_event; /* in our own files */
    struct ff_jfr_unread unread;
};

struct ff_jfr_events {
    const struct ff_read_options *options;
    struct ff_profile *profile;
    struct ff_jfr_settings settings;
    /* Columns of `profile`, or FF_NONE. The default is `own_primary`, or else the first id. */
    ff_column_id ids[FF_JFR_COLUMNS], own_primary;
    uint64_t own_primary_offset; /* of the latest JFR chunk that named it */
    bool period_unknown;

    struct ff_jfr_chunk *jfr_chunk;
    struct ff_jfr_stacks stacks;
    FF_ARRAY(struct ff_jfr_value) slices; /* the event before each */
    struct ff_jfr_plan *plans;            /* by the type's place */
    uint8_t states[16];                   /* by key */
    bool all_wall;
};

struct ff_jfr_slice {
    struct ff_jfr_chunk jfr_chunk; /* a copy, to note its own fault */
    struct ff_jfr_value after;
    FF_ARRAY(struct ff_jfr_sample) samples; /* with room for FF_JFR_SLICE_SAMPLES */
};

void ff_jfr_events_init(struct ff_jfr_events *events, struct ff_profile *profile,
                        const struct ff_read_options *options);
/* Updates `settings` from the JFR chunk, and makes ready for ff_jfr_add_events(), which must
 * follow. */
void ff_jfr_survey(struct ff_jfr_events *events, struct ff_jfr_chunk *jfr_chunk,
                   struct ff_jfr_settings *settings);
void ff_jfr_add_events(struct ff_jfr_events *events, unsigned threads);

/* The steps of ff_jfr_add_events(). Only the first may run on several threads at once. */
void ff_jfr_decode_slice(const struct ff_jfr_events *events, struct ff_jfr_slice *slice);
/* Adds the column if it is new. FF_NONE if the sample counts nowhere. */
ff_column_id ff_jfr_column_of(struct ff_jfr_events *events, const struct ff_jfr_sample *sample,
                              ff_frame_id leaf);
void ff_jfr_end_chunk(struct ff_jfr_events *events);

#endif
