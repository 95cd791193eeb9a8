/* The picture of outliers: their table, and a grid of sources against functions. */
#include <math.h>

#include "analysis/report/source_sheets.h"
#include "analysis/statistics.h"
#include "base/percent.h"
#include "render/color/diff_colors.h"
#include "render/reports/sheet.h"

/* Beyond MAX_ROWS sources, those without a row of their own share two. */
enum { MAX_COLUMNS = 10, MAX_ROWS = 42, MAX_OUTLIERS = 8 };

struct grid {
    struct ff_scene scene;
    struct ff_source_table table;
    struct ff_outliers outliers;
    size_t costs[MAX_COLUMNS], columns, blamed; /* the first `blamed` made an outlier */
    double largest[MAX_COLUMNS];                /* share */
    bool *drawn;                                /* by source */
    struct ff_neighbours sources, functions;
    double left, cell, row_height, y;
    struct ff_buf text;
};

static void add_column(struct grid *grid, size_t cost)
{
    for (size_t i = 0; i < grid->columns; i++)
        if (grid->costs[i] / 2 == cost / 2)
            return;
    if (grid->columns == MAX_COLUMNS)
        return;
    for (size_t i = 0; i < grid->table.sources.count; i++)
        grid->largest[grid->columns] =
            fmax(grid->largest[grid->columns], ff_table_share(&grid->table, cost, i));
    grid->costs[grid->columns++] = cost;
    ff_neighbours_add(&grid->functions, ff_table_name(&grid->table, cost));
}

static void choose_columns(struct grid *grid)
{
    size_t largest[MAX_COLUMNS], count = ff_table_largest(&grid->table, largest, MAX_COLUMNS);
    for (size_t i = 0; i < grid->outliers.list.count; i++)
        add_column(grid, grid->outliers.list.items[i].contrast.cost);
    grid->blamed = grid->columns;
    for (size_t i = 0; i < count; i++)
        add_column(grid, largest[i]);
}

/* Names are longer than columns are wide, so each has a line of its own, and a rule down to its
 * column. */
static void draw_headings(struct grid *grid)
{
    struct ff_scene *scene = &grid->scene;
    double line = ceil(scene->font_size * 1.35),
           bottom = grid->y + (double)grid->columns * line + 4;
    for (size_t i = 0; i < grid->columns; i++) {
        double x = grid->left + (double)i * grid->cell, y = grid->y + (double)i * line;
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, x + 0.5, y + 2, 0, bottom - y - 2,
                                              .color = scene->theme.neutral});
        ff_draw_name(scene, &grid->functions, ff_table_name(&grid->table, grid->costs[i]),
                     (struct ff_mark){.x = x + 5,
                                      .y = y + line / 2,
                                      .width = fmin(scene->width - x - 5, 36 * scene->font_size),
                                      .color = scene->theme.text,
                                      .style = i < grid->blamed ? FF_BOLD : 0});
    }
    grid->y = bottom;
}

/* A bar, to the scale of its column's longest. `step` is 0 unless the share stands out. */
static void draw_cell(struct grid *grid, size_t column, double share, int step,
                      struct ff_span source)
{
    struct ff_scene *scene = &grid->scene;
    const struct ff_theme *theme = &scene->theme;
    ff_color strong = ff_change_color(theme, step, false);
    struct ff_mark cell = {FF_MARK_RECT,
                           grid->left + (double)column * grid->cell,
                           grid->y,
                           fmax(grid->cell - 3, 1),
                           grid->row_height - 1,
                           .color = ff_color_mix(theme->background, strong, step ? 0.18 : 0.25)};
    grid->text.len = 0;
    ff_buf_span(&grid->text, source);
    ff_buf_text(&grid->text, ": ");
    ff_buf_percent(&grid->text, share, 1);
    ff_buf_text(&grid->text, " in ");
    ff_buf_span(&grid->text, ff_table_name(&grid->table, grid->costs[column]));
    cell.text = ff_buf_string(&grid->text);
    ff_scene_mark(scene, cell);
    cell.width *= grid->largest[column] > 0 ? share / grid->largest[column] : 0;
    cell.color = step ? ff_color_mix(theme->background, strong, 0.6) : strong;
    ff_scene_mark(scene, cell);
    grid->text.len = 0;
    ff_buf_fixed(&grid->text, 100 * share, 1);
    ff_buf_byte(&grid->text, '%');
    ff_scene_mark(scene,
                  (struct ff_mark){FF_MARK_TEXT, cell.x + 5, cell.y + cell.height / 2,
                                   fmax(grid->cell - 6, 1), 0, theme->text, step ? FF_BOLD : 0,
                                   ff_buf_string(&grid->text), .size = scene->font_size * 0.9});
}

static int step_of(const struct grid *grid, size_t source, size_t cost)
{
    for (size_t i = 0; i < grid->outliers.marks.count; i++) {
        const struct ff_outlier *mark = &grid->outliers.marks.items[i];
        if (mark->source == source && mark->contrast.cost == cost)
            return mark->contrast.after > mark->contrast.before ? FF_CHANGE_STEPS
                                                                : -FF_CHANGE_STEPS;
    }
    return 0;
}

