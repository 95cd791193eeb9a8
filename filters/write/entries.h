/* A profile's samples one by one, for the formats that list them. */
#ifndef FF_WRITE_ENTRIES_H
#define FF_WRITE_ENTRIES_H

#include "profile/labels.h"
#include "profile/writer.h"

/* A logged sample, or a whole row where time is not kept. */
struct ff_entry {
    const struct ff_row *row;
    int64_t time;
    ff_value weight;
    uint64_t count;
};

struct ff_entries {
    const struct ff_profile *profile;
    bool timed;
    size_t next;
    struct ff_row_rest {
        ff_value weight;
        size_t entries;
    } * rest;        /* by row: what is still to come */
    uint32_t *order; /* of the log or the rows, if they are not taken as they lie */
};

/* A writer's `wants_with` callback: asks for everything, except times under --no-timestamps. */
unsigned ff_wants_everything(const struct ff_write_options *options);
/* Whether the samples have real times, and the options let them be written. */
bool ff_writes_time(const struct ff_write *write);

/* The thread that a label set names; what it does not say is empty or FF_NO_ID. */
struct ff_thread ff_thread_of(const struct ff_profile *profile, ff_labels_id set);
/* For a format that has threads but no other labels. */
void ff_note_labels_lost(const struct ff_write *write);

/* False if memory ran out. */
bool ff_entries_open(struct ff_entries *entries, const struct ff_write *write);
/* Lets the entries come as they would from a canonical profile, which is cheaper than making one.
 * False if memory ran out. */
bool ff_entries_sort(struct ff_entries *entries);
/* In the order of the log or the rows. The entries of a row add up to its weight exactly. */
bool ff_entries_next(struct ff_entries *entries, struct ff_entry *entry);
void ff_entries_close(struct ff_entries *entries);

/* Rounds `weight` to a whole number and carries the error on to the next, so totals hold. */
static inline int64_t ff_round_carrying(ff_value weight, ff_value *carry)
{
    int64_t whole = FF_MAX(ff_value_round(weight + *carry), 0);
    *carry += weight - ff_value_of((uint64_t)whole);
    return whole;
}

#endif
