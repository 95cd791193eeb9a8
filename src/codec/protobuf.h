/* The wire format of Protocol Buffers. */
#ifndef FF_CODEC_PROTOBUF_H
#define FF_CODEC_PROTOBUF_H

#include "base/buf.h"
#include "base/cursor.h"

enum { FF_PB_VARINT = 0, FF_PB_FIXED64 = 1, FF_PB_BYTES = 2, FF_PB_FIXED32 = 5 };
enum { FF_PB_LONGEST_VARINT = 10 };

struct ff_pb_field {
    uint64_t number;
    unsigned type;
    uint64_t value;       /* of a varint; otherwise 0 */
    struct ff_span bytes; /* the encoded value, so one varint reads like a packed list of one */
};

static inline uint64_t ff_pb_varint(struct ff_cursor *cursor)
{
    if (cursor->at < cursor->end && (uint8_t)*cursor->at < 0x80)
        return (uint8_t)*cursor->at++;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = ff_cursor_byte(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    ff_cursor_fail(cursor);
    return 0;
}

/* False at the end of the message, and if it is malformed, which fails the cursor. Inlined, it
 * keeps the cursor and the field in registers. */
__attribute__((always_inline)) static inline bool ff_pb_next(struct ff_cursor *cursor,
                                                             struct ff_pb_field *field)
{
    if (cursor->at == cursor->end)
        return false;
    uint64_t tag = ff_pb_varint(cursor);
    *field = (struct ff_pb_field){.number = tag >> 3, .type = tag & 7, .bytes = {cursor->at, 0}};
    if (field->type == FF_PB_VARINT) {
        field->value = ff_pb_varint(cursor);
        field->bytes = ff_span_between(field->bytes.ptr, cursor->at);
    } else if (field->type == FF_PB_BYTES) {
        field->bytes = ff_cursor_bytes(cursor, ff_pb_varint(cursor));
    } else if (field->type == FF_PB_FIXED64 || field->type == FF_PB_FIXED32) {
        field->bytes = ff_cursor_bytes(cursor, field->type == FF_PB_FIXED64 ? 8 : 4);
    } else {
        ff_cursor_fail(cursor);
    }
    if (!field->number)
        ff_cursor_fail(cursor);
    return !cursor->failed;
}

/* Sets values[n] to the varint in field n, or 0, for each n below `count`. False if malformed. */
static inline bool ff_pb_numbers(struct ff_span message, uint64_t *values, size_t count)
{
    struct ff_cursor cursor = ff_cursor_over(message);
    memset(values, 0, count * sizeof *values);
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    return !cursor.failed;
}

static inline size_t ff_pb_varint_size(uint64_t number)
{
    return (size_t)(63 - __builtin_clzll(number | 1)) / 7 + 1;
}

/* Returns the end of what it wrote. */
static inline char *ff_pb_write_varint(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static inline void ff_pb_put_varint(struct ff_buf *buf, uint64_t number)
{
    if (ff_buf_reserve(buf, FF_PB_LONGEST_VARINT))
        buf->len = (size_t)(ff_pb_write_varint(buf->data + buf->len, number) - buf->data);
}

static inline void ff_pb_put_tagged(struct ff_buf *buf, unsigned field, uint64_t number)
{
    ff_pb_put_varint(buf, field << 3 | FF_PB_VARINT);
    ff_pb_put_varint(buf, number);
}

/* Leaves out 0, which is the default. */
static inline void ff_pb_put_number(struct ff_buf *buf, unsigned field, uint64_t number)
{
    if (number)
        ff_pb_put_tagged(buf, field, number);
}

/* The caller adds the `size` bytes. */
static inline void ff_pb_begin_bytes(struct ff_buf *buf, unsigned field, size_t size)
{
    ff_pb_put_varint(buf, field << 3 | FF_PB_BYTES);
    ff_pb_put_varint(buf, size);
}

static inline void ff_pb_put_bytes(struct ff_buf *buf, unsigned field, struct ff_span bytes)
{
    ff_pb_begin_bytes(buf, field, bytes.len);
    ff_buf_span(buf, bytes);
}

/* Adds `inner` as a field, and empties it for the next use. */
static inline void ff_pb_put_message(struct ff_buf *buf, unsigned field, struct ff_buf *inner)
{
    ff_pb_put_bytes(buf, field, ff_buf_view(inner));
    inner->len = 0;
}

#endif
