#include "render/cairo/pixels.h"

#include <math.h>

/* A glyph is drawn at this many places within a pixel. Whole pixels space small text unevenly. */
enum { PHASES = 4 };
enum { OPAQUE = 255, MAX_STAMP_SIDE = 256 };

/* How much of each pixel a glyph covers. `left` and `top` count from its origin. */
struct ff_stamp {
    PangoFont *font;
    int left, top, width, height;
    uint8_t *coverage;
};

/* The part of the picture that a surface shows, which starts at the row `top`. */
struct band {
    unsigned char *data;
    int stride, width, top, bottom;
};

static struct band band_of(cairo_t *cr)
{
    cairo_surface_t *surface = cairo_get_target(cr);
    double x, y;
    cairo_surface_flush(surface);
    cairo_surface_get_device_offset(surface, &x, &y);
    return (struct band){cairo_image_surface_get_data(surface),
                         cairo_image_surface_get_stride(surface),
                         cairo_image_surface_get_width(surface), (int)-y,
                         (int)-y + cairo_image_surface_get_height(surface)};
}

static uint32_t *row_of(struct band band, int y)
{
    return (uint32_t *)(band.data + (ptrdiff_t)(y - band.top) * band.stride);
}

/* Red and blue are worked out together. */
static inline uint32_t blend(uint32_t under, ff_color color, unsigned coverage)
{
    unsigned over = coverage + coverage / 128, rest = 256 - over;
    uint32_t outer = (color & 0xff00ff) * over + (under & 0xff00ff) * rest + 0x800080;
    uint32_t green = (color & 0xff00) * over + (under & 0xff00) * rest + 0x8000;
    return 0xff000000 | (outer >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}

static bool is_whole(double number)
{
    return fabs(number - round(number)) < 1.0 / 512;
}

/* In pixels. */
struct box {
    double left, top, right, bottom, radius;
};

static double share_covered(struct box box, int x, int y)
{
    double share = FF_MIN(box.right, x + 1) - FF_MAX(box.left, x);
    /* How far the pixel's middle lies beyond the centre of a rounded corner. */
    double across = box.radius - FF_MIN(x + 0.5 - box.left, box.right - x - 0.5);
    double along = box.radius - FF_MIN(y + 0.5 - box.top, box.bottom - y - 0.5);
    if (across > 0 && along > 0)
        share = FF_MIN(share, box.radius + 0.5 - sqrt(across * across + along * along));
    return FF_MAX(share, 0);
}

static void fill_row(uint32_t *row, struct box box, int y, ff_color color)
{
    int inner_start = (int)(box.left + box.radius) + 1, inner_end = (int)(box.right - box.radius);
    for (int x = (int)box.left; x < box.right; x++) {
        if (x == inner_start && x < inner_end) {
            for (; x < inner_end - 1; x++)
                row[x] = blend(0, color, OPAQUE);
        }
        row[x] = blend(row[x], color, (unsigned)(share_covered(box, x, y) * OPAQUE + 0.5));
    }
}

bool ff_pixels_fill(cairo_t *cr, struct ff_rect rect, double radius, ff_color color)
{
    struct band band = band_of(cr);
    struct box box = {rect.x, rect.y, rect.x + rect.width, rect.y + rect.height,
                      FF_MAX(FF_MIN(radius, FF_MIN(rect.width, rect.height) / 2), 0)};
    cairo_user_to_device(cr, &box.left, &box.top);
    cairo_user_to_device(cr, &box.right, &box.bottom);
    cairo_user_to_device_distance(cr, &box.radius, &(double){0});
    if (!band.data || !is_whole(box.top) || !is_whole(box.bottom) ||
        !(box.left >= 0 && box.left <= box.right) || box.right > band.width || box.top > box.bottom)
        return false;
    int first = (int)fmin(fmax(round(box.top), band.top), band.bottom);
    int end = (int)fmax(fmin(round(box.bottom), band.bottom), band.top);
    for (int y = first; y < end; y++)
        fill_row(row_of(band, y), box, y, color);
    cairo_surface_mark_dirty(cairo_get_target(cr));
    return true;
}

static void trace_glyph(cairo_t *cr, PangoFont *font, PangoGlyph glyph, double scale, double x,
                        double y)
{
    cairo_translate(cr, x, y);
    cairo_scale(cr, scale, scale);
    cairo_set_scaled_font(cr, pango_cairo_font_get_scaled_font(PANGO_CAIRO_FONT(font)));
    cairo_glyph_path(cr, &(cairo_glyph_t){glyph, 0, 0}, 1);
    cairo_identity_matrix(cr);
}

static bool make_stamp(struct ff_stamps *stamps, struct ff_stamp *stamp, PangoGlyph glyph,
                       double scale, double shift)
{
    PangoRectangle ink;
    pango_font_get_glyph_extents(stamp->font, glyph, &ink, NULL);
    double unit = scale / PANGO_SCALE;
    if (fmax(ink.width, ink.height) * unit > MAX_STAMP_SIDE)
        return false;
    /* The margins allow for hinting, and for the shift. */
    stamp->left = (int)floor(ink.x * unit) - 1;
    stamp->top = (int)floor(ink.y * unit) - 1;
    stamp->height = (int)ceil(ink.height * unit) + 3;
    stamp->width = cairo_format_stride_for_width(CAIRO_FORMAT_A8, (int)ceil(ink.width * unit) + 4);
    size_t size = (size_t)stamp->width * (size_t)stamp->height;
    if (!(stamp->coverage = ff_arena_alloc(&stamps->coverage, size)))
        return false;
    cairo_surface_t *surface =
        cairo_image_surface_create_for_data(memset(stamp->coverage, 0, size), CAIRO_FORMAT_A8,
                                            stamp->width, stamp->height, stamp->width);
    cairo_t *cr = cairo_create(surface);
    trace_glyph(cr, stamp->font, glyph, scale, shift - stamp->left, -stamp->top);
    cairo_fill(cr);
    bool made = !cairo_status(cr);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);
    return made;
}

