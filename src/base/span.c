#include "base/span.h"

struct ff_span ff_span_basename(struct ff_span path)
{
    size_t slash = ff_span_last_index(path, '/');
    return slash == FF_NOT_FOUND ? path : ff_span_from(path, slash + 1);
}

bool ff_span_to_i64(struct ff_span text, int64_t *out)
{
    bool negative = ff_span_eat(&text, "-");
    uint64_t size;
    if (!ff_span_to_u64(text, &size) || size > INT64_MAX)
        return false;
    *out = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

bool ff_span_hex_to_u64(struct ff_span text, uint64_t *out)
{
    ff_span_eat(&text, "0x");
    uint64_t number = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!ff_is_hex(c) || number >> 60)
            return false;
        number = number << 4 | (uint64_t)(ff_is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    *out = number;
    return text.len > 0;
}
