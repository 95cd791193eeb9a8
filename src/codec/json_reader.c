#include "codec/json_reader.h"

#include <endian.h>

#include "base/escape.h"
#include "base/scan.h"

void ff_json_init(struct ff_json *json, struct ff_span text, struct ff_error *err)
{
    *json = (struct ff_json){.text = text, .at = text.ptr ? text.ptr : "", .err = err};
    json->text.ptr = json->at;
}

static const char *end_of(const struct ff_json *json)
{
    return json->text.ptr + json->text.len;
}

void ff_json_fault(struct ff_json *json, const char *what)
{
    if (!json->at)
        return;
    struct ff_span before = ff_span_between(json->text.ptr, json->at);
    ff_fail(json->err, "line %ju, byte %ju: %s",
            (uintmax_t)(json->lines_before + ff_count_lines(before) + 1),
            (uintmax_t)(json->bytes_before + before.len), what);
    json->at = NULL;
}

static bool is_in_word(char c)
{
    return ff_is_digit(c) || ff_is_alpha(c) || c == '.' || c == '-' || c == '+';
}

static void expected(struct ff_json *json, const char *what)
{
    if (!json->at)
        return;
    struct ff_span rest = ff_span_between(json->at, end_of(json));
    json->cut_off = !rest.len || ff_span_all(rest, is_in_word);
    ff_json_fault(json, json->cut_off ? "the JSON is cut off; copy the file again" : what);
}

bool ff_json_finish(struct ff_json *json)
{
    bool ok = json->at && (!json->unescaped.failed || ff_fail_memory(json->err));
    ff_buf_free(&json->unescaped);
    return ok;
}

static inline bool take(struct ff_json *json, char byte)
{
    if (ff_json_peek(json) != byte)
        return false;
    json->at++;
    return true;
}

static inline bool take_null(struct ff_json *json)
{
    if (ff_json_peek(json) != 'n' ||
        !ff_span_starts(ff_span_between(json->at, end_of(json)), "null"))
        return false;
    json->at += 4;
    return true;
}

bool ff_json_enter(struct ff_json *json, char opening)
{
    if (take(json, opening))
        return !take(json, opening == '{' ? '}' : ']');
    if (!take_null(json))
        expected(json, opening == '{' ? "expected an object" : "expected an array");
    return false;
}

