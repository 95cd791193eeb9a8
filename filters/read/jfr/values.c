/* Decoding JFR values by their types. */
#include "base/clock.h"
#include "base/unicode.h"
#include "filters/read/jfr/parser.h"

/* Metadata can describe a type that contains itself. */
enum { MAX_STRUCT_DEPTH = 16 };

/* Each UTF-16 unit is a varint. Most strings are all ASCII, and need no converter. */
static void take_utf16(struct ff_cursor *cursor, uint64_t count, struct ff_buf *text)
{
    struct ff_buf units = {0};
    for (; count && !cursor->failed; count--) {
        uint16_t unit = (uint16_t)ff_jfr_varint(cursor);
        if (!text)
            continue;
        if (unit < 0x80 && !units.len) {
            ff_buf_byte(text, (char)unit);
        } else {
            ff_buf_byte(&units, (char)(unit >> 8));
            ff_buf_byte(&units, (char)unit);
        }
    }
    struct ff_span rest = ff_buf_view(&units);
    if (units.failed || (rest.len && !ff_buf_take_utf16(text, &rest, "UTF-16BE", false)))
        ff_cursor_fail(cursor);
    ff_buf_free(&units);
}

void ff_jfr_take_string(struct ff_cursor *cursor, struct ff_buf *text)
{
    uint8_t encoding = ff_cursor_byte(cursor);
    uint64_t count = encoding > FF_JFR_EMPTY_STRING ? ff_jfr_varint(cursor) : 0;
    if (encoding == FF_JFR_UTF16) {
        take_utf16(cursor, count, text);
    } else if (encoding == FF_JFR_UTF8 || encoding == FF_JFR_LATIN1) {
        struct ff_span bytes = ff_cursor_bytes(cursor, count);
        if (text && encoding == FF_JFR_UTF8)
            ff_buf_span(text, bytes);
        for (size_t i = 0; text && encoding == FF_JFR_LATIN1 && i < bytes.len; i++)
            ff_buf_utf8(text, (unsigned char)bytes.ptr[i]);
    } else if (encoding > FF_JFR_LATIN1) {
        ff_cursor_fail(cursor);
    }
}

static void skip_value(const struct ff_jfr_type *type, struct ff_cursor *cursor, unsigned depth);

/* Counts the last bytes of varints, a word at a time. A last byte has its high bit clear, unless it
 * is a varint's ninth. */
static void skip_varints(struct ff_cursor *cursor, uint64_t count)
{
    struct ff_cursor own = *cursor;
    while (count && !own.failed) {
        uint64_t word = UINT64_MAX;
        if (count >= sizeof word && ff_cursor_left(&own) >= sizeof word)
            memcpy(&word, own.at, sizeof word);
        uint64_t ends = ~le64toh(word) & 0x8080808080808080U;
        if (ends) {
            own.at += sizeof word - __builtin_clzll(ends) / 8;
            count -= (ends >> 7) * 0x0101010101010101U >> 56;
        } else {
            ff_jfr_varint(&own);
            count--;
        }
    }
    *cursor = own;
}

static void skip_field(const struct ff_jfr_field *field, struct ff_cursor *cursor, unsigned depth)
{
    /* The frames of stack traces, which are most of the constants. */
    if (field->array && !field->pooled && field->type->only_varints) {
        uint64_t count = ff_jfr_varint(cursor);
        skip_varints(cursor, FF_MIN(count, UINT32_MAX) * field->type->field_count);
        return;
    }
    for (uint64_t count = field->array ? ff_jfr_varint(cursor) : 1; count && !cursor->failed;
         count--)
        if (field->pooled)
            ff_jfr_varint(cursor);
        else
            skip_value(field->type, cursor, depth + 1);
}

static void skip_value(const struct ff_jfr_type *type, struct ff_cursor *cursor, unsigned depth)
{
    switch (type->encoding) {
    case FF_JFR_STRUCT:
        /* Every value must use at least one byte, or a tiny file could keep the parser busy without
         * end. */
        if (depth > MAX_STRUCT_DEPTH || (depth && !type->field_count))
            ff_cursor_fail(cursor);
        for (size_t i = 0; i < type->field_count && !cursor->failed; i++)
            if (type->fields[i].varint)
                ff_jfr_varint(cursor);
            else
                skip_field(&type->fields[i], cursor, depth);
        break;
    case FF_JFR_STRING:
        ff_jfr_take_string(cursor, NULL);
        break;
    case FF_JFR_INT:
    case FF_JFR_LONG:
        ff_jfr_varint(cursor);
        break;
    default:
        ff_cursor_bytes(cursor, type->encoding == FF_JFR_BYTE    ? 1
                                : type->encoding == FF_JFR_FLOAT ? 4
                                                                 : 8);
    }
}

void ff_jfr_skip(const struct ff_jfr_type *type, struct ff_cursor *cursor)
{
    skip_value(type, cursor, 0);
}

static void check(struct ff_jfr_chunk *jfr_chunk, const struct ff_cursor *cursor)
{
    if (cursor->failed)
        ff_jfr_fault(jfr_chunk, "a value does not match its type");
}

