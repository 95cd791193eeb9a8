#include "base/escape.h"

static bool within(uint32_t character, uint32_t first, uint32_t last)
{
    return character >= first && character <= last;
}

static uint32_t next_visible(struct ff_span *text)
{
    uint32_t c = ff_utf8_next(text);
    if (c < 0x20)
        return 0x2400 + c;
    if (c < 0x7f)
        return c;
    bool unsafe = c <= 0x9f || within(c, 0x2028, 0x202e) || within(c, 0x2066, 0x2069) ||
                  within(c, 0xfdd0, 0xfdef) || (c & 0xfffe) == 0xfffe;
    return unsafe ? FF_REPLACEMENT_CHARACTER : c;
}

/* Shaping takes quadratic time in a run of combining marks. Real text has no more than Unicode's
 * stream-safe format allows. */
enum { MAX_MARKS = 30 };

/* `marks` counts the characters in a row that take no room. */
static bool is_excess_mark(uint32_t character, size_t *marks)
{
    *marks = character < 0x80 || ff_character_columns(character) ? 0 : *marks + 1;
    return *marks > MAX_MARKS;
}

static bool is_one_of(uint32_t character, const char *set)
{
    return character && character < 0x80 && strchr(set, (int)character);
}

void ff_escape_plain(struct ff_buf *buf, struct ff_span text)
{
    for (size_t marks = 0; text.len;) {
        uint32_t c = next_visible(&text);
        if (!is_excess_mark(c, &marks))
            ff_buf_utf8(buf, c);
    }
}

typedef signed char sixteen_bytes __attribute__((vector_size(16)));

/* It serves a signed byte and a vector of them alike. Bytes beyond ASCII are negative. */
#define NEEDS_CARE(c)                                                                              \
    (((c) < 0x20) | ((c) == 0x7f) | ((c) == '<') | ((c) == '>') | ((c) == '&') | ((c) == '"') |    \
     ((c) == '\'') | ((c) == '\\'))

static bool are_ordinary(const char *bytes)
{
    sixteen_bytes some;
    uint64_t found[2];
    memcpy(&some, bytes, sizeof some);
    some = NEEDS_CARE(some);
    memcpy(found, &some, sizeof found);
    return !(found[0] | found[1]);
}

size_t ff_ordinary_length(struct ff_span text)
{
    size_t len = 0, step = sizeof(sixteen_bytes);
    while (len + step <= text.len && are_ordinary(text.ptr + len))
        len += step;
    /* The last step overlaps the one before. */
    if (len && len + step > text.len && are_ordinary(text.ptr + text.len - step))
        return text.len;
    while (len < text.len && !NEEDS_CARE((signed char)text.ptr[len]))
        len++;
    return len;
}

static void copy_ordinary(struct ff_buf *buf, struct ff_span *text)
{
    size_t len = ff_ordinary_length(*text);
    ff_buf_add(buf, text->ptr, len);
    *text = ff_span_from(*text, len);
}

void ff_escape_xml(struct ff_buf *buf, struct ff_span text)
{
    for (copy_ordinary(buf, &text); text.len; copy_ordinary(buf, &text)) {
        uint32_t c = next_visible(&text);
        const char *entity = c == '<'    ? "&lt;"
                             : c == '>'  ? "&gt;"
                             : c == '&'  ? "&amp;"
                             : c == '"'  ? "&quot;"
                             : c == '\'' ? "&#39;"
                                         : NULL;
        if (entity)
            ff_buf_text(buf, entity);
        else
            ff_buf_utf8(buf, c);
    }
}

void ff_escape_json(struct ff_buf *buf, struct ff_span text)
{
    ff_buf_byte(buf, '"');
    for (copy_ordinary(buf, &text); text.len; copy_ordinary(buf, &text)) {
        uint32_t c = ff_utf8_next(&text);
        if (c == '"' || c == '\\')
            ff_buf_printf(buf, "\\%c", (char)c);
        else if (c < 0x20 || is_one_of(c, "<>&") || within(c, 0x7f, 0x9f) ||
                 within(c, 0x2028, 0x202e) || within(c, 0x2066, 0x2069) || c >> 1 == 0xfffe >> 1)
            ff_buf_printf(buf, "\\u%04x", c);
        else
            ff_buf_utf8(buf, c);
    }
    ff_buf_byte(buf, '"');
}

/* A code span is the one place where Markdown hosts look for no links, mentions or emoji. */
void ff_escape_markdown(struct ff_buf *buf, struct ff_span text)
{
    size_t fence = 1;
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        fence = FF_MAX(fence, run + 1);
    }
    const char *padding = fence > 1 || !text.len ? " " : "";
    for (size_t i = 0; i < fence; i++)
        ff_buf_byte(buf, '`');
    ff_buf_text(buf, padding);
    for (uint32_t previous = 0; text.len;) {
        uint32_t c = next_visible(&text);
        /* Parsers disagree on a backslash before an escaped bar, so keep the two apart. */
        if (c == '|')
            ff_buf_text(buf, previous == '\\' ? "\u200b\\" : "\\");
        ff_buf_utf8(buf, c);
        previous = c;
    }
    ff_buf_text(buf, padding);
    for (size_t i = 0; i < fence; i++)
        ff_buf_byte(buf, '`');
}

void ff_escape_csv(struct ff_buf *buf, struct ff_span text)
{
    ff_buf_byte(buf, '"');
    struct ff_span start = ff_span_trim_start(text);
    if (start.len && is_one_of((unsigned char)start.ptr[0], "=+-@"))
        ff_buf_byte(buf, '\'');
    while (text.len) {
        uint32_t c = next_visible(&text);
        if (c == '"')
            ff_buf_byte(buf, '"');
        ff_buf_utf8(buf, c);
    }
    ff_buf_byte(buf, '"');
}

void ff_escape_dot(struct ff_buf *buf, struct ff_span text)
{
    for (size_t marks = 0; text.len;) {
        uint32_t c = next_visible(&text);
        if (is_excess_mark(c, &marks))
            continue;
        if (c == '"' || c == '\\')
            ff_buf_byte(buf, '\\');
        ff_buf_utf8(buf, c);
        /* Graphviz expands entities even in plain labels. */
        if (c == '&')
            ff_buf_text(buf, "amp;");
    }
}
