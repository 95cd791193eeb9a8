#include "render/svg/boxes.h"

#include "base/io/pieces.h"
#include "base/parallel.h"
#include "profile/kind.h"
#include "render/svg/markup.h"

/* A box takes about this many bytes. */
enum { BOX_SIZE = 256, BOXES_IN_A_PIECE = FF_PIECE_SIZE / BOX_SIZE };

static ff_color ink_on(struct ff_svg *svg, ff_color fill)
{
    size_t slot = fill % FF_COUNT(svg->inks);
    if (svg->inks[slot].fill != fill + 1) {
        svg->inks[slot].fill = fill + 1;
        svg->inks[slot].ink = ff_ink_on(fill);
    }
    return svg->inks[slot].ink;
}

void ff_svg_add_patch(struct ff_svg *svg, struct ff_rect rect, double radius, ff_color fill,
                      unsigned style)
{
    struct ff_buf *out = svg->out;
    open_rect(out, rect, radius);
    color_attribute(out, "fill", fill);
    if (style & FF_BAND) {
        color_attribute(out, "stroke", ink_on(svg, fill));
        number_attribute(out, "stroke-opacity", FF_BAND_OPACITY);
        text_attribute(out, "stroke-dasharray", "3 2");
    } else if (style & FF_OUTLINED) {
        color_attribute(out, "stroke", ink_on(svg, fill));
        number_attribute(out, "stroke-width", fmin(rect.width / 4, 1));
    }
    ff_buf_text(out, "/>");
    if (style & FF_HATCHED) {
        open_rect(out, rect, radius);
        ff_buf_printf(out, " fill=\"url(#hatch-%s)\"/>",
                      ink_on(svg, fill) == 0xffffff ? "white" : "black");
    }
}

static bool is_printable(char c)
{
    return c >= ' ' && c < 0x7f;
}

/* Returns whether the script can recover the name from the title: the text before its last " (". */
static bool title_tells_name(struct ff_svg *svg, const struct ff_box *box, struct ff_span shown,
                             struct ff_span hover)
{
    if (shown.len != box->name.len || !hover.len || ff_span_has(ff_span_split(&hover, '\n'), " ("))
        return false;
    struct ff_span rest = ff_span_from(shown, ff_ordinary_length(shown));
    if (!rest.len || ff_span_all(rest, is_printable))
        return true;
    svg->scratch.len = 0;
    ff_escape_plain(&svg->scratch, shown);
    return ff_span_equal(ff_buf_view(&svg->scratch), shown);
}

static void exact_name_attribute(struct ff_buf *out, struct ff_span name)
{
    open_attribute(out, "data-n");
    for (size_t i = 0; i < name.len; i++) {
        if (is_printable(name.ptr[i]) && !strchr("%<>&\"", name.ptr[i]))
            ff_buf_byte(out, name.ptr[i]);
        else
            ff_buf_printf(out, "%%%02X", (unsigned char)name.ptr[i]);
    }
    ff_buf_byte(out, '"');
}

static void add_title(struct ff_buf *out, struct ff_span name, struct ff_span rest)
{
    ff_escape_xml(out, name);
    if (!rest.len)
        return;
    ff_buf_text(out, " (");
    ff_escape_xml(out, ff_span_split(&rest, '\n'));
    ff_buf_text(out, rest.len ? ")\n" : ")");
    add_lines(out, rest);
}

static void add_label(struct ff_svg *svg, const struct ff_box *box, struct ff_rect rect)
{
    double size = svg->scene->font_size, room = ff_label_room(rect, size);
    if (!room || box->state != FF_BOX_DRAWN || box->style & FF_UNLABELLED)
        return;
    svg->label.len = 0;
    if (box->style & FF_BAND) {
        ff_buf_span(&svg->label, box->name);
    } else {
        ff_lock_soon(&svg->labels->lock);
        ff_fit_label(&svg->font, &svg->labels->neighbours, box->name, room, &svg->label);
        pthread_mutex_unlock(&svg->labels->lock);
    }
    if (!svg->label.len)
        return;
    ff_buf_text(svg->out, "<text");
    number_attribute(svg->out, "x", rect.x + FF_LABEL_INSET);
    number_attribute(svg->out, "y", round(rect.y + rect.height / 2 + ff_baseline(size)));
    ff_buf_byte(svg->out, '>');
    ff_escape_xml(svg->out, ff_buf_view(&svg->label));
    ff_buf_text(svg->out, "</text>");
}

static struct ff_span hover_of(struct ff_svg *svg, const struct ff_panel *panel,
                               const struct ff_box *box)
{
    if (box->hover || !panel->describe)
        return ff_span_of(box->hover ? box->hover : "");
    svg->hover.len = 0;
    panel->describe(panel->context, box, &svg->hover);
    return ff_buf_view(&svg->hover);
}

