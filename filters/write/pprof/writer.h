/* The parts of the pprof writer. */
#ifndef FF_WRITE_PPROF_WRITER_H
#define FF_WRITE_PPROF_WRITER_H

#include "base/parallel.h"
#include "codec/pprof_format.h"
#include "filters/write/entries.h"
#include "filters/write/pprof/stacks.h"

/* Where a column goes among a sample's values; FF_NONE for a part that it lacks. */
struct ff_pprof_slots {
    uint32_t value, count, fraction;
    bool count_is_shared; /* that value is a column's weight, which equals this count */
    ff_value carry;
};

struct ff_pprof_out {
    const struct ff_profile *profile;
    struct ff_sink *sink;
    struct ff_buf *out; /* the sink's */
    struct ff_buf message, inner;
    struct ff_strtab strings; /* each is written when it is first used */
    bool failed;              /* memory ran out */
    bool has_escapes;         /* some string is not UTF-8 */
    bool plain_types;         /* see ff_export_options */

    struct ff_pprof_slots *slots; /* by column */
    size_t value_count;
    uint32_t default_type;
};

/* The labels of the samples. */
struct ff_pprof_labels {
    struct ff_buf encoded;
    struct ff_pprof_label_set {
        size_t start, size; /* in `encoded` */
    } * sets;
    uint32_t time_key, time_unit, base_key, base_text, run_key; /* strings */
};

/* Call it between top-level fields only, since it may write one. */
uint32_t ff_pprof_put_string(struct ff_pprof_out *w, struct ff_span text);
/* Sample types, times and our comments. Fills `slots`. */
void ff_pprof_put_header(struct ff_pprof_out *w, bool timed);
/* Writes the strings of the labels, and fills `labels`, whose parts the caller frees. */
void ff_pprof_put_labels(struct ff_pprof_out *w, struct ff_pprof_labels *labels, bool timed);
/* Mappings, functions and locations, with their strings. */
void ff_pprof_put_tables(struct ff_pprof_out *w, const struct ff_pprof_locations *locations);

/* Rounding carries over from sample to sample, so one thread prepares a batch of them. It leaves
 * gaps for their stacks, which all threads then fill. */
struct ff_pprof_batch {
    _Alignas(FF_CACHE_LINE) struct ff_buf bytes;
    FF_ARRAY(struct ff_pprof_gap {
        size_t at;
        struct ff_pprof_stack stack;
    })
    gaps;
};

struct ff_pprof_samples {
    /* For its buffers and `slots` alone, since another thread is writing. */
    struct ff_pprof_out scratch;
    struct ff_entries entries;
    struct ff_pprof_labels labels;
    struct ff_pprof_stacks stacks;
    uint64_t *values;
    bool started, more;
    struct ff_entry next; /* if there is `more` */
};

/* Fills the batch to about `size` bytes. It is left empty once there are no more samples. */
void ff_pprof_prepare_batch(struct ff_pprof_samples *samples, struct ff_pprof_batch *batch,
                            size_t size);
/* Writes and empties it. */
void ff_pprof_write_batch(struct ff_sink *sink, const struct ff_pprof_stacks *stacks,
                          struct ff_pprof_batch *batch);

#endif
