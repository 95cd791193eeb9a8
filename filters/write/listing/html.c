/* One page that needs no script and no network. */
#include <math.h>

#include "base/embed.h"
#include "base/escape.h"
#include "filters/write/listing/listing.h"

FF_EMBED(style, "filters/write/listing/style.css")

static void add_headings(struct ff_buf *out, const struct ff_listing *listing, const char *rest)
{
    ff_buf_text(out, "<table>\n<tr>");
    for (size_t cell = 0; cell < ff_listing_cell_count(listing); cell++)
        ff_buf_printf(out, "<th>%s</th>", ff_listing_heading(listing, cell));
    ff_buf_printf(out, "%s</tr>\n", rest);
}

static void add_cells(struct ff_buf *out, const struct ff_listing *listing,
                      const struct ff_listing_row *row, struct ff_buf *scratch)
{
    for (size_t cell = 0; cell < ff_listing_cell_count(listing); cell++) {
        ff_listing_cell(listing, row, cell, ff_listing_unit(listing), scratch);
        ff_buf_text(out, "<td>");
        ff_escape_xml(out, ff_buf_view(scratch));
        ff_buf_text(out, "</td>");
    }
}

static void add_contents(struct ff_buf *out, const struct ff_listing *listing,
                         struct ff_buf *scratch)
{
    ff_buf_text(out, "<nav>");
    add_headings(out, listing, "<th class=\"text\">function</th>");
    for (size_t i = 0; i < listing->rows.count; i++) {
        const struct ff_listing_row *row = &listing->rows.items[i];
        if (row->kind != FF_LISTING_FUNCTION)
            continue;
        ff_buf_text(out, "<tr>");
        add_cells(out, listing, row, scratch);
        ff_buf_printf(out, "<td class=\"text\"><a href=\"#f%zu\">", i);
        ff_escape_xml(out, ff_span_of(row->text));
        ff_buf_text(out, "</a></td></tr>\n");
    }
    ff_buf_text(out, "</table></nav>\n");
}

static void add_row(struct ff_buf *out, const struct ff_listing *listing,
                    const struct ff_listing_row *row, struct ff_buf *scratch)
{
    ff_buf_printf(out,
                  "<tr class=\"%s\" style=\"--depth:%u;--heat:", ff_listing_kind_name(row->kind),
                  row->depth);
    /* The root keeps small costs visible beside a large one. */
    ff_buf_fixed(out, sqrt(row->heat), 2);
    ff_buf_text(out, "\">");
    add_cells(out, listing, row, scratch);
    ff_buf_printf(out, "<td class=\"label\">%s</td><td class=\"text\">",
                  row->kind == FF_LISTING_GAP ? "\u22ee" : row->label);
    ff_escape_xml(out, ff_span_of(row->text));
    ff_buf_text(out, "</td></tr>\n");
}

static void add_paragraph(const struct ff_listing_output *output, struct ff_buf *scratch,
                          void (*word)(struct ff_buf *out, const struct ff_listing_output *output))
{
    scratch->len = 0;
    word(scratch, output);
    ff_buf_text(output->out, "<p>");
    ff_escape_xml(output->out, ff_buf_view(scratch));
    ff_buf_text(output->out, "</p>\n");
}

void ff_write_listing_html(const struct ff_listing_output *output)
{
    const struct ff_listing *listing = output->listing;
    struct ff_buf *out = output->out, scratch = {0};
    ff_buf_text(out,
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" "
                "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>Source of ");
    ff_escape_xml(out, ff_span_of(output->pattern));
    ff_buf_text(out, "</title>\n<style>\n");
    ff_buf_span(out, style());
    ff_buf_text(out, "</style>\n<h1>Source of <code>");
    ff_escape_xml(out, ff_span_of(output->pattern));
    ff_buf_text(out, "</code></h1>\n");
    add_paragraph(output, &scratch, ff_word_listing_total);
    if (output->shown > 1)
        add_contents(out, listing, &scratch);
    for (size_t i = 0; i < listing->rows.count; i++) {
        const struct ff_listing_row *row = &listing->rows.items[i];
        if (row->kind == FF_LISTING_FUNCTION) {
            ff_buf_printf(out, "<section id=\"f%zu\">", i);
            add_headings(out, listing, "<th></th><th></th>");
        }
        add_row(out, listing, row, &scratch);
        if (i + 1 == listing->rows.count || row[1].kind == FF_LISTING_FUNCTION)
            ff_buf_text(out, "</table></section>\n");
    }
    if (output->left_out)
        add_paragraph(output, &scratch, ff_word_listing_rest);
    ff_buf_text(out, "</html>\n");
    out->failed |= scratch.failed;
    ff_buf_free(&scratch);
}