static void add_box(struct ff_svg *svg, const struct ff_panel *panel, const struct ff_box *box)
{
    struct ff_buf *out = svg->out;
    const struct ff_name_attributes *own = ff_nameattr_find(svg->nameattr, box->name);
    bool is_link = own && own->is_link, has_own_title = own && own->title.len;
    struct ff_span shown = ff_without_suffix(box->name), hover = hover_of(svg, panel, box);

    ff_buf_text(out, is_link ? "<a" : "<g");
    number_attribute(out, "data-d", box->depth);
    value_attribute(out, "data-x", box->offset);
    value_attribute(out, "data-w", box->weight);
    if (box->style & FF_MATCHED && box->state == FF_BOX_CUT)
        text_attribute(out, "data-highlight", "true");
    if (box->self)
        value_attribute(out, "data-s", box->self);
    if (box->band)
        number_attribute(out, "data-b", box->band);
    text_attribute(out, "display", box->state == FF_BOX_DRAWN ? NULL : "none");
    if (has_own_title || !title_tells_name(svg, box, shown, hover))
        exact_name_attribute(out, box->name);
    if (ink_on(svg, box->fill) != svg->usual_ink)
        color_attribute(out, "fill", ink_on(svg, box->fill));
    if (own)
        ff_buf_span(out, own->xml);
    ff_buf_text(out, "><title>");
    add_title(out, has_own_title ? own->title : shown, has_own_title ? FF_SPAN("") : hover);
    ff_buf_text(out, "</title>");

    struct ff_rect rect = ff_box_rect(svg->scene, panel, box, 1);
    ff_svg_add_patch(svg, rect, rect.width >= FF_THIN_BOX ? 2 : 0, box->fill, box->style);
    add_label(svg, box, rect);
    ff_buf_text(out, is_link ? "</a>\n" : "</g>\n");
}

bool ff_svg_free_buffers(struct ff_svg *svg)
{
    bool ok = !svg->label.failed && !svg->hover.failed && !svg->scratch.failed;
    ff_buf_free(&svg->label);
    ff_buf_free(&svg->hover);
    ff_buf_free(&svg->scratch);
    return ok;
}

struct pieces {
    const struct ff_panel *panel;
    size_t next;
    struct lane {
        struct ff_svg svg;
        size_t first;
    } * lanes;
};

static bool choose_boxes(void *context, unsigned lane)
{
    struct pieces *pieces = context;
    pieces->lanes[lane].first = pieces->next;
    pieces->next += BOXES_IN_A_PIECE;
    return pieces->lanes[lane].first < pieces->panel->boxes.count;
}

static void make_boxes(void *context, unsigned index, struct ff_buf *out)
{
    const struct pieces *pieces = context;
    const struct ff_panel *panel = pieces->panel;
    struct lane *lane = &pieces->lanes[index];
    lane->svg.out = out;
    for (size_t i = lane->first; i < FF_MIN(lane->first + BOXES_IN_A_PIECE, panel->boxes.count);
         i++)
        add_box(&lane->svg, panel, &panel->boxes.items[i]);
}

void ff_svg_add_boxes(struct ff_svg *svg, const struct ff_panel *panel)
{
    size_t count = FF_MAX_THREADS;
    bool shared_out = svg->sink->threads > 1 && svg->out == &svg->sink->buf &&
                      panel->boxes.count > BOXES_IN_A_PIECE;
    struct pieces pieces = {panel, 0, shared_out ? calloc(count, sizeof *pieces.lanes) : NULL};
    if (!pieces.lanes) {
        for (size_t i = 0; i < panel->boxes.count && !svg->out->failed; i++)
            add_box(svg, panel, &panel->boxes.items[i]);
        return;
    }
    for (struct lane *lane = pieces.lanes; lane < pieces.lanes + count; lane++) {
        lane->svg = *svg;
        lane->svg.label = lane->svg.hover = lane->svg.scratch = (struct ff_buf){0};
    }
    ff_sink_write_pieces(svg->sink, (struct ff_piece_maker){choose_boxes, make_boxes, &pieces},
                         (double)panel->boxes.count * BOX_SIZE);
    for (size_t i = 0; i < count; i++)
        svg->scratch.failed |= !ff_svg_free_buffers(&pieces.lanes[i].svg);
    free(pieces.lanes);
}

void ff_svg_add_band(struct ff_svg *svg, const struct ff_panel *panel, const struct ff_box *band)
{
    struct ff_buf *out = svg->out;
    ff_buf_text(out, "<g class=\"band\"");
    text_attribute(out, "display", band->state == FF_BOX_DRAWN ? NULL : "none");
    color_attribute(out, "fill", ink_on(svg, band->fill));
    ff_buf_text(out, "><title>");
    add_lines(out, ff_span_of(band->hover));
    ff_buf_text(out, "</title>");
    struct ff_rect rect = ff_box_rect(svg->scene, panel, band, 1);
    ff_svg_add_patch(svg, rect, 2, band->fill, band->style);
    add_label(svg, band, rect);
    ff_buf_text(out, "</g>\n");
}
