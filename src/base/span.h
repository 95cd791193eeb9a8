/* Byte strings with a length. Nothing here depends on the locale. */
#ifndef FF_BASE_SPAN_H
#define FF_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `ptr` is never NULL, and the bytes need not end in NUL. */
struct ff_span {
    const char *ptr;
    size_t len;
};

#define FF_SPAN(literal) ((struct ff_span){"" literal, sizeof(literal) - 1})
#define FF_NOT_FOUND SIZE_MAX
#define FF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FF_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison callbacks. */
#define FF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* The two arguments of "%.*s", cut to a length that suits a message. */
#define FF_SHOW(span) (int)FF_MIN((span).len, 160), (span).ptr

static inline struct ff_span ff_span_of(const char *text)
{
    return (struct ff_span){text, strlen(text)};
}

static inline struct ff_span ff_span_between(const char *from, const char *to)
{
    return (struct ff_span){from, (size_t)(to - from)};
}

/* The first `count` bytes, or all of them if there are fewer. */
static inline struct ff_span ff_span_head(struct ff_span text, size_t count)
{
    return (struct ff_span){text.ptr, FF_MIN(count, text.len)};
}

/* What follows the first `count` bytes. */
static inline struct ff_span ff_span_from(struct ff_span text, size_t count)
{
    count = FF_MIN(count, text.len);
    return (struct ff_span){text.ptr + count, text.len - count};
}

static inline bool ff_span_equal(struct ff_span a, struct ff_span b)
{
    return a.len == b.len && memcmp(a.ptr, b.ptr, a.len) == 0;
}

static inline bool ff_span_is(struct ff_span text, const char *other)
{
    return ff_span_equal(text, ff_span_of(other));
}

static inline int ff_span_compare(struct ff_span a, struct ff_span b)
{
    int order = memcmp(a.ptr, b.ptr, FF_MIN(a.len, b.len));
    return order ? order : FF_ORDER(a.len, b.len);
}

static inline bool ff_span_starts(struct ff_span text, const char *prefix)
{
    size_t len = strlen(prefix);
    return text.len >= len && memcmp(text.ptr, prefix, len) == 0;
}

static inline bool ff_span_ends(struct ff_span text, const char *suffix)
{
    size_t len = strlen(suffix);
    return text.len >= len && memcmp(text.ptr + text.len - len, suffix, len) == 0;
}

/* Removes `prefix` if `text` starts with it, and says whether it did. */
static inline bool ff_span_eat(struct ff_span *text, const char *prefix)
{
    if (!ff_span_starts(*text, prefix))
        return false;
    *text = ff_span_from(*text, strlen(prefix));
    return true;
}

static inline bool ff_span_eat_end(struct ff_span *text, const char *suffix)
{
    if (!ff_span_ends(*text, suffix))
        return false;
    text->len -= strlen(suffix);
    return true;
}

static inline size_t ff_span_index(struct ff_span text, char byte)
{
    const char *at = memchr(text.ptr, byte, text.len);
    return at ? (size_t)(at - text.ptr) : FF_NOT_FOUND;
}

static inline size_t ff_span_last_index(struct ff_span text, char byte)
{
    const char *at = memrchr(text.ptr, byte, text.len);
    return at ? (size_t)(at - text.ptr) : FF_NOT_FOUND;
}

static inline size_t ff_span_find(struct ff_span text, const char *needle)
{
    /* memmem() takes long to set up, and most texts lack even the first byte. */
    const char *at = *needle ? memchr(text.ptr, *needle, text.len) : text.ptr;
    if (at)
        at = memmem(at, (size_t)(text.ptr + text.len - at), needle, strlen(needle));
    return at ? (size_t)(at - text.ptr) : FF_NOT_FOUND;
}

static inline bool ff_span_has(struct ff_span text, const char *needle)
{
    return ff_span_find(text, needle) != FF_NOT_FOUND;
}

static inline bool ff_is_space(char c)
{
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
}

static inline bool ff_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ff_is_hex(char c)
{
    return ff_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline bool ff_is_alpha(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* A byte of an identifier; those of multi-byte characters count. */
static inline bool ff_is_word(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c) || c == '_' || (c & 0x80);
}

static inline struct ff_span ff_span_trim_start(struct ff_span text)
{
    while (text.len && ff_is_space(text.ptr[0]))
        text = ff_span_from(text, 1);
    return text;
}

static inline struct ff_span ff_span_trim_end(struct ff_span text)
{
    while (text.len && ff_is_space(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

static inline struct ff_span ff_span_trim(struct ff_span text)
{
    return ff_span_trim_end(ff_span_trim_start(text));
}

/* Removes and returns what stands before the first `separator`, or everything. */
static inline struct ff_span ff_span_split(struct ff_span *text, char separator)
{
    struct ff_span field = ff_span_head(*text, ff_span_index(*text, separator));
    *text = ff_span_from(*text, field.len + 1);
    return field;
}

/* Removes and returns the first or last run of non-blank bytes. */
static inline struct ff_span ff_span_word(struct ff_span *text)
{
    struct ff_span rest = ff_span_trim_start(*text);
    size_t len = 0;
    while (len < rest.len && !ff_is_space(rest.ptr[len]))
        len++;
    *text = ff_span_from(rest, len);
    return ff_span_head(rest, len);
}

static inline struct ff_span ff_span_last_word(struct ff_span *text)
{
    struct ff_span rest = ff_span_trim_end(*text);
    size_t start = rest.len;
    while (start && !ff_is_space(rest.ptr[start - 1]))
        start--;
    *text = ff_span_head(rest, start);
    return ff_span_from(rest, start);
}

/* What follows the last slash. */
struct ff_span ff_span_basename(struct ff_span path);
/* True if `text` is not empty and `test` accepts each byte. */
static inline bool ff_span_all(struct ff_span text, bool (*test)(char))
{
    for (size_t i = 0; i < text.len; i++)
        if (!test(text.ptr[i]))
            return false;
    return text.len > 0;
}

/* The whole of `text` as a number; false on other bytes or overflow. Hex may start with 0x. */
static inline bool ff_span_to_u64(struct ff_span text, uint64_t *out)
{
    uint64_t number = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!ff_is_digit(text.ptr[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.ptr[i] - '0', &number))
            return false;
    *out = number;
    return text.len > 0;
}

bool ff_span_to_i64(struct ff_span text, int64_t *out);
bool ff_span_hex_to_u64(struct ff_span text, uint64_t *out);

#endif
