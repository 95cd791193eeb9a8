#include "render/views/lanes.h"

#include <math.h>
#include <stdio.h>

#include "profile/origin.h"
#include "render/scene/backend.h"
#include "render/scene/fit.h"

/* In pixels. */
enum { LANE_GAP = 10, TAG_GAP = 12 };
/* With fewer rows than this, a lane's stacks say too little to be worth their room. */
enum { MIN_LANE_ROWS = 12 };
/* Where not all lanes fit, one keeps its stacks if it has this share of the weight and lasts for
 * this share of the time, or if it has a dominant share of the weight. */
#define MIN_MAIN_SHARE 0.05
#define MIN_MAIN_LENGTH 0.25
#define DOMINANT_SHARE 0.3
#define MIN_NAMED_SHARE 0.001
/* Brief lanes leave at least this share of the page to the others. */
#define MAIN_PAGE_SHARE 0.6

/* A brief lane, and the part of its row that it takes with its name. */
struct bar {
    const struct ff_lane *lane;
    struct ff_mark tag;
    double left, right;
    uint32_t row; /* or FF_NONE, if there is no room for it */
};

struct arranger {
    struct ff_scene *scene;
    double y, caption_height;
    const struct ff_lane *brief;
    struct bar *bars;
    size_t bar_count;
    double *free_from; /* by row */
    struct ff_buf text;
};

static void add_caption(struct ff_scene *scene, double y, const char *caption, const char *amount)
{
    struct ff_mark band = {FF_MARK_RECT,
                           0,
                           y,
                           scene->width,
                           scene->row_height + 2,
                           ff_color_mix(scene->theme.background, scene->theme.rule, 0.55),
                           .radius = 2};
    double middle = y + band.height / 2;
    ff_scene_mark(scene, band);
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 6, middle, scene->width * 0.64, 0,
                                          scene->theme.text, FF_BOLD, caption, .pin = FF_PIN_LEFT});
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, scene->width - 6, middle, scene->width / 3,
                                          .color = scene->theme.muted, .text = amount,
                                          .align = FF_ALIGN_RIGHT, .pin = FF_PIN_RIGHT});
}

/* Returns the height that the lanes then take. */
static double fit_lanes(struct arranger *a, const struct ff_lane *lanes, size_t count,
                        uint32_t max_rows)
{
    double height = 0;
    for (size_t i = 0; i < count; i++) {
        if (lanes[i].panel->rows > max_rows || !lanes[i].panel->fitted)
            ff_panel_fit(a->scene, lanes[i].panel, max_rows);
        height += ff_panel_height(a->scene, lanes[i].panel) + a->caption_height + LANE_GAP;
    }
    return height;
}

/* Lowers the tallest lanes until all fit in `room`. */
static void share_rows(struct arranger *a, const struct ff_lane *lanes, size_t count, double room)
{
    uint32_t max_rows = ff_rows_in(a->scene, room - a->caption_height - LANE_GAP);
    while (fit_lanes(a, lanes, count, max_rows) > room && max_rows > ff_rows_in(a->scene, 0))
        max_rows -= 1 + max_rows / 32;
}

static void place_lanes(struct arranger *a, const struct ff_lane *lanes, size_t count)
{
    for (const struct ff_lane *lane = lanes; lane < lanes + count; lane++) {
        struct ff_panel *panel = lane->panel;
        double height = ff_panel_height(a->scene, panel);
        panel->y = panel->inverted ? a->y + a->caption_height : a->y;
        add_caption(a->scene, panel->inverted ? a->y : a->y + height, lane->caption, lane->amount);
        a->y += height + a->caption_height + LANE_GAP;
    }
}

/* From the lane's first sample to its last. */
static struct ff_rect extent_of(const struct ff_scene *scene, const struct ff_panel *panel)
{
    if (!panel->boxes.count)
        return (struct ff_rect){0};
    const struct ff_box *last = &panel->boxes.items[panel->boxes.count - 1];
    while (last->depth)
        last--;
    struct ff_rect extent = ff_box_rect(scene, panel, panel->boxes.items, 1);
    struct ff_rect end = ff_box_rect(scene, panel, last, 1);
    extent.width = end.x + end.width - extent.x;
    return extent;
}

/* A name of about `length` bytes, or none, goes on the bar if its first unbroken part can hold it;
 * else after it, else before it. */
