/* Puts the header around a scene, and hands the whole to the writer of its format. */
#include <math.h>

#include "render/scene/backend.h"
#include "render/scene/fit.h"

enum { SWATCH = 11, RAMP_WIDTH = 132, LABEL_GAP = 6, ITEM_GAP = 12 };
/* A page grows with a greater width or row height than these, but does not shrink. */
enum { PAGE_WIDTH = 1200, PAGE_HEIGHT = 1400, PAGE_ROW_HEIGHT = 18 };

struct ff_rect ff_box_rect(const struct ff_scene *scene, const struct ff_panel *panel,
                           const struct ff_box *box, double density)
{
    double scale = panel->span ? panel->width / (double)panel->span : 0;
    double row = panel->inverted ? box->row : (double)panel->rows - 1 - box->row;
    struct ff_rect rect = {panel->x + (double)box->offset * scale,
                           panel->y + row * scene->row_height, (double)box->weight * scale,
                           scene->row_height - (scene->row_height >= 4)};
    if (rect.width >= FF_THIN_BOX) {
        double right = round((rect.x + rect.width) * density) / density;
        rect.x = round(rect.x * density) / density;
        rect.width = right - rect.x - 1;
    }
    return rect;
}

struct ff_rect ff_cut_dash(const struct ff_panel *panel, struct ff_rect box, int dash)
{
    double height = (box.height + 1) / 9, from_base = height * (2 * dash + 0.5);
    return (struct ff_rect){box.x,
                            box.y + (panel->inverted ? from_base : box.height - from_base - height),
                            fmax(box.width, 0.5), height};
}

double ff_label_room(struct ff_rect rect, double font_size)
{
    double room = (rect.width - 1.5 * FF_LABEL_INSET) / font_size;
    return room >= 0.6 && rect.height >= 0.75 * font_size ? room : 0;
}

static double body_height(const struct ff_scene *scene)
{
    double bottom = 0;
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next)
        bottom = fmax(bottom, panel->y + ff_panel_height(scene, panel));
    for (size_t i = 0; i < scene->marks.count; i++) {
        const struct ff_mark *mark = &scene->marks.items[i];
        double reach = mark->type == FF_MARK_TEXT ? mark->size * 0.6 : fmax(mark->height, 0);
        bottom = fmax(bottom, mark->y + reach);
    }
    return ceil(bottom);
}

/* Fills the header from the top down. */
struct pen {
    struct ff_scene *scene;
    double y, size, line;
};

static void add_line(struct pen *pen, const char *text, double size, ff_color color, unsigned style)
{
    double height = ceil(size * 1.5);
    ff_scene_mark(pen->scene,
                  (struct ff_mark){FF_MARK_TEXT, 0, pen->y + height / 2, pen->scene->width, 0,
                                   color, style, text, .size = size, .pin = FF_PIN_LEFT});
    pen->y += height;
}

/* Wraps at spaces, and returns the width of the last line. */
static double add_paragraph(struct pen *pen, struct ff_span text, double size, ff_color color)
{
    struct ff_font font;
    ff_font_estimate(&font, pen->scene->options);
    double width = 0;
    while (text.len) {
        struct ff_span rest = text, line = ff_span_head(text, 0);
        for (width = 0; rest.len;) {
            ff_span_split(&rest, ' ');
            struct ff_span longer = ff_span_trim_end(ff_span_head(text, text.len - rest.len));
            double needed = ff_text_width(&font, longer) * size;
            if (line.len && needed > pen->scene->width)
                break;
            line = longer;
            width = needed;
        }
        add_line(pen, ff_scene_keep(pen->scene, line), size, color, 0);
        text = ff_span_trim_start(ff_span_from(text, line.len));
    }
    return width;
}

static double label_width(const struct pen *pen, const char *label)
{
    return ceil(fmin(ff_scene_text_width(pen->scene, label, pen->size), pen->scene->width / 2));
}

static double item_width(const struct pen *pen, const struct ff_legend_item *item)
{
    double width = label_width(pen, item->label) + LABEL_GAP;
    return item->color_count == 1
               ? width + SWATCH
               : width + RAMP_WIDTH + LABEL_GAP + label_width(pen, item->end_label);
}

static void add_item(struct pen *pen, const struct ff_legend_item *item, double x, bool right)
{
    struct ff_scene *scene = pen->scene;
    double middle = pen->y + pen->line / 2;
    struct ff_mark patch = {FF_MARK_RECT,
                            x,
                            round(middle - SWATCH / 2.0),
                            SWATCH,
                            SWATCH,
                            .style = item->style,
                            .pin = right ? FF_PIN_RIGHT : FF_PIN_LEFT};
    struct ff_mark label = {FF_MARK_TEXT,
                            x + SWATCH + LABEL_GAP,
                            middle,
                            scene->width / 2,
                            0,
                            scene->theme.muted,
                            .text = item->label,
                            .size = pen->size,
                            .pin = patch.pin};
    if (item->color_count == 1) {
        patch.color = item->colors[0];
        patch.radius = 3;
        ff_scene_mark(scene, patch);
        ff_scene_mark(scene, label);
        return;
    }
    label.x = x + label_width(pen, item->label);
    label.align = FF_ALIGN_RIGHT;
    ff_scene_mark(scene, label);
    double left = label.x + LABEL_GAP, step = RAMP_WIDTH / (double)item->color_count;
    for (size_t i = 0; i < item->color_count; i++) {
        /* Each colour step overlaps the next, so that no seam shows at any scale. */
        patch.x = left + round((double)i * step);
        patch.width = fmin(2 * step + 1, left + RAMP_WIDTH - patch.x);
        patch.color = item->colors[i];
        ff_scene_mark(scene, patch);
    }
    label.x = left + RAMP_WIDTH + LABEL_GAP;
    label.align = FF_ALIGN_LEFT;
    label.text = item->end_label;
    ff_scene_mark(scene, label);
}

