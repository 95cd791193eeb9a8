#include "filters/read/firefox/tables.h"

enum { MAX_SCHEMA = 32 };

void ff_firefox_find(struct ff_json *json, const char *place,
                     const struct ff_firefox_member *members)
{
    for (bool more = ff_json_seek(json, place) && ff_json_enter(json, '{'); more;
         more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        const char *value = ff_json_skip(json);
        for (const struct ff_firefox_member *member = members; member->key; member++)
            if (ff_span_is(key, member->key))
                *member->place = value;
    }
}

struct ff_span ff_firefox_text(struct ff_json *json, const char *place)
{
    return ff_json_seek(json, place) && ff_json_peek(json) == '"' ? ff_json_string(json)
                                                                  : FF_SPAN("");
}

static bool at_number(struct ff_json *json)
{
    char first = ff_json_peek(json);
    return ff_is_digit(first) || first == '-';
}

int64_t ff_firefox_number(struct ff_json *json, const char *place, int64_t scale, int64_t otherwise)
{
    return ff_json_seek(json, place) && at_number(json) ? ff_json_scaled(json, scale) : otherwise;
}

static void add_cell(struct ff_json *json, struct ff_firefox_column *column, int64_t cell,
                     ff_value value)
{
    if (column->exact ? !FF_PUSH(column->values, value) : !FF_PUSH(column->cells, cell))
        ff_json_fault(json, "out of memory");
}

static void read_cell(struct ff_json *json, struct ff_firefox_column *column)
{
    if (!at_number(json))
        add_cell(json, column, ff_span_is(ff_json_raw_value(json), "true") ? 1 : FF_FIREFOX_NULL,
                 0);
    else if (column->exact)
        add_cell(json, column, 0, ff_json_number(json));
    else
        add_cell(json, column, ff_json_scaled(json, FF_MAX(column->scale, 1)), 0);
}

static struct ff_firefox_column *column_named(struct ff_firefox_column *columns, size_t count,
                                              struct ff_span key)
{
    for (size_t i = 0; i < count; i++)
        if (ff_span_is(key, columns[i].key))
            return &columns[i];
    return NULL;
}

/* A row leaves out the nulls at its end. */
static void read_rows(struct ff_json *json, struct ff_firefox_column *const *order)
{
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        size_t at = 0;
        for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'), at++) {
            if (at < MAX_SCHEMA && order[at])
                read_cell(json, order[at]);
            else
                ff_json_skip(json);
        }
        for (; at < MAX_SCHEMA; at++)
            if (order[at])
                add_cell(json, order[at], FF_FIREFOX_NULL, 0);
    }
}

void ff_firefox_read_table(struct ff_json *json, const char *place,
                           struct ff_firefox_column *columns, size_t count)
{
    const char *schema = NULL, *rows = NULL;
    for (bool more = ff_json_seek(json, place) && ff_json_enter(json, '{'); more;
         more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        struct ff_firefox_column *column = column_named(columns, count, key);
        if (ff_span_is(key, "schema"))
            schema = ff_json_skip(json);
        else if (ff_span_is(key, "data"))
            rows = ff_json_skip(json);
        else if (!column)
            ff_json_skip(json);
        else
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
                read_cell(json, column);
    }
    struct ff_firefox_column *order[MAX_SCHEMA] = {0};
    for (bool more = ff_json_seek(json, schema) && ff_json_enter(json, '{'); more;
         more = ff_json_more(json, '}')) {
        struct ff_firefox_column *column = column_named(columns, count, ff_json_key(json));
        uint64_t at = (uint64_t)ff_json_integer(json);
        if (at < MAX_SCHEMA)
            order[at] = column;
    }
    if (schema && ff_json_seek(json, rows))
        read_rows(json, order);
}

void ff_firefox_free_columns(struct ff_firefox_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(columns[i].cells.items);
        free(columns[i].values.items);
    }
}