static void name_bar(struct arranger *a, struct bar *bar, size_t length, bool with_cost)
{
    struct ff_scene *scene = a->scene;
    const struct ff_lane *lane = bar->lane;
    const struct ff_panel *panel = lane->panel;
    struct ff_rect extent = extent_of(scene, panel);
    bar->left = extent.x;
    bar->right = extent.x + extent.width;
    bar->tag = (struct ff_mark){FF_MARK_TEXT, .color = scene->theme.text,
                                .size = fmax(scene->font_size - 1, 1)};
    if (!length)
        return;
    struct ff_font font;
    struct ff_buf whole = {0};
    ff_font_estimate(&font, scene->options);
    ff_buf_text(&whole, lane->name);
    ff_buf_short_command(&whole, ff_span_of(lane->command), length);
    ff_fit_text(&font, ff_buf_view(&whole),
                fmin((double)length * 0.6, scene->width / 2 / bar->tag.size), &a->text);
    if (with_cost)
        ff_buf_printf(&a->text, " \u00b7 %s", lane->cost);
    a->text.failed |= whole.failed;
    ff_buf_free(&whole);
    bar->tag.text = ff_scene_keep(scene, ff_buf_view(&a->text));
    double width = ff_scene_text_width(scene, bar->tag.text, bar->tag.size) + FF_LABEL_INSET;
    bool fits =
        panel->boxes.count && width <= ff_box_rect(scene, panel, panel->boxes.items, 1).width;
    if (!fits && bar->right + width <= scene->width) {
        bar->tag.x = bar->right + FF_LABEL_INSET;
        bar->right += width;
    } else if (!fits && bar->left >= width) {
        bar->tag.x = bar->left - FF_LABEL_INSET;
        bar->tag.align = FF_ALIGN_RIGHT;
        bar->left -= width;
    } else {
        bar->tag.x = bar->left + FF_LABEL_INSET;
        bar->right = fmax(bar->right, bar->left + width);
    }
}

static ff_value start_of(const struct bar *bar)
{
    return bar->lane->panel->boxes.count ? bar->lane->panel->boxes.items[0].offset : 0;
}

static int compare_starts(const void *a, const void *b, void *context)
{
    (void)context;
    const struct bar *x = a, *y = b;
    return start_of(x) != start_of(y) ? FF_ORDER(start_of(x), start_of(y))
                                      : FF_ORDER(x->lane, y->lane);
}

static int compare_lefts(const void *a, const void *b, void *context)
{
    const struct bar *x = a, *y = b;
    return x->left != y->left ? FF_ORDER(x->left, y->left) : compare_starts(a, b, context);
}

/* Puts each of `bars` in the first row, from `first` up to `end`, that is free by then. Returns the
 * row after the last that it used, or FF_NONE if some found none. */
static uint32_t pack(struct arranger *a, struct bar *bars, size_t count, uint32_t first,
                     uint32_t end)
{
    uint32_t used = first;
    ff_sort(bars, count, sizeof *bars, compare_lefts, NULL);
    for (uint32_t row = first; row < end; row++)
        a->free_from[row] = 0;
    for (struct bar *bar = bars; bar < bars + count; bar++) {
        for (bar->row = first; bar->row < end && a->free_from[bar->row] > bar->left;)
            bar->row++;
        if (bar->row < end)
            a->free_from[bar->row] = bar->right + (bar->tag.text ? TAG_GAP : 1);
        else
            bar->row = FF_NONE;
        used = bar->row == FF_NONE ? FF_NONE : FF_MAX(used, bar->row + 1);
    }
    return used;
}

/* Names the `named` heaviest lanes, in a row each if `own_rows`, and packs the rest under them.
 * Returns whether all found a row. */
static bool try_rows(struct arranger *a, size_t named, bool own_rows, uint32_t rows)
{
    enum { OWN_ROW_LENGTH = 60, SHARED_ROW_LENGTH = 40 };
    for (size_t i = 0; i < a->bar_count; i++) {
        a->bars[i] = (struct bar){&a->brief[i], .row = FF_NONE};
        name_bar(a, &a->bars[i],
                 i >= named ? 0
                 : own_rows ? OWN_ROW_LENGTH
                            : SHARED_ROW_LENGTH,
                 own_rows);
    }
    ff_sort(a->bars, named, sizeof *a->bars, compare_starts, NULL);
    for (uint32_t i = 0; own_rows && i < named; i++)
        a->bars[i].row = i;
    uint32_t used = own_rows ? (uint32_t)named : pack(a, a->bars, named, 0, rows);
    return used != FF_NONE && pack(a, a->bars + named, a->bar_count - named, used, rows) != FF_NONE;
}

/* A row for each lane reads best. Failing that, lanes that do not overlap share rows, and the
 * lightest go without names; and if too many run at one time, some get no row. */
static void find_rows(struct arranger *a, uint32_t rows)
{
    enum { MAX_NAMES_IN_A_ROW = 6 };
    size_t count = a->bar_count, visible = 0;
    /* A name is no use beside a bar that can hardly be seen. */
    while (visible < count && a->brief[visible].share >= MIN_NAMED_SHARE)
        visible++;
    if (count <= rows && try_rows(a, count, true, rows))
        return;
    for (size_t named = FF_MIN(visible, (size_t)rows * MAX_NAMES_IN_A_ROW); named > rows;
         named = named * 7 / 8)
        if (try_rows(a, named, false, rows))
            return;
    for (size_t named = rows; named > rows / 2; named--)
        if (try_rows(a, named, true, rows))
            return;
    try_rows(a, rows, true, rows);
}

static size_t count_left_out(const struct arranger *a)
{
    size_t count = 0;
    for (size_t i = 0; i < a->bar_count; i++)
        count += a->bars[i].row == FF_NONE;
    return count;
}

