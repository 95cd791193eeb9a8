/* The picture of a trend: its steps as a table, and a bar chart over all sources for the total and
 * for each main function. */
#include <math.h>

#include "analysis/report/source_sheets.h"
#include "analysis/statistics.h"
#include "render/color/diff_colors.h"
#include "render/reports/sheet.h"

enum { MAX_STEPS = 10 };

struct chart {
    struct ff_scene scene;
    struct ff_source_table table;
    struct ff_trend trend;
    struct ff_neighbours sources, functions;
    double left, pitch, height, y;
    struct ff_buf text;
};

static double x_of(const struct chart *chart, size_t source)
{
    return chart->left + (double)source * chart->pitch;
}

static ff_color color_of(const struct chart *chart, const struct ff_step *step)
{
    return ff_change_color(&chart->scene.theme, step->size > 0 ? FF_CHANGE_STEPS : -FF_CHANGE_STEPS,
                           false);
}

/* The step of `cost` whose new level `source` is on, or NULL. */
static const struct ff_step *step_over(const struct chart *chart, size_t cost, size_t source)
{
    for (size_t i = 0; i < chart->trend.steps.count; i++) {
        const struct ff_step *step = &chart->trend.steps.items[i];
        if (step->contrast.cost == cost && step->source <= source && source < step->end)
            return step;
    }
    return NULL;
}

static void draw_step(struct chart *chart, const struct ff_step *step, double floor_y, double scale)
{
    struct ff_scene *scene = &chart->scene;
    double x = x_of(chart, step->source);
    double from = floor_y - step->contrast.before * scale,
           to = floor_y - step->contrast.after * scale;
    ff_color color = color_of(chart, step);
    double start = x_of(chart, step->first), width = x_of(chart, step->end) - x;
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, start, from, x - start, 0,
                                          .color = scene->theme.muted});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_RECT, x, to - 1, width, 2, .color = color});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_RECT, x - 1, chart->y + 2, 2,
                                          floor_y - chart->y - 2, .color = color});
    chart->text.len = 0;
    ff_word_contrast(&chart->text, &step->contrast);
    /* The last step may have no room to its right. */
    bool flip = step->end == chart->table.sources.count && width < 6 * scene->font_size;
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, flip ? x - 5 : x + 5,
                                          chart->y + scene->font_size * 0.7,
                                          fmax((flip ? x - start : width) - 6, 1), 0, color,
                                          FF_BOLD, ff_buf_string(&chart->text),
                                          .align = flip ? FF_ALIGN_RIGHT : FF_ALIGN_LEFT});
}

static void draw_series(struct chart *chart, size_t cost)
{
    struct ff_scene *scene = &chart->scene;
    const struct ff_trend *trend = &chart->trend;
    size_t count = chart->table.sources.count;
    double most = 0, floor_y = chart->y + chart->height, font = scene->font_size;
    bool has_step = false;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, ff_trend_value(trend, cost, i));
    double scale = most > 0 ? (chart->height - font * 1.5) / most : 0;
    for (size_t i = 0; i < count; i++) {
        const struct ff_step *step = step_over(chart, cost, i);
        double value = ff_trend_value(trend, cost, i), gap = chart->pitch * 0.08;
        has_step |= step != NULL;
        chart->text.len = 0;
        ff_buf_span(&chart->text, chart->table.sources.items[i].name);
        ff_buf_text(&chart->text, ": ");
        ff_word_trend_value(&chart->text, trend, cost, value);
        ff_scene_mark(scene,
                      (struct ff_mark){
                          FF_MARK_RECT, x_of(chart, i) + gap, floor_y - value * scale,
                          chart->pitch - 2 * gap, value * scale,
                          step ? ff_color_mix(scene->theme.background, color_of(chart, step), 0.45)
                               : scene->theme.neutral,
                          .text = ff_buf_string(&chart->text)});
    }
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, 0, floor_y + 0.5, scene->width,
                                          .color = scene->theme.rule});
    for (size_t i = 0; i < trend->steps.count; i++)
        if (trend->steps.items[i].contrast.cost == cost)
            draw_step(chart, &trend->steps.items[i], floor_y, scale);
    struct ff_mark label = {FF_MARK_TEXT,
                            0,
                            floor_y - font * 2.4,
                            chart->left - 12,
                            .color = scene->theme.text,
                            .style = has_step ? FF_BOLD : 0};
    ff_draw_name(scene, &chart->functions,
                 cost == FF_WHOLE_PROFILE ? FF_SPAN("Total") : ff_trend_name(trend, cost), label);
    chart->text.len = 0;
    if (cost != FF_WHOLE_PROFILE)
        ff_buf_printf(&chart->text, "%s cost, ", ff_cost_name(cost));
    ff_buf_text(&chart->text, "up to ");
    ff_word_trend_value(&chart->text, trend, cost, most);
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 0, floor_y - font, label.width, 0,
                                          scene->theme.muted, .text = ff_buf_string(&chart->text)});
    chart->y = floor_y + 6;
}

