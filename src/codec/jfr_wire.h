/* The encodings of Java Flight Recorder files. */
#ifndef FF_CODEC_JFR_WIRE_H
#define FF_CODEC_JFR_WIRE_H

#include <endian.h>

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
    if (cursor->at < cursor->end && (uint8_t)*cursor->at < 0x80)
        return (uint8_t)*cursor->at++;
    /* The length of larger numbers is unpredictable, so up to eight bytes are decoded without a
     * branch. */
    if (cursor->end - cursor->at >= 8) {
        uint64_t word;
        memcpy(&word, cursor->at, sizeof word);
        word = le64toh(word);
        uint64_t ends = ~word & 0x8080808080808080U;
        if (ends) {
            cursor->at += __builtin_ctzll(ends) / 8 + 1;
            word &= ends ^ (ends - 1);
            word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
            word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
            return (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
        }
    }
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
