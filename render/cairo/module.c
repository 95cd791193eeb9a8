/* PNG and PDF: finds a size that the format allows, and draws the page at it. */
#include <cairo-pdf.h>
#include <math.h>

#include "base/escape.h"
#include "base/module.h"
#include "base/version.h"
#include "render/cairo/png.h"

/* The longest side of a cairo image, and as many pixels as take 512 MiB. */
#define MAX_SIDE 32767
#define MAX_AREA 134217728.0
/* The longest side of a page that PDF viewers must accept, in points. */
#define MAX_PAGE 14400
#define POINTS_PER_PIXEL 0.75

static cairo_status_t write_bytes(void *context, const unsigned char *bytes, unsigned len)
{
    struct ff_sink *sink = context;
    ff_buf_add(&sink->buf, bytes, len);
    return sink->buf.failed ? CAIRO_STATUS_WRITE_ERROR : CAIRO_STATUS_SUCCESS;
}

static bool check(cairo_status_t status, const struct ff_write *write)
{
    return !status || ff_fail(write->err, "cannot draw %s: %s", write->sink->name,
                              cairo_status_to_string(status));
}

/* Makes the page no taller than `height` of its own pixels, by thinning its rows. */
static double squeeze_into(const struct ff_page *page, double height)
{
    double fixed = page->top + FF_MARGIN;
    return page->height <= height ? 1 : fmax(height - fixed, 1) / (page->height - fixed);
}

static bool write_png(const struct ff_page *page, const struct ff_write *write)
{
    const struct ff_number *asked = &page->scene->options->scale;
    double wanted = asked->given ? asked->value : 1;
    /* Lower the pixel density first, since that keeps every label. */
    double fitting = fmin(MAX_SIDE / page->height, sqrt(MAX_AREA / page->width / page->height));
    struct ff_fit fit = {fmin(fmin(wanted, fmax(fitting, 1)), MAX_SIDE / page->width), 1, true};
    double width = fmax(round(page->width * fit.scale), 1);
    double most = fmin(MAX_SIDE, floor(MAX_AREA / width));
    if (fitting < fit.scale)
        fit.squeeze = squeeze_into(page, most / fit.scale);
    double height = fmin(round(ff_fitted_height(page, fit) * fit.scale), most);
    if (fit.scale < wanted || fit.squeeze < 1)
        ff_warn(write->diag,
                "%s: %.0f x %.0f pixels is too large for a PNG, so it is shrunk to %.0f x %.0f; "
                "--minwidth or --max-depth make a graph lower, and SVG has no limit",
                write->sink->name, page->width * wanted, page->height * wanted, width, height);
    struct ff_canvas canvas;
    cairo_surface_t *sample = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    cairo_status_t status = ff_canvas_open(&canvas, page, fit, sample);
    cairo_surface_destroy(sample);
    if (!status)
        status = ff_png_write(write->sink, &canvas, (int)width, (int)fmax(height, 1));
    return check(ff_canvas_close(&canvas, status), write);
}

static void set_metadata(cairo_surface_t *surface, cairo_pdf_metadata_t key, const char *text)
{
    struct ff_buf plain = {0};
    ff_escape_plain(&plain, ff_span_of(text ? text : ""));
    if (plain.len)
        cairo_pdf_surface_set_metadata(surface, key, ff_buf_string(&plain));
    ff_buf_free(&plain);
}

static bool write_pdf(const struct ff_page *page, const struct ff_write *write)
{
    /* A PDF scales down without loss, until the page is too narrow for a viewer to zoom into. */
    double scale = fmin(POINTS_PER_PIXEL, fmax(MAX_PAGE / page->height, POINTS_PER_PIXEL / 8));
    struct ff_fit fit = {fmin(scale, MAX_PAGE / page->width), 1, false};
    if (MAX_PAGE / page->height < fit.scale) {
        fit.squeeze = squeeze_into(page, MAX_PAGE / fit.scale);
        ff_warn(write->diag,
                "%s: the graph is too tall for a PDF page, so its rows are thinned; --minwidth or "
                "--max-depth make it lower, and SVG has no limit",
                write->sink->name);
    }
    cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(
        write_bytes, write->sink, page->width * fit.scale, ff_fitted_height(page, fit) * fit.scale);
    set_metadata(surface, CAIRO_PDF_METADATA_TITLE, page->scene->title);
    set_metadata(surface, CAIRO_PDF_METADATA_SUBJECT, page->scene->options->notes);
    set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "flamefold " FF_VERSION);
    /* With no date in it, the same input gives the same bytes. */
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
    struct ff_canvas canvas;
    cairo_status_t status = ff_canvas_open(&canvas, page, fit, surface);
    status = ff_canvas_close(&canvas, status ? status : ff_canvas_draw(&canvas, surface));
    cairo_surface_finish(surface);
    if (!status)
        status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return check(status, write);
}

static void *load_fonts(const struct ff_draw_options *options)
{
    return ff_load_fonts(options);
}

FF_EXPORT const struct ff_cairo_api ff_module = {load_fonts, g_object_unref, write_png, write_pdf};