struct ff_jfr_value ff_jfr_constant(const struct ff_jfr_chunk *jfr_chunk,
                                    const struct ff_jfr_type *type, uint64_t key)
{
    uint32_t offset = type ? ff_map_get(&jfr_chunk->constants, type->id, key) : FF_NONE;
    if (offset == FF_NONE)
        return (struct ff_jfr_value){0};
    return (struct ff_jfr_value){type, jfr_chunk->bytes.ptr + offset,
                                 jfr_chunk->bytes.ptr + jfr_chunk->bytes.len, false};
}

static struct ff_jfr_value field_at(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value value,
                                    size_t place)
{
    struct ff_cursor cursor = ff_jfr_cursor(value);
    for (size_t i = 0; i < place; i++)
        skip_field(&value.type->fields[i], &cursor, 0);
    check(jfr_chunk, &cursor);
    const struct ff_jfr_field *field = &value.type->fields[place];
    if (cursor.failed || (field->pooled && field->array))
        return (struct ff_jfr_value){0};
    if (field->pooled)
        return ff_jfr_constant(jfr_chunk, field->type, ff_jfr_varint(&cursor));
    return (struct ff_jfr_value){field->type, cursor.at, cursor.end, field->array};
}

struct ff_jfr_value ff_jfr_get(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value value,
                               const char *name)
{
    for (size_t i = 0; value.type && !value.array && i < value.type->field_count; i++)
        if (ff_span_is(value.type->fields[i].name, name))
            return field_at(jfr_chunk, value, i);
    return (struct ff_jfr_value){0};
}

int64_t ff_jfr_integer(struct ff_jfr_value value)
{
    struct ff_cursor cursor = ff_jfr_cursor(value);
    switch (value.type && !value.array ? value.type->encoding : FF_JFR_STRUCT) {
    case FF_JFR_BYTE:
        return ff_cursor_byte(&cursor);
    case FF_JFR_INT:
        return (int32_t)ff_jfr_varint(&cursor);
    case FF_JFR_LONG:
        return (int64_t)ff_jfr_varint(&cursor);
    default:
        return 0;
    }
}

double ff_jfr_real(struct ff_jfr_value value)
{
    struct ff_cursor cursor = ff_jfr_cursor(value);
    union {
        uint32_t bits32;
        uint64_t bits64;
        float narrow;
        double wide;
    } number;
    switch (value.type && !value.array ? value.type->encoding : FF_JFR_STRUCT) {
    case FF_JFR_FLOAT:
        number.bits32 = (uint32_t)ff_cursor_big_endian(&cursor, 4);
        return number.narrow;
    case FF_JFR_DOUBLE:
        number.bits64 = ff_cursor_big_endian(&cursor, 8);
        return number.wide;
    default:
        return (double)ff_jfr_integer(value);
    }
}

void ff_jfr_text(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value value, struct ff_buf *text)
{
    if (value.type && !value.array && value.type->field_count == 1)
        value = field_at(jfr_chunk, value, 0);
    if (!value.type || value.array || value.type->encoding != FF_JFR_STRING)
        return;
    struct ff_cursor cursor = ff_jfr_cursor(value);
    if (ff_cursor_byte(&cursor) == FF_JFR_POOLED_STRING)
        value = ff_jfr_constant(jfr_chunk, value.type, ff_jfr_varint(&cursor));
    if (!value.type)
        return;
    cursor = ff_jfr_cursor(value);
    ff_jfr_take_string(&cursor, text);
    check(jfr_chunk, &cursor);
}

unsigned ff_jfr_place(const struct ff_jfr_type *type, const char *name)
{
    for (unsigned i = 0; type && i < type->field_count && i < FF_JFR_NO_FIELD; i++)
        if (ff_span_is(type->fields[i].name, name))
            return i;
    return FF_JFR_NO_FIELD;
}

void ff_jfr_any_numbers(struct ff_jfr_chunk *jfr_chunk, const struct ff_jfr_type *type,
                        struct ff_cursor *cursor, uint64_t numbers[FF_JFR_NUMBERS])
{
    for (size_t i = 0; i < type->field_count && !cursor->failed; i++) {
        const struct ff_jfr_field *field = &type->fields[i];
        numbers[FF_MIN(i, FF_JFR_NO_FIELD)] = field->varint ? ff_jfr_varint(cursor) : 0;
        if (!field->varint)
            skip_field(field, cursor, 0);
    }
    numbers[FF_JFR_NO_FIELD] = 0;
    if (cursor->failed)
        memset(numbers, 0, FF_JFR_NUMBERS * sizeof *numbers);
    check(jfr_chunk, cursor);
}

static __int128 in_nanoseconds(const struct ff_jfr_chunk *jfr_chunk, int64_t ticks)
{
    return jfr_chunk->ticks_per_second == FF_SECOND
               ? ticks
               : (__int128)ticks * FF_SECOND / jfr_chunk->ticks_per_second;
}

static int64_t clamp(__int128 time)
{
    return (int64_t)FF_MAX(FF_MIN(time, INT64_MAX), 0);
}

int64_t ff_jfr_time(const struct ff_jfr_chunk *jfr_chunk, uint64_t ticks)
{
    return clamp(jfr_chunk->start +
                 in_nanoseconds(jfr_chunk, (int64_t)(ticks - jfr_chunk->start_ticks)));
}

int64_t ff_jfr_span(const struct ff_jfr_chunk *jfr_chunk, uint64_t span, int64_t unit)
{
    return clamp(unit ? (__int128)(int64_t)span * unit : in_nanoseconds(jfr_chunk, (int64_t)span));
}
