/* Java Flight Recorder files, as their own metadata describes them. A file is a run of JFR chunks,
 * each with its own types, constants and events. This part knows no event by name:
 *
 *     for (struct ff_jfr_value event = {0}; ff_jfr_next_event(jfr_chunk, &event);)
 *         if (ff_span_is(event.type->name, "jdk.ThreadCPULoad"))
 *             load += ff_jfr_real(ff_jfr_get(jfr_chunk, event, "user"));
 *
 * What is absent or null reads as 0 or as empty text. Damage does too, and sets `fault`. */
#ifndef FF_READ_JFR_PARSER_H
#define FF_READ_JFR_PARSER_H

#include "base/hash.h"
#include "base/io/source.h"
#include "codec/jfr_wire.h"

enum ff_jfr_encoding {
    FF_JFR_STRUCT,
    FF_JFR_BYTE,
    FF_JFR_INT,
    FF_JFR_LONG,
    FF_JFR_FLOAT,
    FF_JFR_DOUBLE,
    FF_JFR_STRING
};

struct ff_jfr_field {
    struct ff_span name;
    uint64_t type_id;
    const struct ff_jfr_type *type;
    bool array;
    bool pooled;  /* it holds the key of a constant */
    bool varint;  /* it is one varint: a key or an integer */
    int64_t unit; /* of a time span, in nanoseconds; 0 for ticks */
};

struct ff_jfr_type {
    uint64_t id;
    struct ff_span name;
    enum ff_jfr_encoding encoding;
    const struct ff_jfr_field *fields;
    size_t field_count;
    bool only_varints; /* in fewer than FF_JFR_NO_FIELD fields, as most events and frames are */
};

struct ff_jfr_chunk {
    struct ff_span bytes;
    uint64_t offset;    /* in the file */
    int64_t start, end; /* nanoseconds from 1970 */
    uint64_t start_ticks, ticks_per_second;
    bool finished;
    bool last; /* of the file */
    FF_ARRAY(struct ff_jfr_type) types;
    const char *fault;

    uint64_t size, last_checkpoint, metadata; /* as its header gives them */
    FF_ARRAY(struct ff_jfr_field) fields;
    struct ff_buf names;
    struct ff_map type_places; /* by id */
    struct ff_map constants;   /* by type id and key: an offset in `bytes` */
};

/* An event, a constant or a field. `type` is NULL if there is none. Valid as long as the JFR chunk.
 */
struct ff_jfr_value {
    const struct ff_jfr_type *type;
    const char *at, *end;
    bool array;
};

/* ff_jfr_read_file() reads the header of each JFR chunk, sets `bytes`, and indexes its types and
 * constants. */
void ff_jfr_read_header(struct ff_jfr_chunk *jfr_chunk, struct ff_span bytes);
void ff_jfr_index_chunk(struct ff_jfr_chunk *jfr_chunk);
void ff_jfr_free_chunk(struct ff_jfr_chunk *jfr_chunk);

/* Moves to the next event in the order of the file, which is not that of time. Start with zeros. */
bool ff_jfr_next_event(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value *event);

/* Moves on over up to `limit` events of the same type, and returns how many. */
size_t ff_jfr_skip_like(const struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value *event,
                        size_t limit);

const struct ff_jfr_type *ff_jfr_type_named(const struct ff_jfr_chunk *jfr_chunk, const char *name);
struct ff_jfr_value ff_jfr_constant(const struct ff_jfr_chunk *jfr_chunk,
                                    const struct ff_jfr_type *type, uint64_t key);
/* A field by name; for a key, the constant that it stands for. */
struct ff_jfr_value ff_jfr_get(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value value,
                               const char *name);
int64_t ff_jfr_integer(struct ff_jfr_value value);
double ff_jfr_real(struct ff_jfr_value value);
/* Appends a string, or the string inside a wrapper such as a symbol, as UTF-8. */
void ff_jfr_text(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value value, struct ff_buf *text);
/* Nanoseconds from 1970 for a `startTime`, and nanoseconds for a time span. Neither is negative. */
int64_t ff_jfr_time(const struct ff_jfr_chunk *jfr_chunk, uint64_t ticks);
int64_t ff_jfr_span(const struct ff_jfr_chunk *jfr_chunk, uint64_t span, int64_t unit);

/* The fast way through many values of one type: find the places of the fields once, then take all
 * the integers and keys of each value in one pass. numbers[FF_JFR_NO_FIELD] is 0. */
enum { FF_JFR_NO_FIELD = 31, FF_JFR_NUMBERS };
unsigned ff_jfr_place(const struct ff_jfr_type *type, const char *name);
void ff_jfr_any_numbers(struct ff_jfr_chunk *jfr_chunk, const struct ff_jfr_type *type,
                        struct ff_cursor *cursor, uint64_t numbers[FF_JFR_NUMBERS]);

static inline void ff_jfr_numbers(struct ff_jfr_chunk *jfr_chunk, const struct ff_jfr_type *type,
                                  struct ff_cursor *cursor, uint64_t numbers[FF_JFR_NUMBERS])
{
    struct ff_cursor own = *cursor;
    for (size_t i = 0, count = type->only_varints ? type->field_count : 0; i < count; i++)
        numbers[i] = ff_jfr_varint(&own);
    numbers[FF_JFR_NO_FIELD] = 0;
    if (type->only_varints && !own.failed)
        *cursor = own;
    else
        ff_jfr_any_numbers(jfr_chunk, type, cursor, numbers);
}

static inline struct ff_cursor ff_jfr_cursor(struct ff_jfr_value value)
{
    return (struct ff_cursor){value.at, value.end, false};
}

/* Shared by the parser's own files. */
static inline void ff_jfr_fault(struct ff_jfr_chunk *jfr_chunk, const char *fault)
{
    jfr_chunk->fault = jfr_chunk->fault ? jfr_chunk->fault : fault;
}

static inline const struct ff_jfr_type *ff_jfr_type_of(const struct ff_jfr_chunk *jfr_chunk,
                                                       uint64_t id)
{
    uint32_t place = ff_map_get(&jfr_chunk->type_places, id, 0);
    return place == FF_NONE ? NULL : &jfr_chunk->types.items[place];
}

void ff_jfr_read_metadata(struct ff_jfr_chunk *jfr_chunk, struct ff_cursor *cursor);
void ff_jfr_skip(const struct ff_jfr_type *type, struct ff_cursor *cursor);
/* Takes a string that is not pooled, and appends it if `text` is not NULL. */
void ff_jfr_take_string(struct ff_cursor *cursor, struct ff_buf *text);

#endif
