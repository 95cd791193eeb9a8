#include "render/cairo/canvas.h"

#include <math.h>
#include <pango/pangocairo.h>

#include "base/escape.h"

/* Smaller text cannot be read. */
#define LEAST_FONT_SIZE 5

struct canvas {
    cairo_t *cr;
    const struct ff_scene *scene;
    struct ff_fit fit;
    PangoLayout *layout;
    PangoFontDescription *description;
    struct ff_font font;
    struct ff_neighbours neighbours;
    struct ff_buf label, text;
};

static void set_color(cairo_t *cr, ff_color color, double opacity)
{
    cairo_set_source_rgba(cr, (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, opacity);
}

static void set_font(struct canvas *canvas, double size, unsigned style)
{
    pango_font_description_set_absolute_size(canvas->description, size * PANGO_SCALE);
    pango_font_description_set_weight(canvas->description, style & FF_BOLD ? PANGO_WEIGHT_SEMIBOLD
                                                                           : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(canvas->layout, canvas->description);
}

/* Returns the text's width. */
static double set_text(struct canvas *canvas, struct ff_span text)
{
    int width;
    canvas->text.len = 0;
    ff_escape_plain(&canvas->text, text);
    pango_layout_set_text(canvas->layout, ff_buf_string(&canvas->text), -1);
    pango_layout_get_size(canvas->layout, &width, NULL);
    return (double)width / PANGO_SCALE;
}

/* Here the font is known, so labels need not leave room for a wider one. */
static void measure_font(struct canvas *canvas)
{
    double size = canvas->scene->font_size;
    ff_font_estimate(&canvas->font, canvas->scene->options);
    set_font(canvas, size, 0);
    for (char c = ' '; c < 0x7f && !canvas->scene->options->fontwidth.given; c++)
        canvas->font.ascii[c - ' '] = (float)(set_text(canvas, (struct ff_span){&c, 1}) / size);
}

static void open_text(struct canvas *canvas)
{
    PangoContext *context = pango_cairo_create_context(canvas->cr);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);
    /* Fix the language, so that the choice of a CJK font does not depend on the locale. */
    pango_context_set_language(context, pango_language_from_string("en"));
    canvas->layout = pango_layout_new(context);
    g_object_unref(context);

    /* Turn ligatures off, so that -> in a name is not drawn as an arrow. */
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_font_features_new("liga=0,calt=0"));
    pango_layout_set_attributes(canvas->layout, attributes);
    pango_attr_list_unref(attributes);

    const char *wanted = canvas->scene->options->fonttype;
    if (wanted && *wanted) {
        ff_escape_plain(&canvas->text, ff_span_of(wanted));
        ff_buf_byte(&canvas->text, ',');
    }
    ff_buf_text(&canvas->text, FF_FONTS);
    canvas->description = pango_font_description_new();
    pango_font_description_set_family(canvas->description, ff_buf_string(&canvas->text));
    measure_font(canvas);
}

static double snap(const struct canvas *canvas, double length)
{
    return canvas->fit.raster ? round(length * canvas->fit.scale) / canvas->fit.scale : length;
}

static void show_text(struct canvas *canvas, double x, double middle, double size, ff_color color)
{
    set_color(canvas->cr, color, 1);
    cairo_move_to(canvas->cr, x, snap(canvas, middle + ff_baseline(size)));
    PangoLayoutLine *line = pango_layout_get_line_readonly(canvas->layout, 0);
    /* Before 1.18, cairo puts each glyph on a whole pixel, which spaces small text unevenly.
     * Outlines go where they belong; but some fonts, such as those for emoji, have none. */
    if (canvas->fit.raster && !ff_span_has(ff_buf_view(&canvas->text), "\xf0\x9f")) {
        pango_cairo_layout_line_path(canvas->cr, line);
        cairo_fill(canvas->cr);
    } else {
        pango_cairo_show_layout_line(canvas->cr, line);
    }
    cairo_new_path(canvas->cr);
}

static void trace_rect(cairo_t *cr, struct ff_rect rect, double radius)
{
    radius = fmin(radius, fmin(rect.width, rect.height) / 2);
    if (radius <= 0) {
        cairo_rectangle(cr, rect.x, rect.y, rect.width, rect.height);
        return;
    }
    double left = rect.x + radius, right = rect.x + rect.width - radius;
    double top = rect.y + radius, bottom = rect.y + rect.height - radius;
    cairo_new_sub_path(cr);
    cairo_arc(cr, right, top, radius, -M_PI_2, 0);
    cairo_arc(cr, right, bottom, radius, 0, M_PI_2);
    cairo_arc(cr, left, bottom, radius, M_PI_2, M_PI);
    cairo_arc(cr, left, top, radius, M_PI, 3 * M_PI_2);
    cairo_close_path(cr);
}