/* To the right of the last line, which takes `taken`, or else on lines of its own. */
static void add_legend(struct pen *pen, double taken)
{
    struct ff_scene *scene = pen->scene;
    double title = scene->legend_title ? label_width(pen, scene->legend_title) + ITEM_GAP : 0;
    double needed = title - ITEM_GAP;
    for (size_t i = 0; i < scene->legend.count; i++)
        needed += item_width(pen, &scene->legend.items[i]) + ITEM_GAP;
    bool beside = taken && taken + 2 * ITEM_GAP + needed <= scene->width;
    double x = beside ? scene->width - needed : 0;
    pen->y += beside ? -pen->line : 3;
    x += title;
    ff_scene_mark(scene,
                  (struct ff_mark){FF_MARK_TEXT, beside ? x - ITEM_GAP : 0, pen->y + pen->line / 2,
                                   .color = scene->theme.muted, .text = scene->legend_title,
                                   .align = beside ? FF_ALIGN_RIGHT : FF_ALIGN_LEFT,
                                   .size = pen->size, .pin = beside ? FF_PIN_RIGHT : FF_PIN_LEFT});
    for (size_t i = 0; i < scene->legend.count; i++) {
        double width = item_width(pen, &scene->legend.items[i]);
        if (x && x + width > scene->width) {
            x = 0;
            pen->y += pen->line;
        }
        add_item(pen, &scene->legend.items[i], x, beside);
        x += width + ITEM_GAP;
    }
    pen->y += pen->line;
}

static void add_highlight(struct pen *pen)
{
    struct ff_scene *scene = pen->scene;
    double middle = pen->y + 3 + pen->line / 2, x = SWATCH + LABEL_GAP;
    bool is_diff = scene->content && strcmp(scene->content, "diff") == 0;
    ff_scene_mark(scene,
                  (struct ff_mark){FF_MARK_RECT, 0, round(middle - SWATCH / 2.0), SWATCH, SWATCH,
                                   is_diff ? scene->theme.neutral : FF_MATCH_COLOR,
                                   is_diff ? FF_OUTLINED : 0, .radius = 3, .pin = FF_PIN_LEFT});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, x, middle, scene->width - x, 0,
                                          scene->theme.text, .text = scene->highlight,
                                          .size = pen->size, .pin = FF_PIN_LEFT});
    pen->y += 3 + pen->line;
}

/* Returns where the body starts. */
static double add_header(struct ff_scene *scene)
{
    double size = fmax(scene->font_size, 11), taken = 0;
    struct pen pen = {scene, 12, size, ceil(size * 1.5)};
    add_line(&pen, scene->title ? scene->title : "", size * FF_TITLE_SCALE, scene->theme.text,
             FF_BOLD);
    if (scene->subtitle)
        add_paragraph(&pen, ff_span_of(scene->subtitle), size * 1.125, scene->theme.text);
    pen.y += 5;
    for (struct ff_span rest = ff_buf_view(&scene->summary); rest.len;)
        taken = add_paragraph(&pen, ff_span_split(&rest, '\n'), size, scene->theme.muted);
    if (scene->legend.count)
        add_legend(&pen, taken);
    if (scene->highlight)
        add_highlight(&pen);
    pen.y += 9;
    if (scene->timed) {
        pen.y += pen.line;
        ff_add_time_axis(scene, pen.y, false);
    }
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, 0, pen.y + 0.5, scene->width, 0,
                                          .color = scene->theme.rule});
    return pen.y + (scene->timed ? 1 : 12);
}

double ff_page_room(struct ff_scene *scene)
{
    if (scene->options->full_height)
        return INFINITY;
    size_t marks = scene->marks.count;
    double header = add_header(scene);
    scene->marks.count = marks;
    /* The line of --highlight, and the last items of a legend, may come later. */
    double later = 2 * ceil(fmax(scene->font_size, 11) * 1.5) + 6;
    double scale =
        fmax((scene->width + 2 * FF_MARGIN) / PAGE_WIDTH, scene->row_height / PAGE_ROW_HEIGHT);
    return PAGE_HEIGHT * fmax(scale, 1) - header - later - FF_KEY_HEIGHT - FF_MARGIN;
}

/* The grid goes under the marks that are there already. */
static void add_grid(struct ff_scene *scene, double height)
{
    struct ff_mark *marks = scene->marks.items;
    size_t count = scene->marks.count;
    scene->marks.items = NULL;
    scene->marks.count = scene->marks.capacity = 0;
    ff_add_time_axis(scene, height, true);
    for (size_t i = 0; i < count; i++)
        scene->failed |= !FF_PUSH(scene->marks, marks[i]);
    free(marks);
}

struct ff_page ff_page_compose(struct ff_scene *scene)
{
    double body = body_height(scene);
    if (scene->timed)
        add_grid(scene, body);
    ff_add_fit_key(scene, body);
    body = body_height(scene);
    struct ff_page page = {scene, scene->width + 2 * FF_MARGIN, .header = scene->marks.count};
    page.top = add_header(scene);
    page.height = page.top + body + FF_MARGIN;
    return page;
}

bool ff_scene_write(struct ff_scene *scene, const struct ff_write *write)
{
    struct ff_page page = ff_page_compose(scene);
    if (scene->failed || scene->summary.failed)
        return ff_fail_memory(write->err);
    return strcmp(write->format, "svg") == 0 ? ff_write_svg(&page, write)
                                             : ff_write_with_cairo(&page, write);
}
