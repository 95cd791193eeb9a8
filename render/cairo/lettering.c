#include "render/cairo/lettering.h"

#include <fontconfig/fontconfig.h>
#include <pthread.h>

#include "base/escape.h"
#include "render/scene/backend.h"

void ff_lettering_set_font(struct ff_lettering *self, double size, bool bold)
{
    pango_font_description_set_absolute_size(self->description, size * PANGO_SCALE);
    pango_font_description_set_weight(self->description,
                                      bold ? PANGO_WEIGHT_SEMIBOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(self->layout, self->description);
}

double ff_lettering_set_text(struct ff_lettering *self, struct ff_span text)
{
    int width;
    self->text.len = 0;
    ff_escape_plain(&self->text, text);
    pango_layout_set_text(self->layout, ff_buf_string(&self->text), -1);
    pango_layout_get_size(self->layout, &width, NULL);
    return (double)width / PANGO_SCALE;
}

void ff_lettering_open(struct ff_lettering *self, PangoFontMap *fonts, cairo_t *cr,
                       const struct ff_draw_options *draw)
{
    *self = (struct ff_lettering){0};
    PangoContext *context = pango_font_map_create_context(fonts);
    pango_cairo_update_context(cr, context);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);
    /* Fix the language, so that the choice of a CJK font does not depend on the locale. */
    pango_context_set_language(context, pango_language_from_string("en"));
    self->layout = pango_layout_new(context);
    g_object_unref(context);

    /* Turn ligatures off, so that -> in a name is not drawn as an arrow. */
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_font_features_new("liga=0,calt=0"));
    pango_layout_set_attributes(self->layout, attributes);
    pango_attr_list_unref(attributes);

    const char *wanted = draw->fonttype;
    if (wanted && *wanted) {
        ff_escape_plain(&self->text, ff_span_of(wanted));
        ff_buf_byte(&self->text, ',');
    }
    ff_buf_text(&self->text, FF_FONTS);
    self->description = pango_font_description_new();
    pango_font_description_set_family(self->description, ff_buf_string(&self->text));
}

void ff_lettering_close(struct ff_lettering *self)
{
    g_object_unref(self->layout);
    pango_font_description_free(self->description);
    ff_buf_free(&self->text);
}

/* Left to itself, pango does this on a thread of its own, and uses fontconfig before it is done. */
static void start_fontconfig(void)
{
    FcInit();
}

PangoFontMap *ff_load_fonts(const struct ff_draw_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_fontconfig);
    PangoFontMap *fonts = pango_cairo_font_map_new();
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    cairo_t *cr = cairo_create(surface);
    struct ff_lettering trial;
    ff_lettering_open(&trial, fonts, cr, options);
    /* Those of labels, notes and the title. Each takes a search through all fonts. */
    double size = ff_draw_font_size(options);
    const double sizes[] = {size, size - 1, size * FF_TITLE_SCALE};
    for (size_t i = 0; i < FF_COUNT(sizes); i++) {
        ff_lettering_set_font(&trial, FF_MAX(sizes[i], 1), sizes[i] > size);
        ff_lettering_set_text(&trial, FF_SPAN("all"));
    }
    ff_lettering_close(&trial);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);
    return fonts;
}