static void hatch(cairo_t *cr, struct ff_rect rect, double radius, ff_color ink)
{
    cairo_save(cr);
    trace_rect(cr, rect, radius);
    cairo_clip(cr);
    /* The lines of all boxes lie on one grid, so they run on from row to row. */
    double first = rect.x - fmod(rect.x + rect.y, FF_HATCH_PERIOD);
    for (int i = 0; first + i * FF_HATCH_PERIOD < rect.x + rect.width + rect.height + 1; i++) {
        cairo_move_to(cr, first + i * FF_HATCH_PERIOD + 1, rect.y - 1);
        cairo_rel_line_to(cr, -rect.height - 2, rect.height + 2);
    }
    set_color(cr, ink == 0xffffff ? ink : 0, FF_HATCH_OPACITY);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
    cairo_restore(cr);
}

static void draw_patch(cairo_t *cr, struct ff_rect rect, double radius, ff_color fill,
                       unsigned style)
{
    trace_rect(cr, rect, radius);
    set_color(cr, fill, 1);
    cairo_fill(cr);
    if (style & FF_HATCHED)
        hatch(cr, rect, radius, ff_ink_on(fill));
    if (style & FF_BAND) {
        trace_rect(cr,
                   (struct ff_rect){rect.x + 0.5, rect.y + 0.5, rect.width - 1, rect.height - 1},
                   radius);
        set_color(cr, ff_ink_on(fill), FF_BAND_OPACITY);
        cairo_set_line_width(cr, 1);
        cairo_set_dash(cr, (const double[]){3, 2}, 2, 0);
        cairo_stroke(cr);
        cairo_set_dash(cr, NULL, 0, 0);
    } else if (style & FF_OUTLINED) {
        trace_rect(cr, rect, radius);
        set_color(cr, ff_ink_on(fill), 1);
        cairo_set_line_width(cr, fmin(rect.width / 4, 1));
        cairo_stroke(cr);
    }
}

static void draw_mark(struct canvas *canvas, const struct ff_mark *mark, double squeeze)
{
    cairo_t *cr = canvas->cr;
    struct ff_rect rect = {mark->x, mark->y * squeeze, mark->width, mark->height * squeeze};
    if (mark->type == FF_MARK_RECT) {
        draw_patch(cr, rect, mark->radius, mark->color, mark->style);
    } else if (mark->type == FF_MARK_LINE) {
        cairo_move_to(cr, rect.x, rect.y);
        cairo_rel_line_to(cr, rect.width, rect.height);
        set_color(cr, mark->color, 1);
        cairo_set_line_width(cr, 1);
        cairo_stroke(cr);
    } else {
        double size = fmax(mark->size * squeeze, fmin(mark->size, LEAST_FONT_SIZE));
        set_font(canvas, size, mark->style);
        double width = set_text(canvas, ff_span_of(mark->text));
        show_text(canvas, rect.x - width * mark->align / 2, rect.y, size, mark->color);
    }
}

static void draw_label(struct canvas *canvas, const struct ff_box *box, struct ff_rect rect,
                       double size)
{
    double room = box->style & FF_UNLABELLED ? 0 : ff_label_room(rect, size);
    if (room && box->style & FF_BAND) {
        set_text(canvas, box->name);
        show_text(canvas, rect.x + FF_LABEL_INSET, rect.y + rect.height / 2, size,
                  ff_ink_on(box->fill));
        return;
    }
    /* Beyond ASCII, widths were only estimated. */
    for (int tries = 0; room > 0 && tries < 4; tries++) {
        ff_fit_label(&canvas->font, &canvas->neighbours, box->name, room, &canvas->label);
        if (!canvas->label.len)
            return;
        double width = set_text(canvas, ff_buf_view(&canvas->label));
        if (width <= rect.width - FF_LABEL_INSET || canvas->scene->options->fontwidth.given) {
            show_text(canvas, rect.x + FF_LABEL_INSET, rect.y + rect.height / 2, size,
                      ff_ink_on(box->fill));
            return;
        }
        room *= 0.95 * (rect.width - FF_LABEL_INSET) / width;
    }
}