bool ff_json_more(struct ff_json *json, char closing)
{
    if (json->stop_reason && *json->stop_reason)
        ff_json_fault(json, *json->stop_reason);
    if (take(json, ',')) {
        if (ff_json_peek(json) == closing)
            ff_json_fault(json, "a comma has nothing after it");
        return json->at != NULL;
    }
    if (!take(json, closing))
        expected(json, closing == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
    return false;
}

/* The first quote or backslash from `at` on, or `end`. Looks at eight bytes at a time. */
static inline const char *next_in_string(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word = le64toh(word);
        uint64_t quotes = word ^ ones * '"', slashes = word ^ ones * '\\';
        uint64_t found =
            (((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes)) & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* What stands between the quotes. */
static inline struct ff_span take_raw_string(struct ff_json *json)
{
    if (!take(json, '"')) {
        expected(json, "expected a string");
        return FF_SPAN("");
    }
    const char *start = json->at, *end = end_of(json), *at = next_in_string(start, end);
    while (at < end && *at != '"')
        at = next_in_string(at + 1 < end ? at + 2 : end, end);
    json->at = at + (at < end);
    if (at == end)
        expected(json, "");
    return ff_span_between(start, at);
}

static bool take_code_unit(struct ff_span *text, uint64_t *unit)
{
    struct ff_span digits = ff_span_head(ff_span_from(*text, 2), 4);
    if (!ff_span_starts(*text, "\\u") || digits.len < 4 || !ff_span_hex_to_u64(digits, unit))
        return false;
    *text = ff_span_from(*text, 6);
    return true;
}

/* JavaScript names may hold half a surrogate pair. */
static uint32_t take_escape(struct ff_span *text)
{
    uint64_t high, low;
    if (!take_code_unit(text, &high)) {
        static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
        unsigned char letter = text->len > 1 ? (unsigned char)text->ptr[1] : '\\';
        const char *known = letter ? strchr(letters, letter) : NULL;
        *text = ff_span_from(*text, 2);
        return known ? (unsigned char)controls[known - letters] : letter;
    }
    struct ff_span rest = *text;
    if (high >> 10 == 0xd800 >> 10 && take_code_unit(&rest, &low) && low >> 10 == 0xdc00 >> 10) {
        *text = rest;
        return (uint32_t)(0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
    }
    return high >> 11 == 0xd800 >> 11 ? FF_REPLACEMENT_CHARACTER : (uint32_t)high;
}

struct ff_span ff_json_raw_string(struct ff_json *json)
{
    return take_null(json) ? FF_SPAN("") : take_raw_string(json);
}

struct ff_span ff_json_unescape(struct ff_json *json, struct ff_span raw)
{
    if (ff_span_index(raw, '\\') == FF_NOT_FOUND)
        return raw;
    json->unescaped.len = 0;
    while (raw.len) {
        struct ff_span plain = ff_span_head(raw, ff_span_index(raw, '\\'));
        ff_buf_span(&json->unescaped, plain);
        raw = ff_span_from(raw, plain.len);
        if (raw.len)
            ff_buf_utf8(&json->unescaped, take_escape(&raw));
    }
    return ff_buf_view(&json->unescaped);
}

struct ff_span ff_json_string(struct ff_json *json)
{
    return ff_json_unescape(json, ff_json_raw_string(json));
}

struct ff_span ff_json_raw_key(struct ff_json *json)
{
    struct ff_span key = take_raw_string(json);
    if (!take(json, ':'))
        expected(json, "expected ':'");
    return key;
}

struct ff_span ff_json_key(struct ff_json *json)
{
    return ff_json_unescape(json, ff_json_raw_key(json));
}

/* A number, true, false or null. */
static struct ff_span peek_word(struct ff_json *json)
{
    if (!ff_json_peek(json))
        return FF_SPAN("");
    const char *at = json->at, *end = end_of(json);
    while (at < end && is_in_word(*at))
        at++;
    return ff_span_between(json->at, at);
}

ff_value ff_json_number(struct ff_json *json)
{
    if (take_null(json))
        return 0;
    struct ff_span word = peek_word(json), digits = word;
    bool negative = ff_span_eat(&digits, "-");
    ff_value number;
    enum ff_value_syntax syntax = ff_value_parse(digits, &number);
    if (syntax != FF_VALUE_OK) {
        expected(json, syntax == FF_VALUE_TOO_LARGE ? "a number passes the limit of 2^63 - 1"
                                                    : "expected a number");
        return 0;
    }
    json->at += word.len;
    return negative ? -number : number;
}

/* Takes digits, and a fraction that `scale` makes whole. False, taking nothing, for all else. */
static bool take_plain_number(struct ff_json *json, int64_t scale, int64_t *number)
{
    enum { MAX_DIGITS = 18 };
    if (!ff_is_digit(ff_json_peek(json)))
        return false;
    const char *at = json->at, *end = end_of(json);
    const char *last = end - at > MAX_DIGITS ? at + MAX_DIGITS : end;
    int64_t whole = 0, fraction = 0;
    for (; at < last && ff_is_digit(*at); at++)
        whole = whole * 10 + (*at - '0');
    if (__builtin_mul_overflow(whole, scale, &whole))
        return false;
    if (end - at > 1 && *at == '.' && ff_is_digit(at[1]))
        for (at++; at < end && ff_is_digit(*at) && scale % 10 == 0; at++)
            fraction += (*at - '0') * (scale /= 10);
    if ((at < end && is_in_word(*at)) || __builtin_add_overflow(whole, fraction, number))
        return false;
    json->at = at;
    return true;
}

int64_t ff_json_scaled(struct ff_json *json, int64_t scale)
{
    int64_t number;
    if (take_plain_number(json, scale, &number))
        return number;
    struct ff_span word = peek_word(json);
    if (word.len && ff_span_to_i64(word, &number) &&
        !__builtin_mul_overflow(number, scale, &number)) {
        json->at += word.len;
        return number;
    }
    ff_value value = ff_json_number(json);
    if (value <= FF_VALUE_MAX / scale && value >= -FF_VALUE_MAX / scale)
        return ff_value_round(value * scale);
    ff_json_fault(json, "a time passes the limit of 2^63 - 1 nanoseconds");
    return 0;
}

/* Only strings and brackets are checked. */
const char *ff_json_skip(struct ff_json *json)
{
    char first = ff_json_peek(json);
    const char *start = json->at, *end = end_of(json);
    if (first != '{' && first != '[' && first != '"') {
        size_t length = peek_word(json).len;
        if (length)
            json->at += length;
        else
            expected(json, "expected a value");
        return start;
    }
    size_t depth = 0;
    do {
        const char *at = json->at;
        while (at < end && *at != '"' && (*at | 0x20) != '{' && (*at | 0x20) != '}')
            at++;
        json->at = at;
        if (at == end || *at == '"')
            take_raw_string(json);
        else if ((*json->at++ | 0x20) == '{')
            depth++;
        else
            depth--;
    } while (depth && json->at);
    return start;
}

struct ff_span ff_json_raw_value(struct ff_json *json)
{
    if (ff_json_peek(json) == '"')
        return take_raw_string(json);
    const char *start = ff_json_skip(json);
    return json->at ? ff_span_between(start, json->at) : FF_SPAN("");
}
