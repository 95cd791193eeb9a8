/* The subsecond-offset heatmap: time runs up each column, and then on to the next. */
#include <math.h>

#include "analysis/moments.h"
#include "analysis/waiting.h"
#include "base/escape.h"
#include "profile/event_unit.h"
#include "render/color/heat_color.h"
#include "render/scene/scene.h"
#include "render/views/chart_samples.h"
#include "render/views/time_rules.h"

#define MILLISECOND ((int64_t)1000000)
#define SECOND (1000 * MILLISECOND)
enum { MIN_COLUMNS = 8, MAX_COLUMNS = 240, SAMPLES_PER_CELL = 3, SHADES = 10, ROW_TICKS = 5 };

struct cell {
    ff_value weight;
    uint64_t samples;
};

struct heatmap {
    struct ff_scene scene;
    const struct ff_profile *profile;
    const char *unit;
    int64_t duration, column_time;
    size_t columns, rows;
    struct cell *cells;   /* in the order of time */
    ff_value middle, top; /* the weights in the middle of the scale and at its end */
    ff_value unplaced;    /* has no known moment, and is in no cell */
    ff_color shades[SHADES];
    double left, cell_width, cell_height;
    struct ff_buf text;
};

/* The next of 1, 2, 5, 10, 20... */
static int64_t next_round(int64_t number)
{
    int64_t digit = number;
    while (digit >= 10)
        digit /= 10;
    return digit == 2 ? number / 2 * 5 : number * 2;
}

static bool is_drawn(const struct ff_profile *profile, const struct ff_sample *sample)
{
    return profile->rows.items[sample->row].column == profile->primary;
}

/* A column is a second where that gives a useful number of them. Rows are made coarser for sparse
 * samples, which would otherwise show the sampling rate and nothing else. */
static void fit_grid(struct heatmap *map)
{
    const struct ff_profile *profile = map->profile;
    map->duration = FF_MAX(profile->timeline.end - profile->timeline.start, 1);
    int64_t time = SECOND;
    while (time > MILLISECOND && map->duration / time < MIN_COLUMNS)
        time /= 10;
    while (map->duration / time >= MAX_COLUMNS)
        time = next_round(time);
    map->column_time = time;
    map->columns = (size_t)((map->duration - 1) / time) + 1;
    size_t samples = 0;
    for (size_t i = 0; i < profile->log.count; i++)
        samples += is_drawn(profile, &profile->log.items[i]);
    size_t room = samples / map->columns / SAMPLES_PER_CELL;
    map->rows = room >= 50 ? 50 : room >= 20 ? 20 : 10;
}

static int compare_weights(const void *a, const void *b, void *context)
{
    (void)context;
    return FF_ORDER(*(const ff_value *)a, *(const ff_value *)b);
}

/* Into the cells that it lasted for. */
static void spread_wait(struct heatmap *map, int64_t start, double length)
{
    int64_t cell_time = map->column_time / (int64_t)map->rows;
    double cell = (double)cell_time,
           from = (double)((__int128)start - map->profile->timeline.start);
    double to = fmin(from + length, (double)(map->columns * map->rows) * cell);
    from = fmax(from, 0);
    for (size_t at = from < to ? (size_t)(from / cell) : 0; from < to && (double)at * cell < to;
         at++)
        map->cells[at].weight +=
            ff_value_from_double(fmin(to, (double)(at + 1) * cell) - fmax(from, (double)at * cell));
}

/* `start` is NULL unless the sample is a wait. */
static void add_sample(struct heatmap *map, const struct ff_sample *sample, const int64_t *start)
{
    int64_t cell_time = map->column_time / (int64_t)map->rows;
    int64_t time = FF_MAX(sample->time - map->profile->timeline.start, 0);
    size_t at = FF_MIN((size_t)(time / cell_time), map->columns * map->rows - 1);
    ff_value weight = ff_value_from_double(sample->weight);
    enum ff_moment moment = ff_row_moment(map->profile, sample->row);
    if (moment == FF_MOMENT_UNKNOWN) {
        map->unplaced += weight;
        return;
    }
    if (start) {
        spread_wait(map, *start, sample->weight);
        return;
    }
    map->cells[at].samples += sample->count;
    if (moment == FF_MOMENT_ENDS && strcmp(map->unit, "nanoseconds") == 0) {
        ff_value room = ff_value_of((uint64_t)(time % cell_time));
        for (; at && weight > room; room = ff_value_of((uint64_t)cell_time)) {
            map->cells[at--].weight += room;
            weight -= room;
        }
    }
    map->cells[at].weight += weight;
}

/* From 0 to 1. The lower half is linear and the upper half logarithmic, so that a spike of any size
 * stands out and does not turn the rest pale. */
static double level_of(const struct heatmap *map, ff_value weight)
{
    double ratio = (double)weight / (double)map->middle;
    return ratio <= 1 ? ratio / 2
                      : (1 + log(ratio) / log((double)map->top / (double)map->middle)) / 2;
}

