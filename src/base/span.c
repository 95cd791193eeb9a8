#include "base/span.h"

struct ff_span ff_span_word(struct ff_span *text)
{
    struct ff_span rest = ff_span_trim_start(*text);
    size_t len = 0;
    while (len < rest.len && !ff_is_space(rest.ptr[len]))
        len++;
    *text = ff_span_from(rest, len);
    return ff_span_head(rest, len);
}

struct ff_span ff_span_last_word(struct ff_span *text)
{
    struct ff_span rest = ff_span_trim_end(*text);
    size_t start = rest.len;
    while (start && !ff_is_space(rest.ptr[start - 1]))
        start--;
    *text = ff_span_head(rest, start);
    return ff_span_from(rest, start);
}

struct ff_span ff_span_basename(struct ff_span path)
{
    size_t slash = ff_span_last_index(path, '/');
    return slash == FF_NOT_FOUND ? path : ff_span_from(path, slash + 1);
}

bool ff_span_all(struct ff_span text, bool (*test)(char))
{
    for (size_t i = 0; i < text.len; i++)
        if (!test(text.ptr[i]))
            return false;
    return text.len > 0;
}

bool ff_span_to_u64(struct ff_span text, uint64_t *out)
{
    uint64_t number = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!ff_is_digit(text.ptr[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.ptr[i] - '0', &number))
            return false;
    *out = number;
    return text.len > 0;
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
