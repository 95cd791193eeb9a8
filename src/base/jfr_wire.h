/* The encodings of Java Flight Recorder files. */
#ifndef FF_BASE_JFR_WIRE_H
#define FF_BASE_JFR_WIRE_H

#include "base/buf.h"
#include "base/cursor.h"

#define FF_JFR_MAGIC "FLR\0"

enum { FF_JFR_HEADER_SIZE = 68, FF_JFR_LONGEST_VARINT = 9 };
/* The type ids of the two events that describe the others. */
enum { FF_JFR_METADATA_EVENT, FF_JFR_CHECKPOINT_EVENT };
/* The byte that starts a string. */
enum {
    FF_JFR_NULL_STRING,
    FF_JFR_EMPTY_STRING,
    FF_JFR_POOLED_STRING,
    FF_JFR_UTF8,
    FF_JFR_UTF16,
    FF_JFR_LATIN1
};

/* Seven bits a byte, lowest first, except that a ninth byte gives all eight. */
static inline uint64_t ff_jfr_varint(struct ff_cursor *cursor)
{
    uint64_t number = 0;
    unsigned shift = 0;
    for (const char *at = cursor->at; at < cursor->end; shift += 7) {
        uint64_t byte = (uint8_t)*at++;
        if (byte < 0x80 || shift == 56) {
            cursor->at = at;
            return number | byte << shift;
        }
        number |= (byte & 0x7f) << shift;
    }
    ff_cursor_fail(cursor);
    return 0;
}

static inline unsigned ff_jfr_varint_size(uint64_t number)
{
    unsigned size = 1;
    for (; number >= 0x80 && size < FF_JFR_LONGEST_VARINT; number >>= 7)
        size++;
    return size;
}

static inline void ff_jfr_put(struct ff_buf *buf, uint64_t number)
{
    if (!ff_buf_reserve(buf, FF_JFR_LONGEST_VARINT))
        return;
    char *at = buf->data + buf->len;
    for (int i = 1; number >= 0x80 && i < FF_JFR_LONGEST_VARINT; i++, number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    buf->len = (size_t)(at - buf->data);
}

static inline void ff_jfr_put_string(struct ff_buf *buf, struct ff_span text)
{
    ff_buf_byte(buf, FF_JFR_UTF8);
    ff_jfr_put(buf, text.len);
    ff_buf_span(buf, text);
}

/* Adds `body` after a size that counts itself, and empties it for the next use. */
static inline void ff_jfr_put_event(struct ff_buf *buf, struct ff_buf *body)
{
    uint64_t size = body->len + 1;
    while (size != body->len + ff_jfr_varint_size(size))
        size++;
    ff_jfr_put(buf, size);
    ff_buf_span(buf, ff_buf_view(body));
    body->len = 0;
}

#endif
