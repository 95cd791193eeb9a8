/* The row that a JFR sample goes to, found from the keys of its constants. One thread adds to this
 * table while others look in it. */
#ifndef FF_READ_JFR_ROWS_H
#define FF_READ_JFR_ROWS_H

#include "profile/profile.h"

/* `count` samples that each weigh `weight`, spread over `span`. A count of 0 is not known. */
struct ff_jfr_sample {
    ff_value weight;
    uint64_t stack, leaf_class, thread; /* keys of constants */
    int64_t time, span;
    uint32_t count;
    uint32_t target; /* what it counts as, which events.c turns into a column */
    ff_row_id row;   /* FF_NONE until it is known */
    bool by_period;  /* it weighs 1 instead if its column counts samples */
};

/* The `row` of a sample that counts nowhere. */
#define FF_JFR_NO_ROW (FF_NONE - 1)

/* Zeroed but for `by_thread`, it is empty. */
struct ff_jfr_rows {
    bool by_thread;
    struct ff_jfr_row_table *_Atomic table;
};

/* Sets the `row` of those samples that are known. Each lookup misses the cache, and taking many at
 * once lets the misses overlap. */
void ff_jfr_find_rows(const struct ff_jfr_rows *rows, struct ff_jfr_sample *samples, size_t count);
/* False if memory ran out. */
bool ff_jfr_remember_row(struct ff_jfr_rows *rows, const struct ff_jfr_sample *sample);
void ff_jfr_rows_free(struct ff_jfr_rows *rows);

#endif