static void draw_cut(struct canvas *canvas, const struct ff_panel *panel, const struct ff_box *box,
                     struct ff_rect rect)
{
    for (int dash = 0; dash < FF_CUT_DASHES; dash++)
        trace_rect(canvas->cr, ff_cut_dash(panel, rect, dash), 0);
    set_color(canvas->cr,
              box->style & FF_MATCHED ? FF_MATCH_MARK_COLOR : canvas->scene->theme.muted, 1);
    cairo_fill(canvas->cr);
}

static void draw_panel(struct canvas *canvas, const struct ff_panel *panel)
{
    const struct ff_scene *scene = canvas->scene;
    double squeeze = canvas->fit.squeeze, size = scene->font_size * squeeze;
    bool labelled = squeeze == 1 || size >= LEAST_FONT_SIZE;
    if (labelled)
        set_font(canvas, size, 0);
    for (size_t i = 0; i < panel->boxes.count + panel->bands.count; i++) {
        const struct ff_box *box = i < panel->boxes.count
                                       ? &panel->boxes.items[i]
                                       : &panel->bands.items[i - panel->boxes.count];
        if (box->state == FF_BOX_GATHERED || box->state == FF_BOX_HIDDEN)
            continue;
        struct ff_rect rect =
            ff_box_rect(scene, panel, box, canvas->fit.raster ? canvas->fit.scale : 100);
        double top = snap(canvas, rect.y * squeeze);
        double bottom =
            snap(canvas, (rect.y + (labelled ? rect.height : scene->row_height)) * squeeze);
        rect.y = top;
        rect.height = bottom - top;
        if (box->state == FF_BOX_CUT)
            draw_cut(canvas, panel, box, rect);
        if (rect.height <= 0 || box->state == FF_BOX_CUT)
            continue;
        draw_patch(canvas->cr, rect, labelled && rect.width >= FF_THIN_BOX ? 2 : 0, box->fill,
                   box->style);
        if (labelled)
            draw_label(canvas, box, rect, size);
    }
    if (panel->tag.text)
        draw_mark(canvas, &panel->tag, squeeze);
}

static void paint_background(cairo_t *cr, const struct ff_theme *theme, double height)
{
    const ff_color colors[] = {theme->background, theme->background_bottom};
    cairo_pattern_t *gradient = cairo_pattern_create_linear(0, 0, 0, height);
    for (int i = 0; i < 2; i++)
        cairo_pattern_add_color_stop_rgb(gradient, i, (colors[i] >> 16) / 255.0,
                                         (colors[i] >> 8 & 0xff) / 255.0,
                                         (colors[i] & 0xff) / 255.0);
    if (colors[0] == colors[1])
        set_color(cr, colors[0], 1);
    else
        cairo_set_source(cr, gradient);
    cairo_paint(cr);
    cairo_pattern_destroy(gradient);
}

double ff_fitted_height(const struct ff_page *page, struct ff_fit fit)
{
    return page->top + (page->height - page->top - FF_MARGIN) * fit.squeeze + FF_MARGIN;
}

cairo_status_t ff_cairo_draw(cairo_surface_t *surface, const struct ff_page *page,
                             struct ff_fit fit)
{
    const struct ff_scene *scene = page->scene;
    cairo_t *cr = cairo_create(surface);
    struct canvas canvas = {cr, scene, .fit = fit};
    cairo_scale(cr, fit.scale, fit.scale);
    paint_background(cr, &scene->theme, ff_fitted_height(page, fit));
    open_text(&canvas);
    ff_add_labelled_boxes(&canvas.neighbours, scene);
    cairo_translate(cr, snap(&canvas, FF_MARGIN), 0);
    for (size_t i = page->header; i < scene->marks.count; i++)
        draw_mark(&canvas, &scene->marks.items[i], 1);
    cairo_translate(cr, 0, snap(&canvas, page->top));
    for (size_t i = 0; i < page->header; i++)
        draw_mark(&canvas, &scene->marks.items[i], fit.squeeze);
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next)
        draw_panel(&canvas, panel);

    cairo_status_t status =
        canvas.label.failed || canvas.text.failed ? CAIRO_STATUS_NO_MEMORY : cairo_status(cr);
    g_object_unref(canvas.layout);
    pango_font_description_free(canvas.description);
    ff_neighbours_free(&canvas.neighbours);
    ff_buf_free(&canvas.label);
    ff_buf_free(&canvas.text);
    cairo_destroy(cr);
    return status;
}
