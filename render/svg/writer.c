/* Writes a page as SVG. The markup alone is the whole picture; the script adds the controls. */
#include <math.h>
#include <strings.h>

#include "base/embed.h"
#include "base/escape.h"
#include "profile/kind.h"
#include "render/scene/fit.h"
#include "render/svg/boxes.h"
#include "render/svg/markup.h"

/* mk/render.mk makes these two from render/svg/viewer. */
FF_EMBED(viewer_script, "viewer-bundle.js")
FF_EMBED(viewer_style, "viewer-bundle.css")

static void add_mark(struct ff_svg *svg, const struct ff_mark *mark)
{
    static const char *const pins[] = {NULL, "left", "right", "time"};
    static const char *const anchors[] = {NULL, "middle", "end"};
    struct ff_buf *out = svg->out;
    if (mark->type == FF_MARK_RECT) {
        bool grouped = mark->pin || mark->text;
        if (grouped) {
            ff_buf_text(out, "<g");
            text_attribute(out, "class", pins[mark->pin]);
            ff_buf_byte(out, '>');
        }
        if (mark->text) {
            ff_buf_text(out, "<title>");
            add_lines(out, ff_span_of(mark->text));
            ff_buf_text(out, "</title>");
        }
        ff_svg_add_patch(svg, (struct ff_rect){mark->x, mark->y, mark->width, mark->height},
                         mark->radius, mark->color, mark->style);
        ff_buf_text(out, grouped ? "</g>\n" : "\n");
        return;
    }
    ff_buf_text(out, mark->type == FF_MARK_LINE ? "<line" : "<text");
    text_attribute(out, "class", pins[mark->pin]);
    if (mark->type == FF_MARK_LINE) {
        number_attribute(out, "x1", mark->x);
        number_attribute(out, "y1", mark->y);
        number_attribute(out, "x2", mark->x + mark->width);
        number_attribute(out, "y2", mark->y + mark->height);
        color_attribute(out, "stroke", mark->color);
        ff_buf_text(out, "/>\n");
        return;
    }
    number_attribute(out, "x", mark->x);
    number_attribute(out, "y", round(mark->y + ff_baseline(mark->size)));
    color_attribute(out, "fill", mark->color);
    if (mark->size != svg->scene->font_size)
        number_attribute(out, "font-size", mark->size);
    text_attribute(out, "font-weight", mark->style & FF_BOLD ? "600" : NULL);
    text_attribute(out, "text-anchor", anchors[mark->align]);
    ff_buf_byte(out, '>');
    ff_escape_xml(out, ff_span_of(mark->text));
    ff_buf_text(out, "</text>\n");
}

/* What the script needs to redraw boxes as they are drawn here. */
static void script_constants(struct ff_buf *out)
{
    number_attribute(out, "data-margin", FF_MARGIN);
    number_attribute(out, "data-label-inset", FF_LABEL_INSET);
    number_attribute(out, "data-thin-box", FF_THIN_BOX);
    number_attribute(out, "data-labelled-width", FF_LABELLED_WIDTH);
    number_attribute(out, "data-spare-rows", FF_SPARE_ROWS);
    open_attribute(out, "data-suffixes");
    for (size_t i = 0; ff_kind_suffix(i); i++)
        ff_buf_printf(out, "%s ", ff_kind_suffix(i));
    ff_buf_text(out, FF_SUFFIX_WAKER "\"");
}

/* One path for the marks of all cuts that hide a match, or of all that hide none. */
static void add_cuts(struct ff_svg *svg, const struct ff_panel *panel, bool matched)
{
    struct ff_buf *out = svg->out;
    ff_buf_printf(out, "<path class=\"cuts%s\"", matched ? " matched" : "");
    color_attribute(out, "fill", matched ? FF_MATCH_MARK_COLOR : svg->scene->theme.muted);
    open_attribute(out, "d");
    for (size_t i = 0; i < panel->boxes.count; i++) {
        const struct ff_box *box = &panel->boxes.items[i];
        if (box->state != FF_BOX_CUT || !(box->style & FF_MATCHED) == matched)
            continue;
        for (int dash = 0; dash < FF_CUT_DASHES; dash++) {
            struct ff_rect r = ff_cut_dash(panel, ff_box_rect(svg->scene, panel, box, 1), dash);
            const double numbers[] = {r.x, r.y, r.width, r.height, -r.width};
            for (size_t k = 0; k < FF_COUNT(numbers); k++) {
                ff_buf_byte(out, "M hvh"[k]);
                add_number(out, numbers[k]);
            }
        }
    }
    ff_buf_text(out, "\"/>\n");
}

