#include "codec/pprof_text.h"

#include "base/unicode.h"

#define MARK "\xef\xbf\xbd"

/* Takes an escaped byte from the start of `text`. */
static bool take_escape(struct ff_span *text, uint64_t *byte)
{
    struct ff_span rest = *text;
    if (!ff_span_eat(&rest, MARK) || rest.len < 2 ||
        !ff_span_hex_to_u64(ff_span_head(rest, 2), byte) || *byte < 0x80)
        return false;
    *text = ff_span_from(rest, 2);
    return true;
}

/* The length of the start of `text` that is valid and cannot be mistaken for an escape. */
static size_t plain_length(struct ff_span text)
{
    size_t ascii = 0;
    while (ascii < text.len && (unsigned char)text.ptr[ascii] < 0x80)
        ascii++;
    struct ff_span rest = ff_span_from(text, ascii);
    for (uint64_t byte; rest.len;) {
        struct ff_span here = rest;
        size_t at = text.len - rest.len;
        if (ff_utf8_next(&rest) == FF_REPLACEMENT_CHARACTER &&
            (here.len - rest.len == 1 || take_escape(&here, &byte)))
            return at;
    }
    return text.len;
}

bool ff_pprof_escape(struct ff_buf *out, struct ff_span text)
{
    size_t plain = plain_length(text);
    if (plain == text.len)
        return false;
    for (; plain < text.len; plain = plain_length(text)) {
        ff_buf_span(out, ff_span_head(text, plain));
        ff_buf_printf(out, MARK "%02x", (unsigned char)text.ptr[plain]);
        text = ff_span_from(text, plain + 1);
    }
    ff_buf_span(out, text);
    return true;
}

size_t ff_pprof_unescape(char *text, size_t len)
{
    size_t kept = 0;
    for (struct ff_span rest = {text, len}; rest.len;) {
        uint64_t byte;
        if (!take_escape(&rest, &byte)) {
            byte = (unsigned char)rest.ptr[0];
            rest = ff_span_from(rest, 1);
        }
        text[kept++] = (char)byte;
    }
    return kept;
}

/* Takes "[app" from the start of `name`. */
static bool eat_module(struct ff_span *name, struct ff_span module)
{
    struct ff_span file = ff_span_basename(module);
    if (!ff_span_eat(name, "[") || !ff_span_equal(ff_span_head(*name, file.len), file))
        return false;
    *name = ff_span_from(*name, file.len);
    return true;
}

static bool is_lower_hex(char c)
{
    return ff_is_digit(c) || (c >= 'a' && c <= 'f');
}

uint64_t ff_pprof_split_unnamed(struct ff_buf *out, struct ff_span name, struct ff_span module)
{
    struct ff_span rest = name;
    if (!eat_module(&rest, module))
        return 0;
    struct ff_span head = ff_span_between(name.ptr, rest.ptr);
    uint64_t start;
    if (!ff_span_eat(&rest, "+0x") || !ff_span_eat_end(&rest, "]") || ff_span_starts(rest, "0") ||
        !ff_span_all(rest, is_lower_hex) || !ff_span_hex_to_u64(rest, &start) || start > INT64_MAX)
        return 0;
    ff_buf_span(out, head);
    ff_buf_byte(out, ']');
    return start;
}

bool ff_pprof_join_unnamed(struct ff_buf *out, struct ff_span stored, struct ff_span module,
                           uint64_t line)
{
    struct ff_span rest = stored;
    if (!eat_module(&rest, module) || !ff_span_is(rest, "]"))
        return false;
    ff_buf_span(out, ff_span_between(stored.ptr, rest.ptr));
    ff_buf_printf(out, "+0x%jx]", (uintmax_t)line);
    return true;
}
