/* Reading binary data. A read past the end gives zeros and is remembered, so callers check once. */
#ifndef FF_BASE_CURSOR_H
#define FF_BASE_CURSOR_H

#include "base/span.h"

struct ff_cursor {
    const char *at, *end;
    bool failed;
};

static inline struct ff_cursor ff_cursor_over(struct ff_span bytes)
{
    return (struct ff_cursor){bytes.ptr, bytes.ptr + bytes.len, false};
}

static inline size_t ff_cursor_left(const struct ff_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void ff_cursor_fail(struct ff_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline uint8_t ff_cursor_byte(struct ff_cursor *cursor)
{
    if (cursor->at < cursor->end)
        return (uint8_t)*cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline struct ff_span ff_cursor_bytes(struct ff_cursor *cursor, uint64_t count)
{
    if (count > ff_cursor_left(cursor)) {
        ff_cursor_fail(cursor);
        return FF_SPAN("");
    }
    cursor->at += count;
    return (struct ff_span){cursor->at - count, count};
}

static inline uint64_t ff_cursor_big_endian(struct ff_cursor *cursor, unsigned size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | ff_cursor_byte(cursor);
    return number;
}

#endif
