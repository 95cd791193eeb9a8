/* The parts of the JFR writer. */
#ifndef FF_WRITE_JFR_WRITER_H
#define FF_WRITE_JFR_WRITER_H

#include "codec/jfr_wire.h"
#include "filters/write/ticks.h"

/* The ids of the types that we declare. */
enum ff_jfr_id {
    FF_JFR_ID_BOOLEAN = 4,
    FF_JFR_ID_INT,
    FF_JFR_ID_LONG,
    FF_JFR_ID_STRING,
    FF_JFR_ID_CLASS_LOADER,
    FF_JFR_ID_STACK_FRAME,

    /* Types that have a constant pool. */
    FF_JFR_ID_SYMBOL,
    FF_JFR_ID_PACKAGE,
    FF_JFR_ID_CLASS,
    FF_JFR_ID_METHOD,
    FF_JFR_ID_FRAME_TYPE,
    FF_JFR_ID_STACK_TRACE,
    FF_JFR_ID_THREAD_STATE,
    FF_JFR_ID_SAMPLE_LABEL,
    FF_JFR_ID_THREAD,

    /* Annotations. */
    FF_JFR_ID_CONTENT_TYPE,
    FF_JFR_ID_LABEL,
    FF_JFR_ID_CATEGORY,
    FF_JFR_ID_TIMESTAMP,
    FF_JFR_ID_TIMESPAN,
    FF_JFR_ID_DATA_AMOUNT,

    /* Events. A column that no event of the JDK's suits gets FF_JFR_ID_OTHER + its own id. */
    FF_JFR_ID_COLUMN,
    FF_JFR_ID_EXECUTION,
    FF_JFR_ID_ALLOCATION,
    FF_JFR_ID_MONITOR,
    FF_JFR_ID_PARK,
    FF_JFR_ID_OTHER,
};

struct ff_jfr_pool {
    struct ff_map keys;
    FF_ARRAY(uint32_t) written_in; /* by key - 1: the last JFR chunk that has it */
    struct ff_buf bytes;           /* of this JFR chunk's constants */
    uint64_t count;
};

struct ff_jfr_out {
    const struct ff_profile *profile;
    struct ff_ticks ticks;
    uint32_t *event_ids; /* by column; 0 for one that is left out */
    bool failed;         /* memory ran out */

    uint32_t jfr_chunk; /* from 1 */
    struct ff_jfr_pool pools[FF_JFR_ID_THREAD + 1];
    struct ff_strtab symbols;
    struct ff_buf body;
};

/* Adds the metadata event. */
void ff_jfr_put_metadata(struct ff_jfr_out *w, struct ff_buf *out);

/* Each returns the key of a constant, which the JFR chunk then holds. */
uint32_t ff_jfr_stack_key(struct ff_jfr_out *w, ff_node_id node);
uint32_t ff_jfr_thread_key(struct ff_jfr_out *w, ff_labels_id labels);
uint32_t ff_jfr_state_key(struct ff_jfr_out *w);
/* If the leaf of `node` names a class, returns its key and moves to the caller. Otherwise 0. */
uint32_t ff_jfr_take_class(struct ff_jfr_out *w, ff_node_id *node);

size_t ff_jfr_pools_size(const struct ff_jfr_out *w);
/* Adds the checkpoint event, and empties the pools for the next JFR chunk. */
void ff_jfr_put_pools(struct ff_jfr_out *w, struct ff_buf *out);
void ff_jfr_free_pools(struct ff_jfr_out *w);

#endif