/* What stands for the boxes that are not drawn. It follows the panel, which holds only boxes. */
static void add_extras(struct ff_svg *svg, const struct ff_panel *panel)
{
    ff_buf_text(svg->out, "<g class=\"extras\">\n");
    for (size_t i = 0; i < panel->bands.count; i++)
        ff_svg_add_band(svg, panel, &panel->bands.items[i]);
    add_cuts(svg, panel, false);
    add_cuts(svg, panel, true);
    if (panel->tag.text)
        add_mark(svg, &panel->tag);
    ff_buf_text(svg->out, "</g>\n");
}

static void add_panel(struct ff_svg *svg, const struct ff_panel *panel)
{
    struct ff_buf *out = svg->out;
    ff_buf_text(out, "<g class=\"panel\"");
    value_attribute(out, "data-span", panel->span);
    number_attribute(out, "data-left", panel->x);
    number_attribute(out, "data-width", panel->width);
    number_attribute(out, "data-top", panel->y);
    number_attribute(out, "data-rows", panel->rows);
    text_attribute(out, "data-inverted", panel->inverted ? "true" : NULL);
    if (panel->fitted)
        number_attribute(out, "data-kept-rows", panel->kept_rows);
    color_attribute(out, "fill", svg->usual_ink);
    ff_buf_text(out, ">\n");
    ff_svg_add_boxes(svg, panel);
    ff_buf_text(out, "</g>\n");
    if (panel->fitted)
        add_extras(svg, panel);
}

static void font_attributes(struct ff_buf *out, const struct ff_scene *scene)
{
    open_attribute(out, "font-family");
    const char *family = scene->options->fonttype;
    if (family && *family) {
        /* CSS needs quotes around "Source Sans 3", and must have none around "monospace". */
        bool quoted = strchr(family, ' ') && !strpbrk(family, ",'\"");
        ff_buf_text(out, quoted ? "'" : "");
        ff_escape_xml(out, ff_span_of(family));
        ff_buf_text(out, quoted ? "'," : ",");
    }
    ff_buf_text(out, FF_FONTS "\"");
    number_attribute(out, "font-size", scene->font_size);
}

/* For the style sheet and the page around the picture. */
static void theme_attribute(struct ff_buf *out, const struct ff_theme *theme)
{
    const char *const names[] = {"background", "--page", "--text", "--muted", "--rule"};
    const ff_color colors[] = {theme->background_bottom, theme->background, theme->text,
                               theme->muted, theme->rule};
    open_attribute(out, "style");
    for (size_t i = 0; i < FF_COUNT(names); i++) {
        ff_buf_printf(out, "%s:", names[i]);
        ff_buf_color(out, colors[i]);
        ff_buf_byte(out, ';');
    }
    ff_buf_printf(out, "color-scheme:%s\"", theme->dark ? "dark" : "light");
}

static void open_document(struct ff_buf *out, const struct ff_page *page)
{
    const struct ff_scene *scene = page->scene;
    const struct ff_draw_options *options = scene->options;
    ff_buf_printf(out,
                  "<?xml version=\"1.0\" encoding=\"%s\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" "
                  "xmlns:xlink=\"http://www.w3.org/1999/xlink\" class=\"flamefold\"",
                  options->encoding ? options->encoding : "UTF-8");
    text_attribute(out, "data-flamefold", scene->content ? scene->content : "picture");
    text_attribute(out, "data-event", scene->event);
    text_attribute(out, "data-unit", scene->unit);
    number_attribute(out, "width", page->width);
    number_attribute(out, "height", page->height);
    ff_buf_printf(out, " viewBox=\"0 0 %.0f %.0f\"", page->width, page->height);
    font_attributes(out, scene);
    theme_attribute(out, &scene->theme);
    text_attribute(out, "data-fixed", options->width ? "true" : NULL);
    if (scene->timed)
        value_attribute(out, "data-origin", scene->origin);
    script_constants(out);
    number_attribute(out, "data-row-height", scene->row_height);
    text_attribute(out, "data-nametype", options->nametype);
    if (options->fontwidth.given)
        number_attribute(out, "data-fontwidth", options->fontwidth.value);
    ff_buf_text(out, ">\n");
}

static void add_notes(struct ff_svg *svg, const char *notes)
{
    svg->scratch.len = 0;
    ff_escape_plain(&svg->scratch, ff_span_of(notes));
    ff_buf_text(svg->out, "<!-- NOTES: ");
    for (const char *at = ff_buf_string(&svg->scratch); *at; at++) {
        ff_buf_byte(svg->out, *at);
        if (at[0] == '-' && at[1] == '-')
            ff_buf_byte(svg->out, ' ');
    }
    ff_buf_text(svg->out, " -->\n");
}