/* Returns how many rows they take. */
static uint32_t choose_rows(struct arranger *a, uint32_t rows)
{
    a->free_from = ff_zeroed(rows, sizeof *a->free_from);
    a->scene->failed |= !a->free_from;
    if (!a->free_from) {
        a->bar_count = 0;
        return 0;
    }
    find_rows(a, rows);
    free(a->free_from);
    uint32_t used = 0;
    for (size_t i = 0; i < a->bar_count; i++)
        used = a->bars[i].row == FF_NONE ? used : FF_MAX(used, a->bars[i].row + 1);
    return used;
}

static void add_bars_caption(struct arranger *a, bool alone)
{
    double share = 0;
    size_t unnamed = 0, left_out = count_left_out(a);
    for (size_t i = 0; i < a->bar_count; i++) {
        share += a->bars[i].lane->share;
        unnamed += !a->bars[i].tag.text;
    }
    char amount[32];
    snprintf(amount, sizeof amount, "%.2f%%", share * 100);
    a->text.len = 0;
    ff_buf_grouped(&a->text, ff_value_of(a->bar_count));
    ff_buf_printf(&a->text, " %sthread%s, without stacks", alone ? "" : "other ",
                  ff_plural(a->bar_count));
    if (left_out)
        ff_buf_printf(&a->text, "; the lightest %zu are not drawn", left_out);
    else if (unnamed)
        ff_buf_printf(&a->text, "; the lightest %zu are not named", unnamed);
    add_caption(a->scene, a->y, ff_buf_string(&a->text), alone ? NULL : amount);
    a->y += a->caption_height + 2;
}

static void place_bars(struct arranger *a, uint32_t rows)
{
    struct ff_scene *scene = a->scene;
    /* The hue of a process's frame, strong enough for a thin bar to show. */
    ff_color fill = ff_oklch(scene->theme.dark ? 0.52 : 0.72, 0.07, 260);
    for (const struct bar *bar = a->bars; bar < a->bars + a->bar_count; bar++) {
        struct ff_panel *panel = bar->lane->panel;
        ff_panel_collapse(panel, bar->row != FF_NONE);
        panel->y = a->y + FF_MIN(bar->row, rows) * scene->row_height;
        panel->tag = bar->tag;
        panel->tag.y = panel->y + (scene->row_height - 1) / 2;
        for (size_t i = 0; i < panel->boxes.count; i++) {
            struct ff_box *box = &panel->boxes.items[i];
            box->fill = box->depth ? box->fill : fill;
            box->style |= box->depth || !bar->tag.text ? 0 : FF_UNLABELLED;
        }
    }
}

static bool is_main(const struct ff_scene *scene, const struct ff_lane *lane)
{
    return lane->share >= DOMINANT_SHARE ||
           (lane->share >= MIN_MAIN_SHARE &&
            extent_of(scene, lane->panel).width >= MIN_MAIN_LENGTH * scene->width);
}

static size_t count_main_lanes(const struct arranger *a, const struct ff_lane *lanes, size_t count,
                               double room)
{
    size_t main = 0;
    /* The others may need a row each. */
    room -= fmin((double)count * a->scene->row_height + a->caption_height,
                 room * (1 - MAIN_PAGE_SHARE));
    for (; main < count && is_main(a->scene, &lanes[main]); main++) {
        room -= FF_MIN(lanes[main].panel->rows, MIN_LANE_ROWS) * a->scene->row_height +
                a->caption_height + LANE_GAP;
        if (room < 0 && main)
            break;
    }
    return main;
}

void ff_arrange_lanes(struct ff_scene *scene, const struct ff_lane *lanes, size_t count)
{
    struct arranger a = {scene, LANE_GAP, .caption_height = scene->row_height + 3};
    double room = ff_page_room(scene) - LANE_GAP;
    size_t main = fit_lanes(&a, lanes, count, ff_rows_in(scene, room)) <= room
                      ? count
                      : count_main_lanes(&a, lanes, count, room);
    a.bar_count = count - main;
    a.bars = ff_zeroed(a.bar_count, sizeof *a.bars);
    if (!a.bars) {
        scene->failed = true;
        return;
    }
    uint32_t rows = 0;
    if (a.bar_count) {
        room -= a.caption_height + 2;
        double main_height = fit_lanes(&a, lanes, main, ff_rows_in(scene, room));
        a.brief = lanes + main;
        rows = choose_rows(&a, ff_rows_in(scene, room - fmin(main_height, room * MAIN_PAGE_SHARE)));
    }
    share_rows(&a, lanes, main, room - rows * scene->row_height);
    place_lanes(&a, lanes, main);
    if (a.bar_count) {
        add_bars_caption(&a, !main);
        place_bars(&a, rows);
    }
    /* The legend is of the stacks' colours. */
    scene->legend.count = main ? scene->legend.count : 0;
    scene->failed |= a.text.failed;
    ff_buf_free(&a.text);
    free(a.bars);
}
