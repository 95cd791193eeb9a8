/* A growable byte buffer. Running out of memory is remembered, so callers check once. */
#ifndef FF_BASE_BUF_H
#define FF_BASE_BUF_H

#include "base/error.h"
#include "base/span.h"

struct ff_buf {
    char *data;
    size_t len, capacity;
    bool failed;
    /* If set, takes the bytes out of a full buffer, which then need not grow. See sink.h. */
    void (*drain)(struct ff_buf *buf);
};

bool ff_buf_grow(struct ff_buf *buf, size_t more);
void ff_buf_free(struct ff_buf *buf);

/* Makes room for `more` bytes at data + len. */
static inline bool ff_buf_reserve(struct ff_buf *buf, size_t more)
{
    return buf->capacity - buf->len > more || ff_buf_grow(buf, more);
}

static inline void ff_buf_add(struct ff_buf *buf, const void *bytes, size_t len)
{
    if (len && ff_buf_reserve(buf, len)) {
        memcpy(buf->data + buf->len, bytes, len);
        buf->len += len;
    }
}

static inline void ff_buf_span(struct ff_buf *buf, struct ff_span text)
{
    ff_buf_add(buf, text.ptr, text.len);
}

static inline void ff_buf_text(struct ff_buf *buf, const char *text)
{
    ff_buf_add(buf, text, strlen(text));
}

static inline void ff_buf_byte(struct ff_buf *buf, char byte)
{
    if (ff_buf_reserve(buf, 1))
        buf->data[buf->len++] = byte;
}

static inline struct ff_span ff_buf_view(const struct ff_buf *buf)
{
    return (struct ff_span){buf->data ? buf->data : "", buf->len};
}

/* The contents as a C string, valid until the next change. */
const char *ff_buf_string(struct ff_buf *buf);
void ff_buf_u64(struct ff_buf *buf, uint64_t number);
void ff_buf_i64(struct ff_buf *buf, int64_t number);
/* With exactly `decimals` (at most 9) places. Use it for fractions: "%f" follows the locale of a
 * program that embeds the library. */
void ff_buf_fixed(struct ff_buf *buf, double number, unsigned decimals);
void ff_buf_printf(struct ff_buf *buf, const char *format, ...) FF_PRINTF(2);

#endif