static void draw_axis(struct chart *chart)
{
    struct ff_scene *scene = &chart->scene;
    size_t count = chart->table.sources.count;
    size_t every = (size_t)ceil(6.5 * scene->font_size / chart->pitch);
    for (size_t i = 0; i + every <= count; i += every) {
        double x = x_of(chart, i) + chart->pitch / 2;
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, x, chart->y - 5, 0, 4,
                                              .color = scene->theme.muted});
        ff_draw_name(scene, &chart->sources, chart->table.sources.items[i].name,
                     (struct ff_mark){.x = x,
                                      .y = chart->y + scene->font_size * 0.8,
                                      .width = (double)every * chart->pitch - 4,
                                      .color = scene->theme.muted,
                                      .align = FF_ALIGN_CENTER});
    }
}

static void draw_chart(struct chart *chart)
{
    struct ff_scene *scene = &chart->scene;
    const struct ff_trend *trend = &chart->trend;
    for (size_t i = 0; i < chart->table.sources.count; i++)
        ff_neighbours_add(&chart->sources, chart->table.sources.items[i].name);
    for (size_t i = 0; i < trend->main_count; i++)
        ff_neighbours_add(&chart->functions, ff_trend_name(trend, trend->main_costs[i]));
    chart->left = round(scene->width / 4);
    chart->pitch = (scene->width - chart->left) / (double)chart->table.sources.count;
    chart->height = ceil(scene->font_size * 4.5);
    draw_series(chart, FF_WHOLE_PROFILE);
    for (size_t i = 0; i < trend->main_count; i++)
        draw_series(chart, trend->main_costs[i]);
    draw_axis(chart);
    scene->failed |= chart->text.failed;
}

static bool write_picture(const struct ff_write *write)
{
    struct chart chart = {0};
    struct ff_sheet sheet = {.name_columns = FF_PICTURE_NAME_COLUMNS};
    const struct ff_diff_options *options = write->options.diff;
    bool ok = ff_scene_init(&chart.scene, write, "Trend") &&
              ff_source_table_build(&chart.table, write->profile, options, write->err) &&
              ff_find_trend(&chart.trend, &chart.table, write->err);
    if (ok) {
        ff_trend_sheet(&sheet, &chart.trend, options->by,
                       options->limit ? options->limit : MAX_STEPS);
        ff_summarize_sheet(&chart.scene, &sheet);
        ff_buf_text(&chart.scene.summary,
                    " Each chart has its own scale, from 0. A grey one has no step of its own.");
        chart.y = ff_draw_sheet(&chart.scene, &sheet);
        draw_chart(&chart);
        ok = ff_scene_write(&chart.scene, write);
    }
    ff_sheet_free(&sheet);
    ff_neighbours_free(&chart.sources);
    ff_neighbours_free(&chart.functions);
    ff_buf_free(&chart.text);
    ff_trend_free(&chart.trend);
    ff_source_table_free(&chart.table);
    ff_scene_free(&chart.scene);
    return ok;
}

const struct ff_writer ff_trend_picture_writer = {.by_function = true, .write = write_picture};
