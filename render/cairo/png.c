/* cairo's own PNG writer tries five filters on every row and deflates on one thread, which takes
 * twice as long as the drawing. */
#include "render/cairo/png.h"

#include <endian.h>
#include <stdatomic.h>
#include <zlib.h>

#include "base/compression/deflate.h"
#include "base/parallel.h"

/* The bands depend on the picture alone, so its pixels do not depend on the number of threads. */
enum { MIN_BAND_HEIGHT = 112, MAX_BANDS = 64 };
enum {
    CHANNELS = 3,
    BIT_DEPTH = 8,
    TRUE_COLOR = 2,
    NO_FILTER = 0,
    UP_FILTER = 2,
    DEFLATE_LEVEL = 2
};

struct picture {
    struct ff_canvas *canvas;
    int width, height, band_height;
    uint8_t *rows; /* as PNG has them: each a filter's number, and then the pixels */
    size_t row_size;
    atomic_int next_top, status;
};

/* Flat colours and letters repeat exactly, so they deflate best with no filter. Only a row that is
 * nearly the one above does better as the difference from it. */
static bool is_like_above(const uint32_t *pixels, const uint32_t *above, size_t width)
{
    enum { EDGES_FOR_A_CHANGE = 8 };
    size_t changes = 0, edges = 0;
    for (size_t x = 1; x < width; x++) {
        changes += pixels[x] != above[x];
        edges += pixels[x] != pixels[x - 1];
    }
    return changes * EDGES_FOR_A_CHANGE <= edges;
}

/* `above` may be NULL. */
static void pack_row(uint8_t *into, const uint32_t *pixels, const uint32_t *above, size_t width)
{
    bool up = above && is_like_above(pixels, above, width);
    *into++ = up ? UP_FILTER : NO_FILTER;
    for (size_t x = 0; x < width; x++, into += CHANNELS) {
        uint32_t pixel = pixels[x], base = up ? above[x] : 0;
        into[0] = (uint8_t)((pixel >> 16) - (base >> 16));
        into[1] = (uint8_t)((pixel >> 8) - (base >> 8));
        into[2] = (uint8_t)(pixel - base);
    }
}

static cairo_status_t draw_band(struct picture *picture, cairo_surface_t *surface, int top)
{
    cairo_surface_set_device_offset(surface, 0, -top);
    cairo_status_t status = ff_canvas_draw(picture->canvas, surface);
    if (status)
        return status;
    cairo_surface_flush(surface);
    const unsigned char *row = cairo_image_surface_get_data(surface), *above = NULL;
    for (int y = top; y < FF_MIN(top + picture->band_height, picture->height); y++) {
        pack_row(picture->rows + (size_t)y * picture->row_size, (const uint32_t *)row,
                 (const uint32_t *)above, (size_t)picture->width);
        above = row;
        row += cairo_image_surface_get_stride(surface);
    }
    return CAIRO_STATUS_SUCCESS;
}

static void draw_bands(void *context, unsigned thread)
{
    (void)thread;
    struct picture *picture = context;
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, picture->width, picture->band_height);
    for (int top;
         (top = atomic_fetch_add(&picture->next_top, picture->band_height)) < picture->height;) {
        cairo_status_t status = draw_band(picture, surface, top);
        if (status)
            picture->status = (int)status;
    }
    cairo_surface_destroy(surface);
}

static void add_u32(struct ff_buf *out, uint32_t number)
{
    number = htobe32(number);
    ff_buf_add(out, &number, sizeof number);
}

static void add_chunk(struct ff_sink *sink, const char type[4], struct ff_span data)
{
    add_u32(&sink->buf, (uint32_t)data.len);
    ff_buf_add(&sink->buf, type, 4);
    ff_sink_write(sink, data.ptr, data.len);
    uLong checksum = crc32_z(0, (const Bytef *)type, 4);
    add_u32(&sink->buf, (uint32_t)crc32_z(checksum, (const Bytef *)data.ptr, data.len));
}

static bool add_file(struct ff_sink *sink, const struct picture *picture)
{
    struct ff_buf header = {0}, data = {0};
    add_u32(&header, (uint32_t)picture->width);
    add_u32(&header, (uint32_t)picture->height);
    ff_buf_add(&header, (const char[5]){BIT_DEPTH, TRUE_COLOR}, 5);
    struct ff_deflate stream = {.format = FF_DEFLATE_ZLIB, .level = DEFLATE_LEVEL};
    struct ff_span rows = {(const char *)picture->rows,
                           picture->row_size * (size_t)picture->height};
    bool ok = !header.failed && ff_deflate_feed(&stream, rows, true, sink->threads, &data);
    if (ok) {
        ff_buf_text(&sink->buf, "\x89PNG\r\n\x1a\n");
        add_chunk(sink, "IHDR", ff_buf_view(&header));
        add_chunk(sink, "IDAT", ff_buf_view(&data));
        add_chunk(sink, "IEND", FF_SPAN(""));
    }
    ff_deflate_free(&stream);
    ff_buf_free(&header);
    ff_buf_free(&data);
    return ok;
}

cairo_status_t ff_png_write(struct ff_sink *sink, struct ff_canvas *canvas, int width, int height)
{
    struct picture picture = {.canvas = canvas,
                              .width = width,
                              .height = height,
                              .band_height = FF_MAX(height / MAX_BANDS + 1, MIN_BAND_HEIGHT),
                              .row_size = 1 + (size_t)width * CHANNELS};
    picture.rows = ff_zeroed((size_t)height, picture.row_size);
    if (!picture.rows)
        return CAIRO_STATUS_NO_MEMORY;
    unsigned bands = (unsigned)((height + picture.band_height - 1) / picture.band_height);
    ff_parallel(FF_MIN(FF_MAX(sink->threads, 1), bands), draw_bands, &picture);
    cairo_status_t status = (cairo_status_t)picture.status;
    if (!status && !add_file(sink, &picture))
        status = CAIRO_STATUS_NO_MEMORY;
    free(picture.rows);
    return status;
}