static bool fill_cells(struct heatmap *map)
{
    const struct ff_profile *profile = map->profile;
    size_t count = map->columns * map->rows, used = 0;
    map->cells = ff_zeroed(count, sizeof *map->cells);
    ff_value *weights = ff_zeroed(count, sizeof *weights);
    bool waits =
        ff_column_waits(profile, profile->primary) && strcmp(map->unit, "nanoseconds") == 0;
    int64_t *starts = waits ? ff_wait_starts(profile) : NULL;
    bool ok = map->cells && weights && (starts || !waits);
    for (size_t i = 0; ok && i < profile->log.count; i++)
        if (is_drawn(profile, &profile->log.items[i]))
            add_sample(map, &profile->log.items[i], starts ? &starts[i] : NULL);
    for (size_t i = 0; ok && i < count; i++)
        if (map->cells[i].weight)
            weights[used++] = map->cells[i].weight;
    ff_sort(weights, used, sizeof *weights, compare_weights, NULL);
    if (used) {
        /* A steady load must not look like one long spike. */
        map->top = FF_MAX(weights[used - 1], 2 * weights[(used - 1) / 2]);
        map->middle = FF_MIN(weights[used - 1 - used / FF_CELLS_PER_OUTLIER], (map->top + 1) / 2);
    }
    free(starts);
    free(weights);
    return ok || ff_fail_memory(map->scene.err);
}

/* Exactly, in a form that --since and --until take. */
static void add_time(struct ff_buf *text, int64_t time, bool in_seconds)
{
    ff_buf_value(text, ff_value_of((uint64_t)time) / (in_seconds ? SECOND : MILLISECOND));
    ff_buf_text(text, in_seconds ? "s" : "ms");
}

static void describe_cell(struct heatmap *map, size_t index)
{
    const struct cell *cell = &map->cells[index];
    int64_t cell_time = map->column_time / (int64_t)map->rows, from = (int64_t)index * cell_time;
    map->text.len = 0;
    add_time(&map->text, from, true);
    ff_buf_text(&map->text, " to ");
    add_time(&map->text, from + FF_MIN(cell_time, INT64_MAX - from), true);
    ff_buf_text(&map->text, ": ");
    ff_scene_quantity(&map->scene, &map->text, cell->weight, map->unit);
    if (cell->samples && ff_value_of(cell->samples) != cell->weight) {
        ff_buf_text(&map->text, " in ");
        ff_buf_quantity(&map->text, ff_value_of(cell->samples), "samples");
    }
}

static struct ff_mark cells_of_column(const struct heatmap *map, size_t column, size_t row,
                                      size_t count)
{
    double x = round((double)column * map->cell_width);
    double width = round((double)(column + 1) * map->cell_width) - x;
    return (struct ff_mark){.type = FF_MARK_RECT,
                            .x = map->left + x,
                            .y = (double)(map->rows - row - count) * map->cell_height,
                            .width = width - (map->cell_width >= 8),
                            .height = (double)count * map->cell_height - 1};
}

static ff_color empty_color(const struct ff_theme *theme)
{
    return ff_color_mix(theme->background, theme->neutral, 0.35);
}

static void draw_cells(struct heatmap *map)
{
    size_t recorded = (size_t)((map->duration - 1) / (map->column_time / (int64_t)map->rows)) + 1;
    ff_color empty = empty_color(&map->scene.theme);
    for (size_t i = 0; i < recorded; i++) {
        struct ff_mark mark = cells_of_column(map, i / map->rows, i % map->rows, 1);
        mark.color = empty;
        if (map->cells[i].weight) {
            double shade = ceil(SHADES * level_of(map, map->cells[i].weight));
            mark.color = map->shades[(size_t)fmin(shade, SHADES) - 1];
            describe_cell(map, i);
            mark.text = ff_buf_string(&map->text);
        }
        ff_scene_mark(&map->scene, mark);
    }
}

static void add_label(struct heatmap *map, double x, double y, enum ff_align align)
{
    ff_scene_mark(&map->scene, (struct ff_mark){FF_MARK_TEXT, x, y, .color = map->scene.theme.muted,
                                                .text = ff_buf_string(&map->text), .align = align});
    map->text.len = 0;
}

static void add_tick(struct heatmap *map, double x, double y, double width, double height)
{
    ff_scene_mark(&map->scene, (struct ff_mark){FF_MARK_LINE, x, y, width, height,
                                                .color = map->scene.theme.muted});
}

static void draw_axes(struct heatmap *map)
{
    double font = map->scene.font_size, height = (double)map->rows * map->cell_height;
    map->text.len = 0;
    for (int tick = 0; tick <= ROW_TICKS; tick++) {
        double y = fmax(height - height * tick / ROW_TICKS - 0.5, 0.5);
        add_tick(map, map->left - 7, y, 4, 0);
        ff_buf_byte(&map->text, '+');
        add_time(&map->text, map->column_time / ROW_TICKS * tick, map->column_time > SECOND);
        add_label(map, map->left - 11, fmax(y, font / 2), FF_ALIGN_RIGHT);
    }
    int64_t step = map->column_time;
    while ((double)step / (double)map->column_time * map->cell_width < font * 6 &&
           step <= map->duration / 3)
        step = next_round(step);
    for (int64_t tick = 0; tick <= map->duration / step; tick++) {
        double columns = (double)(tick * step) / (double)map->column_time;
        double x = map->left + round(columns * map->cell_width) + 0.5;
        add_tick(map, x, height + 2, 0, 4);
        add_time(&map->text, tick * step, map->duration >= SECOND);
        add_label(map, x, height + 8 + font * 0.7,
                  x + font * 2 > map->scene.width ? FF_ALIGN_RIGHT : FF_ALIGN_CENTER);
    }
    ff_buf_text(&map->text, "Time from the start");
    add_label(map, (map->left + map->scene.width) / 2, height + 10 + font * 2.2, FF_ALIGN_CENTER);
}

