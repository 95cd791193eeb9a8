#include "render/scene/label.h"

#include "base/escape.h"
#include "profile/kind.h"

/* In hundredths of an em: the wider of DejaVu Sans and Inter. Other UI fonts are narrower. */
static const uint8_t widest[95] = {
    32, 41, 46, 84, 64, 95, 78, 28, 39,  39, 50, 84, 32, 46, 32, 36, 64, 64, 64, 64, 65, 64, 64, 64,
    64, 64, 34, 34, 84, 84, 84, 54, 100, 69, 69, 73, 77, 64, 59, 78, 76, 30, 55, 66, 57, 89, 76, 79,
    64, 79, 70, 64, 65, 75, 69, 99, 69,  67, 69, 39, 36, 39, 84, 50, 50, 62, 64, 56, 64, 62, 37, 64,
    64, 28, 28, 58, 28, 98, 64, 62, 64,  64, 42, 53, 40, 64, 60, 82, 60, 60, 55, 64, 34, 64, 84,
};

void ff_font_estimate(struct ff_font *font, const struct ff_draw_options *options)
{
    const char *family = options->fonttype ? options->fonttype : "";
    bool fixed = strcasestr(family, "mono") || strcasestr(family, "courier") ||
                 strcasestr(family, "consol") || strcasestr(family, "menlo") ||
                 strcasestr(family, "code");
    font->least = options->fontwidth.given ? (float)options->fontwidth.value : fixed ? 0.61F : 0;
    for (size_t i = 0; i < FF_COUNT(widest); i++)
        font->ascii[i] = font->least ? font->least : (float)widest[i] / 100;
}

static double character_width(const struct ff_font *font, uint32_t c)
{
    if (c >= ' ' && c < 0x7f)
        return font->ascii[c - ' '];
    double width = !ff_character_columns(c) ? 0
                   : c >= 0xa0 && c < 0x530 ? 0.8
                   : c >= 0x1f000           ? 1.3
                                            : 1.03;
    return FF_MAX(width, font->least);
}

double ff_text_width(const struct ff_font *font, struct ff_span text)
{
    double width = 0;
    while (text.len)
        width += character_width(font, ff_utf8_next(&text));
    return width;
}

/* The length of the longest start of `text` that fits. */
static size_t fitting_length(const struct ff_font *font, struct ff_span text, double room)
{
    for (struct ff_span rest = text; rest.len;) {
        size_t at = text.len - rest.len;
        room -= character_width(font, ff_utf8_next(&rest));
        if (room < 0)
            return at;
    }
    return text.len;
}

/* Leaves the text in `buf` that starts at `from`, cut to fit. */
static void cut_to_fit(const struct ff_font *font, struct ff_buf *buf, size_t from, double room)
{
    struct ff_span text = ff_span_from(ff_buf_view(buf), from);
    bool whole = fitting_length(font, text, room) == text.len;
    buf->len = whole ? text.len : fitting_length(font, text, room - character_width(font, 0x2026));
    /* A single letter and an ellipsis would not identify the function. */
    if (!whole && buf->len < 2)
        buf->len = 0;
    if (!buf->len)
        return;
    memmove(buf->data, text.ptr, buf->len);
    if (!whole)
        ff_buf_text(buf, FF_ELLIPSIS);
}

void ff_fit_text(const struct ff_font *font, struct ff_span text, double room, struct ff_buf *out)
{
    out->len = 0;
    ff_buf_span(out, text);
    cut_to_fit(font, out, 0, room);
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static int nesting(char c)
{
    return is_one_of(c, "(<[{") - is_one_of(c, ")>]}");
}

/* "parse /src/app.js:12", "parse (app.py:12)", "py::parse:/src/app.py" */
static bool starts_location(struct ff_span rest)
{
    return ff_span_starts(rest, " /") || ff_span_starts(rest, " (") ||
           ((ff_span_starts(rest, " file:") || ff_span_starts(rest, " node:")) &&
            !ff_span_starts(ff_span_from(rest, 6), ":")) ||
           (ff_span_starts(rest, ":/") && !ff_span_starts(rest, "://"));
}

/* The name without its location, its arguments, its template arguments and Rust's hash. */
static void add_essence(struct ff_buf *out, struct ff_span name)
{
    enum { HASH = sizeof "::h0123456789abcdef" - 1 };
    struct ff_span tail = ff_span_from(name, name.len - FF_MIN(name.len, HASH));
    if (name.len > HASH && ff_span_eat(&tail, "::h") && ff_span_all(tail, ff_is_hex))
        name.len -= HASH;
    int skipped = 0;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        bool after_word = i && (ff_is_word(name.ptr[i - 1]) || name.ptr[i - 1] == '>');
        bool opens =
            after_word ? is_one_of(c, "(<") : c == '(' && i && is_one_of(name.ptr[i - 1], "<=)]");
        if (skipped)
            skipped = FF_MAX(skipped + nesting(c), 0);
        else if (after_word && starts_location(ff_span_from(name, i)))
            return;
        else if (opens && !ff_span_ends(ff_span_head(name, i), "operator"))
            skipped = 1;
        else
            ff_buf_byte(out, c);
    }
}

/* What follows a dot but means nothing alone: an extension, a compiler's clone, a Go closure. */
static bool is_appendage(struct ff_span rest)
{
    static const char words[] = "c cc cold constprop cpp dll exe func go h isra java js llvm mjs "
                                "part php py rb rs so ts";
    size_t len = 0;
    while (len < rest.len && ff_is_alpha(rest.ptr[len]))
        len++;
    if (len < rest.len && rest.ptr[len] == '_')
        return false;
    for (struct ff_span known = ff_span_of(words); known.len;)
        if (ff_span_equal(ff_span_word(&known), ff_span_head(rest, len)))
            return true;
    return false;
}

/* Where the name's next qualifier ends, or 0 if it has no more. */
static size_t after_qualifier(struct ff_span name, const char *separators)
{
    int depth = 0;
    for (size_t i = 0; i + 1 < name.len; i++) {
        char c = name.ptr[i];
        depth = FF_MAX(depth + nesting(c), 0);
        if (depth || !is_one_of(c, separators))
            continue;
        /* V8 writes a function's tier between its tag and its name, as in JS:*parse. */
        bool tier = c == ':' && i && name.ptr[i - 1] != ':' && is_one_of(name.ptr[i + 1], "*~^+");
        struct ff_span rest = ff_span_from(name, i + 1 + tier);
        bool named = rest.len && !ff_is_digit(rest.ptr[0]) &&
                     (ff_is_word(rest.ptr[0]) || is_one_of(rest.ptr[0], "(<~$#"));
        if (named && !(c == '.' && is_appendage(rest)))
            return name.len - rest.len;
    }
    return 0;
}

void ff_fit_label(const struct ff_font *font, struct ff_span name, double room, struct ff_buf *out)
{
    name = ff_without_suffix(name);
    out->len = 0;
    if (fitting_length(font, name, room) == name.len) {
        ff_buf_span(out, name);
        return;
    }
    add_essence(out, name);
    struct ff_span rest = ff_buf_view(out);
    size_t skip;
    /* Drop all directories at once: a partial path could be mistaken for a complete one. */
    if (fitting_length(font, rest, room) < rest.len)
        while ((skip = after_qualifier(rest, "/")))
            rest = ff_span_from(rest, skip);
    while (fitting_length(font, rest, room) < rest.len && (skip = after_qualifier(rest, ".:`!")))
        rest = ff_span_from(rest, skip);
    cut_to_fit(font, out, out->len - rest.len, room);
}
