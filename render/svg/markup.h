/* Appends the attributes, text and rectangles that an SVG is made of. */
#ifndef FF_RENDER_SVG_MARKUP_H
#define FF_RENDER_SVG_MARKUP_H

#include <math.h>

#include "base/escape.h"
#include "render/scene/backend.h"

static inline void open_attribute(struct ff_buf *out, const char *name)
{
    ff_buf_byte(out, ' ');
    ff_buf_text(out, name);
    ff_buf_text(out, "=\"");
}

static inline void add_number(struct ff_buf *out, double number)
{
    /* Most are small whole numbers, which need no rounding. */
    if (number >= 0 && number <= UINT32_MAX && number == (uint32_t)number) {
        ff_buf_u64(out, (uint32_t)number);
        return;
    }
    long long hundredths = llround(number * 100);
    ff_buf_fixed(out, number, hundredths % 10 ? 2 : hundredths % 100 ? 1 : 0);
}

static inline void number_attribute(struct ff_buf *out, const char *name, double number)
{
    open_attribute(out, name);
    add_number(out, number);
    ff_buf_byte(out, '"');
}

static inline void value_attribute(struct ff_buf *out, const char *name, ff_value value)
{
    open_attribute(out, name);
    ff_buf_value(out, value);
    ff_buf_byte(out, '"');
}

static inline void color_attribute(struct ff_buf *out, const char *name, ff_color color)
{
    open_attribute(out, name);
    ff_buf_color(out, color);
    ff_buf_byte(out, '"');
}

static inline void text_attribute(struct ff_buf *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    open_attribute(out, name);
    ff_escape_xml(out, ff_span_of(text));
    ff_buf_byte(out, '"');
}

static inline void add_lines(struct ff_buf *out, struct ff_span text)
{
    while (text.len) {
        ff_escape_xml(out, ff_span_split(&text, '\n'));
        if (text.len)
            ff_buf_byte(out, '\n');
    }
}

static inline void open_rect(struct ff_buf *out, struct ff_rect rect, double radius)
{
    ff_buf_text(out, "<rect");
    number_attribute(out, "x", rect.x);
    number_attribute(out, "y", rect.y);
    number_attribute(out, "width", rect.width);
    number_attribute(out, "height", rect.height);
    if (radius)
        number_attribute(out, "rx", radius);
}

#endif