/* A ramp for each half of the scale. */
static void add_key(struct heatmap *map)
{
    struct ff_scene *scene = &map->scene;
    map->text.len = 0;
    ff_scene_quantity(scene, &map->text, map->middle, map->unit);
    ff_scene_ramp(scene, map->shades, SHADES / 2, "0", ff_buf_string(&map->text));
    map->text.len = 0;
    ff_scene_quantity(scene, &map->text, map->top, map->unit);
    ff_buf_text(&map->text, " in a cell");
    ff_scene_ramp(scene, map->shades + SHADES / 2, SHADES / 2, "up to", ff_buf_string(&map->text));
    ff_scene_swatch(scene, empty_color(&scene->theme), 0, "no samples");
}

static void explain(struct heatmap *map)
{
    struct ff_scene *scene = &map->scene;
    const struct ff_profile *profile = map->profile;
    const struct ff_column *column = &profile->columns.items[profile->primary];
    struct ff_buf *summary = &scene->summary;
    ff_escape_plain(summary, ff_string(profile, profile->source));
    ff_buf_text(summary, profile->source ? ": " : "");
    ff_scene_quantity(scene, summary, column->total, map->unit);
    struct ff_span event = ff_plain_event(ff_string(profile, column->name));
    if (ff_event_adds_to_unit(event, map->unit)) {
        ff_buf_text(summary, " of ");
        ff_escape_plain(summary, event);
    }
    ff_buf_text(summary, " over ");
    ff_buf_quantity(summary, ff_value_of((uint64_t)map->duration), "nanoseconds");
    ff_buf_text(summary, ". A column is ");
    ff_buf_quantity(summary, ff_value_of((uint64_t)map->column_time), "nanoseconds");
    ff_buf_text(summary, ", read from the bottom up; a cell is ");
    ff_buf_quantity(summary, ff_value_of((uint64_t)map->column_time / map->rows), "nanoseconds");
    ff_buf_byte(summary, '.');
    if (map->unplaced) {
        ff_buf_text(summary, "\nNot drawn: ");
        ff_scene_quantity(scene, summary, map->unplaced, map->unit);
        ff_buf_text(summary, " that no sample caught, and that has no known moment.");
    }
    add_key(map);
}

static void draw(struct heatmap *map)
{
    struct ff_scene *scene = &map->scene;
    for (int i = 0; i < SHADES; i++)
        map->shades[i] = ff_heat_color(&scene->theme, (double)i / (SHADES - 1));
    map->text.len = 0;
    ff_buf_byte(&map->text, '+');
    add_time(&map->text, map->column_time, map->column_time > SECOND);
    map->left = ceil(ff_scene_text_width(scene, ff_buf_string(&map->text), scene->font_size)) + 14;
    map->cell_width = fmax(scene->width - map->left, 1) / (double)map->columns;
    map->cell_height =
        scene->options->height ? fmax(scene->row_height, 2) : 400 / (double)map->rows;
    draw_cells(map);
    draw_axes(map);
    explain(map);
    scene->failed |= map->text.failed;
}

static bool write_heatmap(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    if (!profile->rows.count)
        return ff_fail(write->err, "there are no samples to draw a heatmap of");
    if (!profile->timeline.timed || profile->timeline.clock == FF_CLOCK_ORDER ||
        !profile->log.count)
        return ff_fail(write->err, "a heatmap needs the time of each sample, and %s has none",
                       profile->source ? ff_string(profile, profile->source).ptr : "the input") ||
               ff_way_out(write->err, "perf.data, perf script text, JFR, .cpuprofile and "
                                      "flamefold's own recordings have them");
    struct heatmap map = {.profile = profile, .unit = ff_column_unit(profile, profile->primary)};
    fit_grid(&map);
    bool ok = ff_scene_init(&map.scene, write, "Subsecond-Offset Heatmap") && fill_cells(&map);
    if (ok)
        draw(&map);
    ok = ok && ff_scene_write(&map.scene, write);
    free(map.cells);
    ff_buf_free(&map.text);
    ff_scene_free(&map.scene);
    return ok;
}

const struct ff_writer ff_heatmap_writer = {.view = FF_VIEW_HEATMAP,
                                            .shows = FF_SHOWS_PROFILE,
                                            .wants = FF_WANT_TIME | FF_WANT_LABELS,
                                            .needs_call_order = ff_whatever_the_options,
                                            .write = write_heatmap};
