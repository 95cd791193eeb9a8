#include "render/scene/label.h"

#include "base/escape.h"
#include "profile/kind.h"
#include "render/scene/backend.h"

/* In ems. A box with less room shows its whole name or nothing. */
#define MIN_SHORTENED_ROOM 2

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

static double character_width(const void *context, uint32_t c)
{
    const struct ff_font *font = context;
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

void ff_fit_text(const struct ff_font *font, struct ff_span text, double room, struct ff_buf *out)
{
    ff_cut_text(text, (struct ff_room){room, character_width, font}, out);
}

void ff_add_labelled_boxes(struct ff_neighbours *neighbours, const struct ff_scene *scene)
{
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next) {
        /* Most boxes are narrower than a pixel, and need not be measured. */
        ff_value pixel = panel->span / (ff_value)(panel->width + 1);
        for (size_t i = 0; i < panel->boxes.count; i++) {
            const struct ff_box *box = &panel->boxes.items[i];
            if (box->weight < pixel)
                continue;
            struct ff_rect rect = ff_box_rect(scene, panel, box, 1);
            if (ff_label_room(rect, scene->font_size) >= MIN_SHORTENED_ROOM)
                ff_neighbours_add(neighbours, ff_without_suffix(box->name));
        }
    }
}

void ff_fit_label(const struct ff_font *font, struct ff_neighbours *neighbours, struct ff_span name,
                  double room, struct ff_buf *out)
{
    name = ff_without_suffix(name);
    out->len = 0;
    if (room >= MIN_SHORTENED_ROOM)
        ff_shorten(neighbours, name, (struct ff_room){room, character_width, font}, out);
    else if (ff_text_width(font, name) <= room)
        ff_buf_span(out, name);
}