static void add_backdrop(struct ff_buf *out, const struct ff_theme *theme)
{
    ff_buf_text(out, "<defs>\n");
    for (int white = 0; white < 2; white++) {
        const char *ink = white ? "white" : "black";
        ff_buf_printf(out,
                      "<pattern id=\"hatch-%s\" width=\"%d\" height=\"%d\" "
                      "patternUnits=\"userSpaceOnUse\"><path d=\"M-1 1l2-2M0 6l6-6M5 7l2-2\" "
                      "stroke=\"%s\"",
                      ink, FF_HATCH_PERIOD, FF_HATCH_PERIOD, ink);
        number_attribute(out, "opacity", FF_HATCH_OPACITY);
        ff_buf_text(out, "/></pattern>\n");
    }
    bool flat = theme->background == theme->background_bottom;
    if (!flat) {
        ff_buf_text(out, "<linearGradient id=\"backdrop\" x2=\"0\" y2=\"1\"><stop");
        color_attribute(out, "stop-color", theme->background);
        ff_buf_text(out, "/><stop offset=\"1\"");
        color_attribute(out, "stop-color", theme->background_bottom);
        ff_buf_text(out, "/></linearGradient>\n");
    }
    ff_buf_text(out, "</defs>\n<rect width=\"100%\" height=\"100%\"");
    if (flat)
        color_attribute(out, "fill", theme->background);
    ff_buf_text(out, flat ? "/>\n" : " fill=\"url(#backdrop)\"/>\n");
}

static void add_viewer(struct ff_buf *out)
{
    ff_buf_text(out, "<style><![CDATA[\n");
    ff_buf_span(out, viewer_style());
    ff_buf_text(out, "]]></style>\n<script><![CDATA[\n(() => {\n\"use strict\";\n");
    ff_buf_span(out, viewer_script());
    ff_buf_text(out, "})();\n]]></script>\n");
}

static void add_document(struct ff_svg *svg)
{
    struct ff_buf *out = svg->out;
    const struct ff_page *page = svg->page;
    const struct ff_scene *scene = svg->scene;
    open_document(out, page);
    if (scene->options->notes)
        add_notes(svg, scene->options->notes);
    add_backdrop(out, &scene->theme);
    ff_buf_printf(out, "<g class=\"body\" transform=\"translate(%d %.0f)\">\n<g class=\"marks\">\n",
                  FF_MARGIN, page->top);
    for (size_t i = 0; i < page->header; i++)
        add_mark(svg, &scene->marks.items[i]);
    ff_buf_text(out, "</g>\n");
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next)
        add_panel(svg, panel);
    ff_buf_printf(out, "</g>\n<g class=\"header\" transform=\"translate(%d 0)\">\n", FF_MARGIN);
    for (size_t i = page->header; i < scene->marks.count; i++)
        add_mark(svg, &scene->marks.items[i]);
    ff_buf_text(out, "</g>\n");
    if (scene->panels)
        add_viewer(out);
    ff_buf_text(out, "</svg>\n");
}

/* Character references read alike in every encoding that extends ASCII. */
static void add_as_ascii(struct ff_buf *out, struct ff_span text)
{
    while (text.len) {
        uint32_t c = ff_utf8_next(&text);
        if (c < 0x80)
            ff_buf_byte(out, (char)c);
        else
            ff_buf_printf(out, "&#%u;", c);
    }
}

bool ff_write_svg(const struct ff_page *page, const struct ff_write *write)
{
    const struct ff_draw_options *options = page->scene->options;
    bool utf8 = !options->encoding || strcasecmp(options->encoding, "UTF-8") == 0;
    struct ff_buf whole = {0};
    struct ff_svg_labels labels = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct ff_nameattr nameattr = {0};
    struct ff_svg svg = {.out = utf8 ? &write->sink->buf : &whole,
                         .sink = write->sink,
                         .page = page,
                         .scene = page->scene,
                         .labels = &labels,
                         .nameattr = &nameattr,
                         .usual_ink = ff_ink_on(0xffffff)};
    ff_font_estimate(&svg.font, options);
    ff_add_labelled_boxes(&labels.neighbours, page->scene);
    bool ok = !options->nameattr || ff_nameattr_read(&nameattr, options->nameattr, write->err);
    if (ok)
        add_document(&svg);
    add_as_ascii(&write->sink->buf, ff_buf_view(&whole));
    if ((!ff_svg_free_buffers(&svg) || whole.failed) && ok)
        ok = ff_fail_memory(write->err);
    ff_nameattr_free(&nameattr);
    ff_neighbours_free(&labels.neighbours);
    pthread_mutex_destroy(&labels.lock);
    ff_buf_free(&whole);
    return ok;
}
