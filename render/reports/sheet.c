#include "render/reports/sheet.h"

#include <math.h>

#include "render/scene/label.h"

#define COLUMN_GAP 14.0
#define PADDING 10.0
/* Bold text is this much wider. */
#define BOLD 1.15

static ff_color color_of_tone(const struct ff_theme *theme, enum ff_tone tone)
{
    static const double hues[] = {[FF_TONE_BAD] = 28, [FF_TONE_GOOD] = 150, [FF_TONE_UNSURE] = 70};
    return tone == FF_TONE_PLAIN ? theme->text
                                 : ff_oklch(theme->dark ? 0.78 : 0.5, 0.16, hues[tone]);
}

static const char *plain(struct ff_scene *scene, struct ff_span text)
{
    struct ff_buf buf = {0};
    ff_sheet_plain(&buf, ff_scene_keep(scene, text));
    const char *kept = ff_scene_keep(scene, ff_span_trim(ff_buf_view(&buf)));
    scene->failed |= buf.failed;
    ff_buf_free(&buf);
    return kept;
}

static double width_of(struct ff_scene *scene, struct ff_span text, double size)
{
    return ceil(ff_scene_text_width(scene, plain(scene, text), size)) + 1;
}

/* Breaks lines at spaces outside names. `mark` is that of the first line. Returns how many. */
static size_t draw_wrapped(struct ff_scene *scene, struct ff_span text, struct ff_mark mark,
                           double line_height)
{
    size_t lines = 0;
    for (; text.len; lines++, mark.y += line_height) {
        size_t end = 0;
        bool in_name = false;
        for (size_t i = 0; i <= text.len; i++) {
            in_name ^= i < text.len && text.ptr[i] == FF_NAME_MARK;
            if (i < text.len && (in_name || text.ptr[i] != ' '))
                continue;
            if (end && width_of(scene, ff_span_head(text, i), mark.size) > mark.width)
                break;
            end = i;
        }
        mark.text = plain(scene, ff_span_head(text, end));
        ff_scene_mark(scene, mark);
        text = ff_span_from(text, end);
    }
    return lines;
}

static double draw_verdict(struct ff_scene *scene, const struct ff_sheet *sheet)
{
    double size = scene->font_size * 1.125, line = ceil(size * 1.5), middle = PADDING + line / 2;
    ff_color color = color_of_tone(&scene->theme, sheet->tone);
    size_t first = scene->marks.count;
    ff_scene_mark(scene,
                  (struct ff_mark){FF_MARK_RECT, 0, 0, scene->width,
                                   .color = ff_color_mix(scene->theme.background, color, 0.12)});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_RECT, 0, 0, 4, .color = color});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 1.5 * PADDING, middle, 0, 0, color, FF_BOLD,
                                          sheet->verdict.label, .size = size});
    double x = 2 * PADDING + width_of(scene, ff_span_of(sheet->verdict.label), size) * BOLD;
    size_t lines =
        draw_wrapped(scene, ff_span_of(sheet->verdict.text),
                     (struct ff_mark){FF_MARK_TEXT, x, middle, fmax(scene->width - x - PADDING, 1),
                                      0, scene->theme.text, .size = size},
                     line);
    double height = 2 * PADDING + (double)lines * line;
    for (size_t i = first; i < first + 2 && i < scene->marks.count; i++)
        scene->marks.items[i].height = height;
    return height + PADDING;
}

/* Figures get what they need. Names share what is left, the widest giving way first. */
static void size_columns(struct ff_scene *scene, const struct ff_sheet *sheet, double *widths)
{
    double room = scene->width + COLUMN_GAP;
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (!ff_sheet_uses(sheet, i))
            continue;
        widths[i] = width_of(scene, ff_span_of(sheet->columns[i].heading), 0);
        for (size_t at = i; at < sheet->cells.count; at += sheet->column_count)
            widths[i] = fmax(widths[i], width_of(scene, ff_span_of(sheet->cells.items[at]), 0));
        room -= widths[i] + COLUMN_GAP;
    }
    while (room < 0) {
        size_t widest = 0;
        for (size_t i = 1; i < sheet->column_count; i++)
            widest = widths[i] > widths[widest] ? i : widest;
        if (widths[widest] <= 2)
            return;
        widths[widest]--;
        room++;
    }
    /* A little of the spare room keeps the figures from the names. */
    for (size_t i = 0; i < sheet->column_count; i++)
        widths[i] += widths[i] > 0 ? fmin(room / (double)sheet->column_count, 4 * COLUMN_GAP) : 0;
}

