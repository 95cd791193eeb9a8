#include "render/cairo/canvas.h"

#include <math.h>

#include "base/parallel.h"

/* Smaller text cannot be read. */
#define LEAST_FONT_SIZE 5
/* Outlines and the letters of a label reach at most this many font sizes beyond their box. */
#define OVERHANG 2

/* One thread's drawing of the page, or of a band across it. */
struct pen {
    struct ff_canvas *canvas;
    const struct ff_scene *scene;
    struct ff_fit fit;
    cairo_t *cr;
    double top, bottom; /* what the surface shows, from the current origin */
};

static void set_color(cairo_t *cr, ff_color color, double opacity)
{
    cairo_set_source_rgba(cr, (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, opacity);
}

/* Here the font is known, so labels need not leave room for a wider one. */
static void measure_font(struct ff_canvas *canvas)
{
    const struct ff_scene *scene = canvas->page->scene;
    double size = scene->font_size;
    ff_font_estimate(&canvas->font, scene->options);
    ff_lettering_set_font(&canvas->lettering, size, false);
    for (char c = ' '; c < 0x7f && !scene->options->fontwidth.given; c++)
        canvas->font.ascii[c - ' '] =
            (float)(ff_lettering_set_text(&canvas->lettering, (struct ff_span){&c, 1}) / size);
}

static double snap(struct ff_fit fit, double length)
{
    return fit.raster ? round(length * fit.scale) / fit.scale : length;
}

static void move_origin(struct pen *pen, double x, double y)
{
    double left, right;
    cairo_translate(pen->cr, snap(pen->fit, x), snap(pen->fit, y));
    cairo_clip_extents(pen->cr, &left, &pen->top, &right, &pen->bottom);
}

static bool is_in_sight(const struct pen *pen, double y, double height, double overhang)
{
    return FF_MAX(y, y + height) + overhang >= pen->top &&
           FF_MIN(y, y + height) - overhang <= pen->bottom;
}

/* Call it with the canvas locked, and the text set. It unlocks the canvas. */
static void show_text(struct pen *pen, double x, double middle, double size, ff_color color)
{
    const struct ff_lettering *lettering = &pen->canvas->lettering;
    double y = snap(pen->fit, middle + ff_baseline(size));
    PangoLayoutLine *line = pango_layout_get_line_readonly(lettering->layout, 0);
    /* Before 1.18, cairo puts each glyph on a whole pixel, which spaces small text unevenly.
     * Outlines go where they belong; but some fonts, such as those for emoji, have none. */
    bool outlined = pen->fit.raster && !ff_span_has(ff_buf_view(&lettering->text), "\xf0\x9f");
    if (outlined && ff_pixels_write(pen->cr, &pen->canvas->stamps, line, x, y, color)) {
        pthread_mutex_unlock(&pen->canvas->lock);
        return;
    }
    set_color(pen->cr, color, 1);
    cairo_move_to(pen->cr, x, y);
    (outlined ? pango_cairo_layout_line_path : pango_cairo_show_layout_line)(pen->cr, line);
    pthread_mutex_unlock(&pen->canvas->lock);
    if (outlined)
        cairo_fill(pen->cr);
    cairo_new_path(pen->cr);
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

static void draw_patch(const struct pen *pen, struct ff_rect rect, double radius, ff_color fill,
                       unsigned style)
{
    cairo_t *cr = pen->cr;
    if (!pen->fit.raster || !ff_pixels_fill(cr, rect, radius, fill)) {
        trace_rect(cr, rect, radius);
        set_color(cr, fill, 1);
        cairo_fill(cr);
    }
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

static void draw_mark(struct pen *pen, const struct ff_mark *mark, double squeeze)
{
    cairo_t *cr = pen->cr;
    struct ff_rect rect = {mark->x, mark->y * squeeze, mark->width, mark->height * squeeze};
    if (!is_in_sight(pen, rect.y, rect.height,
                     mark->type == FF_MARK_TEXT ? OVERHANG * mark->size : 1))
        return;
    if (mark->type == FF_MARK_RECT) {
        draw_patch(pen, rect, mark->radius, mark->color, mark->style);
    } else if (mark->type == FF_MARK_LINE) {
        cairo_move_to(cr, rect.x, rect.y);
        cairo_rel_line_to(cr, rect.width, rect.height);
        set_color(cr, mark->color, 1);
        cairo_set_line_width(cr, 1);
        cairo_stroke(cr);
    } else {
        struct ff_lettering *lettering = &pen->canvas->lettering;
        double size = fmax(mark->size * squeeze, fmin(mark->size, LEAST_FONT_SIZE));
        ff_lock_soon(&pen->canvas->lock);
        ff_lettering_set_font(lettering, size, mark->style & FF_BOLD);
        double width = ff_lettering_set_text(lettering, ff_span_of(mark->text));
        show_text(pen, rect.x - width * mark->align / 2, rect.y, size, mark->color);
    }
}

/* 0 if the rows are too thin for labels. */
static double label_size(const struct ff_canvas *canvas)
{
    double size = canvas->page->scene->font_size * canvas->fit.squeeze;
    return canvas->fit.squeeze == 1 || size >= LEAST_FONT_SIZE ? size : 0;
}

static double label_room(const struct ff_canvas *canvas, const struct ff_box *box,
                         struct ff_rect rect)
{
    double size = label_size(canvas);
    return !size || box->state != FF_BOX_DRAWN || box->style & FF_UNLABELLED || rect.height <= 0
               ? 0
               : ff_label_room(rect, size);
}

/* Sets the text, and says whether there is any. */
static bool set_label(struct ff_canvas *canvas, const struct ff_box *box, double width, double room)
{
    ff_lettering_set_font(&canvas->lettering, label_size(canvas), false);
    if (box->style & FF_BAND) {
        ff_lettering_set_text(&canvas->lettering, box->name);
        return true;
    }
    /* Beyond ASCII, widths were only estimated. */
    for (int tries = 0; room > 0 && tries < 4; tries++) {
        ff_fit_label(&canvas->font, &canvas->neighbours, box->name, room, &canvas->label);
        if (!canvas->label.len)
            break;
        double needed = ff_lettering_set_text(&canvas->lettering, ff_buf_view(&canvas->label));
        if (needed <= width || canvas->page->scene->options->fontwidth.given)
            return true;
        room *= 0.95 * width / needed;
    }
    return false;
}

static void draw_label(struct pen *pen, const struct ff_box *box, struct ff_rect rect)
{
    double room = label_room(pen->canvas, box, rect);
    if (!room)
        return;
    ff_lock_soon(&pen->canvas->lock);
    if (set_label(pen->canvas, box, rect.width - FF_LABEL_INSET, room))
        show_text(pen, rect.x + FF_LABEL_INSET, rect.y + rect.height / 2, label_size(pen->canvas),
                  ff_ink_on(box->fill));
    else
        pthread_mutex_unlock(&pen->canvas->lock);
}

static void draw_cut(struct pen *pen, const struct ff_panel *panel, const struct ff_box *box,
                     struct ff_rect rect)
{
    for (int dash = 0; dash < FF_CUT_DASHES; dash++)
        trace_rect(pen->cr, ff_cut_dash(panel, rect, dash), 0);
    set_color(pen->cr, box->style & FF_MATCHED ? FF_MATCH_MARK_COLOR : pen->scene->theme.muted, 1);
    cairo_fill(pen->cr);
}

static void draw_box(struct pen *pen, const struct ff_placed_box *placed)
{
    const struct ff_box *box = placed->box;
    struct ff_rect rect = placed->rect;
    double size = label_size(pen->canvas);
    double overhang = rect.width < FF_THIN_BOX ? 1 : FF_MAX(OVERHANG * size - rect.height, 1);
    if (!is_in_sight(pen, rect.y, rect.height,
                     box->state == FF_BOX_CUT ? pen->scene->row_height + FF_MARGIN : overhang))
        return;
    if (box->state == FF_BOX_CUT) {
        draw_cut(pen, placed->panel, box, rect);
    } else if (rect.height > 0) {
        draw_patch(pen, rect, size && rect.width >= FF_THIN_BOX ? 2 : 0, box->fill, box->style);
        draw_label(pen, box, rect);
    }
}

/* Lists the boxes that are drawn. A label's first fitting may affect later ones, so all are fitted
 * here, before the threads come to them in any order. */
static bool place_boxes(struct ff_canvas *canvas, const struct ff_panel *panel)
{
    const struct ff_scene *scene = canvas->page->scene;
    struct ff_fit fit = canvas->fit;
    for (size_t i = 0; i < panel->boxes.count + panel->bands.count; i++) {
        const struct ff_box *box = i < panel->boxes.count
                                       ? &panel->boxes.items[i]
                                       : &panel->bands.items[i - panel->boxes.count];
        if (box->state == FF_BOX_GATHERED || box->state == FF_BOX_HIDDEN)
            continue;
        struct ff_rect rect = ff_box_rect(scene, panel, box, fit.raster ? fit.scale : 100);
        double bottom = rect.y + (label_size(canvas) ? rect.height : scene->row_height);
        rect.y = snap(fit, rect.y * fit.squeeze);
        rect.height = snap(fit, bottom * fit.squeeze) - rect.y;
        if (!FF_PUSH(canvas->boxes, (struct ff_placed_box){panel, box, rect}))
            return false;
        double room = label_room(canvas, box, rect);
        if (room && !(box->style & FF_BAND))
            ff_fit_label(&canvas->font, &canvas->neighbours, box->name, room, &canvas->label);
    }
    return true;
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

cairo_status_t ff_canvas_open(struct ff_canvas *canvas, const struct ff_page *page,
                              struct ff_fit fit, cairo_surface_t *surface)
{
    const struct ff_scene *scene = page->scene;
    *canvas = (struct ff_canvas){.page = page, .fit = fit, .lock = PTHREAD_MUTEX_INITIALIZER};
    cairo_t *cr = cairo_create(surface);
    cairo_scale(cr, fit.scale, fit.scale);
    ff_lettering_open(&canvas->lettering, page->fonts, cr, scene->options);
    cairo_destroy(cr);
    measure_font(canvas);
    ff_add_labelled_boxes(&canvas->neighbours, scene);
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next)
        if (!place_boxes(canvas, panel))
            return CAIRO_STATUS_NO_MEMORY;
    return CAIRO_STATUS_SUCCESS;
}

cairo_status_t ff_canvas_draw(struct ff_canvas *canvas, cairo_surface_t *surface)
{
    const struct ff_page *page = canvas->page;
    const struct ff_scene *scene = page->scene;
    struct ff_fit fit = canvas->fit;
    struct pen pen = {.canvas = canvas, .scene = scene, .fit = fit, .cr = cairo_create(surface)};
    cairo_scale(pen.cr, fit.scale, fit.scale);
    paint_background(pen.cr, &scene->theme, ff_fitted_height(page, fit));
    move_origin(&pen, FF_MARGIN, 0);
    for (size_t i = page->header; i < scene->marks.count; i++)
        draw_mark(&pen, &scene->marks.items[i], 1);
    move_origin(&pen, 0, page->top);
    for (size_t i = 0; i < page->header; i++)
        draw_mark(&pen, &scene->marks.items[i], fit.squeeze);
    size_t next = 0;
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next) {
        for (; next < canvas->boxes.count && canvas->boxes.items[next].panel == panel; next++)
            draw_box(&pen, &canvas->boxes.items[next]);
        if (panel->tag.text)
            draw_mark(&pen, &panel->tag, fit.squeeze);
    }
    cairo_status_t status = cairo_status(pen.cr);
    cairo_destroy(pen.cr);
    return status;
}

cairo_status_t ff_canvas_close(struct ff_canvas *canvas, cairo_status_t status)
{
    if (!status && (canvas->label.failed || canvas->lettering.text.failed))
        status = CAIRO_STATUS_NO_MEMORY;
    ff_stamps_free(&canvas->stamps);
    ff_lettering_close(&canvas->lettering);
    ff_neighbours_free(&canvas->neighbours);
    ff_buf_free(&canvas->label);
    free(canvas->boxes.items);
    pthread_mutex_destroy(&canvas->lock);
    return status;
}
