#include "render/explorer/html.h"

#include "analysis/lines/line_costs.h"
#include "base/embed.h"
#include "render/explorer/payload.h"
#include "render/options.h"

FF_EMBED(page_body, "render/explorer/web/page.html")
FF_EMBED(page_style, "render/explorer/web/style.css")
/* mk/explorer.mk makes these two: the modules joined, and their SHA-256 in hexadecimal. */
FF_EMBED(page_script, "explorer-bundle.js")
FF_EMBED(script_digest, "explorer-bundle.sha256")

enum { DIGEST_SIZE = 32 };

static void add_base64(struct ff_buf *out, struct ff_span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum { STEP = 3 << 10 };
    for (; bytes.len && ff_buf_reserve(out, STEP / 3 * 4); bytes = ff_span_from(bytes, STEP)) {
        const uint8_t *from = (const uint8_t *)bytes.ptr, *end = from + FF_MIN(bytes.len, STEP);
        char *into = out->data + out->len;
        for (size_t left; (left = (size_t)(end - from)); from += FF_MIN(left, 3)) {
            uint32_t group = (uint32_t)(from[0] << 16 | (left > 1 ? from[1] << 8 : 0) |
                                        (left > 2 ? from[2] : 0));
            *into++ = digits[group >> 18];
            *into++ = digits[group >> 12 & 63];
            *into++ = (char)(left > 1 ? digits[group >> 6 & 63] : '=');
            *into++ = (char)(left > 2 ? digits[group & 63] : '=');
        }
        out->len = (size_t)(into - out->data);
    }
}

static void add_policy(struct ff_buf *out, bool served)
{
    char digest[DIGEST_SIZE];
    for (size_t i = 0; i < DIGEST_SIZE; i++) {
        uint64_t byte = 0;
        ff_span_hex_to_u64(ff_span_head(ff_span_from(script_digest(), 2 * i), 2), &byte);
        digest[i] = (char)byte;
    }
    ff_buf_text(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "script-src 'sha256-");
    add_base64(out, (struct ff_span){digest, sizeof digest});
    ff_buf_printf(out,
                  "'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
                  "form-action 'none'%s\">\n",
                  served ? "; connect-src 'self'" : "");
}

/* Nothing from the profile is in the markup: it all travels inside `data`, as base64. */
static void add_page(struct ff_buf *out, const struct ff_buf *data)
{
    ff_buf_text(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    add_policy(out, !data);
    ff_buf_text(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta name=\"generator\" content=\"flamefold\">\n"
                     "<title>flamefold</title>\n"
                     "<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg "
                     "xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
                     "%3Cpath fill='%23e8502f' d='M0 11h16v4H0z'/%3E"
                     "%3Cpath fill='%23f58a2e' d='M0 6h7v4H0zm8 0h6v4H8z'/%3E"
                     "%3Cpath fill='%23f9bd3b' d='M2 1h5v4H2zm6 0h3v4H8z'/%3E%3C/svg%3E\">\n"
                     "<style>\n");
    ff_buf_span(out, page_style());
    ff_buf_text(out, "</style>\n</head>\n");
    ff_buf_span(out, page_body());
    if (data) {
        ff_buf_text(out, "<script id=\"data\" type=\"application/gzip\">");
        add_base64(out, ff_buf_view(data));
        ff_buf_text(out, "</script>\n");
    }
    ff_buf_text(out, "<script type=\"module\">");
    ff_buf_span(out, page_script());
    ff_buf_text(out, "</script>\n</body>\n</html>\n");
}

void ff_html_served_page(struct ff_buf *out)
{
    add_page(out, NULL);
}

static bool write_html(const struct ff_write *write)
{
    struct ff_buf data = {0};
    struct ff_sink gzip;
    if (!ff_draw_check(write->options.draw, write->err) ||
        !ff_sink_open_memory(&gzip, &data, FF_COMPRESS_GZIP, write->err))
        return false;
    gzip.threads = write->sink->threads;
    gzip.level = FF_PAYLOAD_GZIP_LEVEL;
    bool ok = ff_payload_write(&gzip.buf, &gzip, write->profile, &write->options, gzip.threads,
                               write->err);
    if (ok)
        ok = ff_sink_commit(&gzip, write->err);
    else
        ff_sink_discard(&gzip);
    if (ok)
        add_page(&write->sink->buf, &data);
    ff_buf_free(&data);
    return ok;
}

static unsigned wants(const struct ff_write_options *options)
{
    return FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS |
           (options->draw->source ? FF_WANTS_OF_LINES : 0);
}

const struct ff_writer ff_html_writer = {
    .wants_with = wants,
    .by_function = true,
    .needs_call_order = ff_whatever_the_options,
    .write = write_html,
};
