/* For formats whose readers count events and ignore weights: turns a profile's samples, summed or
 * not, into events that each have a time and a whole weight. */
#ifndef FF_WRITE_TICKS_H
#define FF_WRITE_TICKS_H

#include "filters/write/entries.h"

/* The caller sets the first three of each column; all are zero at first. */
struct ff_tick_column {
    bool wanted;
    bool by_number; /* readers judge it by its number of events, so a sum must become many */
    bool fractions; /* weights may be given in billionths */

    bool counted;    /* each event is one true sample */
    bool billionths; /* weights are in billionths */
    bool uniform;    /* every event weighs `period` */
    uint64_t period;
    uint64_t quantum; /* the weight that earns an event where counts do not decide; 0 for none */
    uint64_t events;
    ff_value carry;
};

struct ff_tick {
    const struct ff_row *row;
    int64_t time;
    uint64_t weight;
};

struct ff_ticks {
    const struct ff_write *write;
    struct ff_tick_column *columns;
    struct ff_entries entries;
    int64_t start, end; /* of the recording, made up if it has none */
    int64_t step;       /* between made-up times */
    uint64_t made;
    uint64_t *row_events;   /* by row */
    struct ff_tick current; /* with the weight that is left for `left` more events */
    uint64_t left;
};

/* False if memory ran out. Fill in `columns` next. */
bool ff_ticks_open(struct ff_ticks *ticks, const struct ff_write *write);
/* Sets the write's error if it fails, as it does where the events would be too many. */
bool ff_ticks_start(struct ff_ticks *ticks);
/* In order of time. */
bool ff_ticks_next(struct ff_ticks *ticks, struct ff_tick *tick);
void ff_ticks_close(struct ff_ticks *ticks);

#endif