/* Draws the headings if `cells` is NULL. Returns the row's height. */
static double draw_row(struct ff_scene *scene, const struct ff_sheet *sheet, const double *widths,
                       const char *const *cells, double y)
{
    double line = ceil(scene->font_size * 1.4), x = 0;
    size_t lines = 1;
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (widths[i] == 0)
            continue;
        bool figure = sheet->columns[i].kind == FF_CELL_FIGURE;
        bool after_figure = !figure && i && sheet->columns[i - 1].kind == FF_CELL_FIGURE;
        struct ff_mark mark = {FF_MARK_TEXT,
                               figure ? x + widths[i] : x + (after_figure ? COLUMN_GAP / 2 : 0),
                               y + 3 + line / 2,
                               widths[i],
                               .color = cells ? scene->theme.text : scene->theme.muted,
                               .align = figure ? FF_ALIGN_RIGHT : FF_ALIGN_LEFT};
        const char *text = cells ? cells[i] : sheet->columns[i].heading;
        size_t taken = draw_wrapped(scene, ff_span_of(text), mark, line);
        lines = FF_MAX(lines, taken);
        x += widths[i] + COLUMN_GAP;
    }
    double height = (double)lines * line + 6;
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, 0, y + height - 0.5, scene->width,
                                          .color = scene->theme.rule});
    return height;
}

double ff_draw_sheet(struct ff_scene *scene, const struct ff_sheet *sheet)
{
    double widths[FF_MAX_SHEET_COLUMNS] = {0}, line = ceil(scene->font_size * 1.8);
    double y = sheet->verdict.label ? draw_verdict(scene, sheet) : 0;
    size_columns(scene, sheet, widths);
    for (size_t i = 0; i < sheet->tables.count; i++) {
        const struct ff_sheet_table *table = &sheet->tables.items[i];
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 0, y + line / 2, 0, 0,
                                              color_of_tone(&scene->theme, table->tone), FF_BOLD,
                                              .text = table->title});
        y += line;
        y += draw_row(scene, sheet, widths, NULL, y);
        for (size_t row = table->first_row; row < table->first_row + table->rows; row++)
            y += draw_row(scene, sheet, widths, &sheet->cells.items[row * sheet->column_count], y);
        if (table->has_more) {
            ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 0, y + line / 2, 0, 0,
                                                  scene->theme.muted, .text = FF_ROWS_LEFT_OUT});
            y += line;
        }
        y += PADDING;
    }
    scene->failed |= sheet->text.failed;
    return y + PADDING;
}

void ff_summarize_sheet(struct ff_scene *scene, const struct ff_sheet *sheet)
{
    for (size_t i = 0; i < sheet->facts.count; i++) {
        ff_buf_printf(&scene->summary, "%s ", sheet->facts.items[i].label);
        ff_sheet_plain(&scene->summary, sheet->facts.items[i].text);
        ff_buf_byte(&scene->summary, '\n');
    }
    for (size_t i = 0; i < sheet->notes.count; i++) {
        ff_buf_text(&scene->summary, i ? " " : "");
        ff_sheet_plain(&scene->summary, sheet->notes.items[i]);
    }
}

void ff_draw_name(struct ff_scene *scene, struct ff_neighbours *neighbours, struct ff_span name,
                  struct ff_mark mark)
{
    struct ff_font font;
    ff_font_estimate(&font, scene->options);
    struct ff_buf label = {0};
    double em = scene->font_size * (mark.style & FF_BOLD ? BOLD : 1);
    ff_fit_label(&font, neighbours, name, mark.width / em, &label);
    mark.type = FF_MARK_TEXT;
    mark.width = 0;
    mark.text = ff_scene_keep(scene, ff_buf_view(&label));
    ff_scene_mark(scene, mark);
    scene->failed |= label.failed;
    ff_buf_free(&label);
}
