/* The Firefox Profiler's tables. The processed form has an array for each column. The Gecko form
 * has a "schema" that numbers the columns, and rows under "data". Members come in any order, so
 * they are found first and read later. */
#ifndef FF_READ_FIREFOX_TABLES_H
#define FF_READ_FIREFOX_TABLES_H

#include "base/array.h"
#include "codec/json_reader.h"

/* A cell that is null or absent. */
#define FF_FIREFOX_NULL INT64_MIN

struct ff_firefox_member {
    const char *key;
    const char **place; /* left as it is if the object lacks the key */
};

/* Finds members of the object at `place`, which may be NULL. The list ends with a NULL key. */
void ff_firefox_find(struct ff_json *json, const char *place,
                     const struct ff_firefox_member *members);
/* The value at `place`: empty, or `otherwise`, if there is none of that type. */
struct ff_span ff_firefox_text(struct ff_json *json, const char *place);
int64_t ff_firefox_number(struct ff_json *json, const char *place, int64_t scale,
                          int64_t otherwise);

struct ff_firefox_column {
    const char *key;
    int64_t scale; /* what numbers are multiplied by; 0 for 1 */
    bool exact;    /* fills `values` instead, with 0 for null */
    FF_ARRAY(int64_t) cells;
    FF_ARRAY(ff_value) values;
};

/* Reads those of the columns that the table at `place`, which may be NULL, has. */
void ff_firefox_read_table(struct ff_json *json, const char *place,
                           struct ff_firefox_column *columns, size_t count);
void ff_firefox_free_columns(struct ff_firefox_column *columns, size_t count);

/* Any row may be asked for, even a negative one or FF_FIREFOX_NULL. */
static inline int64_t ff_firefox_cell(const struct ff_firefox_column *column, int64_t row)
{
    return (uint64_t)row < column->cells.count ? column->cells.items[row] : FF_FIREFOX_NULL;
}

#endif