/* NULL if it cannot be made. The pointer lasts until the next call. */
static const struct ff_stamp *stamp_of(struct ff_stamps *stamps, PangoFont *font, PangoGlyph glyph,
                                       double scale, unsigned phase)
{
    uint64_t key = (uint64_t)glyph * PHASES + phase;
    uint32_t id = ff_map_get(&stamps->by_glyph, (uintptr_t)font, key);
    if (id != FF_NONE)
        return &stamps->all.items[id];
    struct ff_stamp stamp = {.font = font};
    id = (uint32_t)stamps->all.count;
    if (!make_stamp(stamps, &stamp, glyph, scale, (double)phase / PHASES) ||
        !FF_PUSH(stamps->all, stamp))
        return NULL;
    g_object_ref(font); /* so that no other font gets its address */
    ff_map_put(&stamps->by_glyph, (uintptr_t)font, key, id);
    return &stamps->all.items[id];
}

static void press(struct band band, const struct ff_stamp *stamp, int x, int y, ff_color color)
{
    int left = x + stamp->left, top = y + stamp->top;
    for (y = FF_MAX(top, band.top); y < FF_MIN(top + stamp->height, band.bottom); y++) {
        const uint8_t *coverage = stamp->coverage + (ptrdiff_t)(y - top) * stamp->width;
        uint32_t *row = row_of(band, y);
        for (x = FF_MAX(left, 0); x < FF_MIN(left + stamp->width, band.width); x++)
            row[x] = blend(row[x], color, coverage[x - left]);
    }
}

/* With no `band`, it only makes the stamps. Pango draws a box for a glyph that no font has. */
static bool stamp_line(const struct band *band, struct ff_stamps *stamps, PangoLayoutLine *line,
                       double x, int y, double scale, ff_color color)
{
    enum { FAR_OUTSIDE = 1 << 20 };
    for (const GSList *link = line->runs; link; link = link->next) {
        const PangoGlyphItem *run = link->data;
        for (int i = 0; i < run->glyphs->num_glyphs; i++) {
            const PangoGlyphInfo *info = &run->glyphs->glyphs[i];
            double phases = round((x + info->geometry.x_offset * scale / PANGO_SCALE) * PHASES);
            double pixel = floor(phases / PHASES);
            x += info->geometry.width * scale / PANGO_SCALE;
            if (info->glyph == PANGO_GLYPH_EMPTY || fabs(pixel) > FAR_OUTSIDE)
                continue;
            const struct ff_stamp *stamp =
                info->glyph & PANGO_GLYPH_UNKNOWN_FLAG || info->geometry.y_offset
                    ? NULL
                    : stamp_of(stamps, run->item->analysis.font, info->glyph, scale,
                               (unsigned)(phases - pixel * PHASES));
            if (!stamp)
                return false;
            if (band)
                press(*band, stamp, (int)pixel, y, color);
        }
    }
    return true;
}

bool ff_pixels_write(cairo_t *cr, struct ff_stamps *stamps, PangoLayoutLine *line, double x,
                     double y, ff_color color)
{
    struct band band = band_of(cr);
    cairo_matrix_t matrix;
    cairo_get_matrix(cr, &matrix);
    cairo_user_to_device(cr, &x, &y);
    int baseline = (int)lround(y);
    if (!band.data || !stamp_line(NULL, stamps, line, x, baseline, matrix.xx, color))
        return false;
    stamp_line(&band, stamps, line, x, baseline, matrix.xx, color);
    cairo_surface_mark_dirty(cairo_get_target(cr));
    return true;
}

void ff_stamps_free(struct ff_stamps *stamps)
{
    for (size_t i = 0; i < stamps->all.count; i++)
        g_object_unref(stamps->all.items[i].font);
    free(stamps->all.items);
    ff_map_free(&stamps->by_glyph);
    ff_arena_free(&stamps->coverage);
}