static struct ff_mark row_label(const struct grid *grid, unsigned style)
{
    return (struct ff_mark){FF_MARK_TEXT,
                            0,
                            grid->y + grid->row_height / 2,
                            grid->left - 10,
                            .color = grid->scene.theme.text,
                            .style = style};
}

static void draw_source(struct grid *grid, size_t source, bool is_odd)
{
    struct ff_span name = grid->table.sources.items[source].name;
    ff_draw_name(&grid->scene, &grid->sources, name, row_label(grid, is_odd ? FF_BOLD : 0));
    for (size_t i = 0; i < grid->columns; i++)
        draw_cell(grid, i, ff_table_share(&grid->table, grid->costs[i], source),
                  step_of(grid, source, grid->costs[i]), name);
    grid->drawn[source] = true;
    grid->y += grid->row_height;
}

static void draw_extremes(struct grid *grid, size_t count, bool highest)
{
    struct ff_mark label = row_label(grid, 0);
    grid->text.len = 0;
    ff_buf_printf(&grid->text, "%s of %zu more", highest ? "highest" : "lowest", count);
    label.text = ff_scene_keep(&grid->scene, ff_buf_view(&grid->text));
    ff_scene_mark(&grid->scene, label);
    for (size_t i = 0; i < grid->columns; i++) {
        double extreme = !highest;
        for (size_t source = 0; source < grid->table.sources.count; source++)
            if (!grid->drawn[source])
                extreme = (highest ? fmax : fmin)(
                    extreme, ff_table_share(&grid->table, grid->costs[i], source));
        draw_cell(grid, i, extreme, 0, ff_span_of(label.text));
    }
    grid->y += grid->row_height;
}

static void draw_grid(struct grid *grid)
{
    struct ff_scene *scene = &grid->scene;
    size_t count = grid->table.sources.count, rows = 0;
    size_t room = count <= MAX_ROWS ? count : MAX_ROWS / 2;
    grid->left = 11 * scene->font_size;
    for (size_t i = 0; i < count; i++) {
        struct ff_span name = grid->table.sources.items[i].name;
        ff_neighbours_add(&grid->sources, name);
        grid->left = fmax(grid->left, 1.2 * ff_scene_text_width(scene, name.ptr, 0) + 12);
    }
    grid->left = round(fmin(grid->left, scene->width / 4));
    grid->cell = floor((scene->width - grid->left) / fmax((double)grid->columns + 1, 6));
    grid->row_height = ceil(scene->font_size * 1.4);
    draw_headings(grid);
    for (; rows < FF_MIN(room, grid->outliers.list.count); rows++)
        draw_source(grid, grid->outliers.list.items[rows].source, true);
    grid->y += rows ? 6 : 0;
    for (size_t i = 0; rows < room; i++) {
        if (!grid->drawn[i]) {
            draw_source(grid, i, false);
            rows++;
        }
    }
    grid->y += 6;
    for (int highest = 0; rows < count && highest < 2; highest++)
        draw_extremes(grid, count - rows, highest);
    static const char *const meanings[] = {"far below the rest", "like the rest", "far above"};
    scene->legend_title = "Share of the source's total";
    for (int i = 0; i < 3; i++) {
        ff_color color = ff_change_color(&scene->theme, (i - 1) * FF_CHANGE_STEPS, false);
        ff_scene_swatch(scene, i == 1 ? color : ff_color_mix(scene->theme.background, color, 0.6),
                        0, meanings[i]);
    }
    scene->failed |= grid->text.failed;
}

static bool write_picture(const struct ff_write *write)
{
    struct grid grid = {0};
    struct ff_sheet sheet = {.name_columns = FF_PICTURE_NAME_COLUMNS};
    const struct ff_diff_options *options = write->options.diff;
    bool ok = ff_scene_init(&grid.scene, write, "Outliers") &&
              ff_source_table_build(&grid.table, write->profile, options, write->err) &&
              ff_rank_outliers(&grid.outliers, &grid.table, write->err) &&
              ((grid.drawn = ff_zeroed(grid.table.sources.count, sizeof *grid.drawn)) ||
               ff_fail_memory(write->err));
    if (ok) {
        ff_outliers_sheet(&sheet, &grid.table, &grid.outliers, options->by,
                          options->limit ? options->limit : MAX_OUTLIERS);
        ff_summarize_sheet(&grid.scene, &sheet);
        grid.y = ff_draw_sheet(&grid.scene, &sheet);
        choose_columns(&grid);
        draw_grid(&grid);
        ok = ff_scene_write(&grid.scene, write);
    }
    ff_sheet_free(&sheet);
    ff_neighbours_free(&grid.sources);
    ff_neighbours_free(&grid.functions);
    ff_buf_free(&grid.text);
    free(grid.drawn);
    ff_outliers_free(&grid.outliers);
    ff_source_table_free(&grid.table);
    ff_scene_free(&grid.scene);
    return ok;
}

const struct ff_writer ff_outliers_picture_writer = {.by_function = true, .write = write_picture};
