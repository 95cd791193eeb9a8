/* The differential flame graph. */
#include <math.h>

#include "analysis/statistics.h"
#include "analysis/wording.h"
#include "base/escape.h"
#include "base/percent.h"
#include "render/color/diff_colors.h"
#include "render/reports/diff_findings.h"
#include "render/scene/fit.h"
#include "render/views/heading.h"
#include "render/views/highlight.h"

#define GUTTER 16.0
/* New or removed code of this share of its side is marked even if noise may explain it. */
#define CONSPICUOUS_SHARE 0.02

struct picture {
    struct ff_scene scene;
    const struct ff_diff_options *options;
    struct ff_comparison comparison;
    struct ff_frame_changes frames;
    struct ff_cost *widths; /* by view node, for the panel being laid out */
    bool *one_sided;        /* by view node: it counts as new or removed */
    ff_color colors[2 * FF_CHANGE_STEPS + 1];
    bool has_new, has_removed;
    double top; /* the height of the report above the graph */
};

static ff_color color_of(const struct picture *p, int step)
{
    return p->colors[step + FF_CHANGE_STEPS];
}

static void add_side(struct ff_buf *hover, const struct picture *p, const char *key, int side,
                     double amount)
{
    ff_buf_text(hover, key);
    ff_word_amount(hover, p->comparison.unit, amount);
    ff_buf_text(hover, " (");
    ff_buf_percent(hover, amount, p->comparison.side[side].total);
    ff_buf_byte(hover, ')');
}

static void describe(struct ff_buf *hover, const struct picture *p, uint32_t node)
{
    const struct ff_change *total = &p->frames.total[node], *self = &p->frames.self[node];
    ff_word_change(hover, &p->comparison, total);
    add_side(hover, p, "\nBefore: ", FF_BEFORE, total->before);
    add_side(hover, p, "\nAfter: ", FF_AFTER, total->after);
    bool is_leaf = self->before == total->before && self->after == total->after;
    if (!is_leaf && (self->before > 0 || self->after > 0)) {
        ff_buf_text(hover, "\nSelf: ");
        ff_word_change(hover, &p->comparison, self);
    }
}

static void paint(void *context, uint32_t node, struct ff_box *box, struct ff_buf *hover)
{
    struct picture *p = context;
    const struct ff_change *total = &p->frames.total[node];
    const struct ff_change *shown =
        p->options->delta == FF_DELTA_SELF ? &p->frames.self[node] : total;
    bool changed = ff_change_is_shown(&p->comparison, shown);
    box->fill =
        color_of(p, changed ? ff_change_step(shown->after - shown->before, total->before) : 0);
    if (p->one_sided[node])
        box->style = FF_HATCHED;
    /* Where a function's own cost changed is what the reader is looking for. */
    box->style |= p->frames.self[node].significant ? FF_NOTABLE : 0;
    p->has_new |= p->one_sided[node] && total->before == 0;
    p->has_removed |= p->one_sided[node] && total->after == 0;
    describe(hover, p, node);
}

/* In the strip of removed code, callers are drawn only to show where the removed frames were. */
static void paint_removed(void *context, uint32_t node, struct ff_box *box, struct ff_buf *hover)
{
    struct picture *p = context;
    if (p->frames.total[node].after == 0) {
        paint(context, node, box, hover);
        return;
    }
    box->fill = ff_color_mix(p->scene.theme.neutral, p->scene.theme.background, 0.55);
    ff_word_amount(hover, p->comparison.unit, ff_value_to_double(box->weight));
    ff_buf_text(hover, " removed from its callees\nWhole frame: ");
    ff_word_change(hover, &p->comparison, &p->frames.total[node]);
}

static double amount_on(const struct ff_change *change, int side)
{
    return side == FF_AFTER ? change->after : change->before;
}

static void measure_side(struct picture *p, int side)
{
    for (size_t i = 0; i < p->frames.view.nodes.count; i++)
        p->widths[i] =
            (struct ff_cost){.total = ff_value_from_double(amount_on(&p->frames.total[i], side)),
                             .self = ff_value_from_double(amount_on(&p->frames.self[i], side))};
}

/* Gives each caller the width of the frames beneath it that are gone and wide enough to draw. */
static void measure_removed(struct picture *p, double least)
{
    const struct ff_change *changes = p->frames.total;
    measure_side(p, FF_BEFORE);
    for (size_t i = 0; i < p->frames.view.nodes.count; i++)
        if (!p->one_sided[i] || changes[i].after > 0 || changes[i].before < least)
            p->widths[i] = (struct ff_cost){0};
    for (size_t i = p->frames.view.nodes.count; i-- > 1;) {
        uint32_t parent = p->frames.view.nodes.items[i].parent;
        if (changes[parent].after > 0)
            p->widths[parent].total += p->widths[i].total;
    }
}

static struct ff_panel *draw_panel(struct picture *p, double x, double width, double span,
                                   ff_paint *painter)
{
    struct ff_panel *panel =
        ff_scene_panel(&p->scene, x, 0, width, FF_MAX(ff_value_from_double(span), 1));
    return panel && ff_layout(&p->scene, panel, p->comparison.profile, &p->frames.view, p->widths,
                              painter, p)
               ? panel
               : NULL;
}

static double heading_height(const struct ff_scene *scene)
{
    return ceil(scene->font_size * 2.2);
}

/* Returns the height that it takes. */
static double add_heading(struct ff_scene *scene, double x, double y, double width,
                          const char *text)
{
    double height = heading_height(scene);
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, x, y + height / 2, width, 0,
                                          scene->theme.text, FF_BOLD, .text = text});
    return height;
}

static double least_span(const struct picture *p, double span)
{
    const struct ff_draw_options *draw = p->scene.options;
    double factor = draw->factor.given ? draw->factor.value : 1;
    return draw->total.given ? fmax(span, draw->total.value * factor) : span;
}

static bool removal_is_shown(const struct picture *p)
{
    for (size_t i = 0; i < p->frames.view.nodes.count; i++)
        if (p->frames.total[i].after == 0 &&
            ff_change_is_shown(&p->comparison, &p->frames.total[i]))
            return true;
    return false;
}

static bool draw_after_and_removed(struct picture *p)
{
    struct ff_scene *scene = &p->scene;
    double span = least_span(p, p->frames.total[0].after);
    measure_removed(p, span * ff_draw_min_share(scene->options, scene->width));
    double removed = ff_value_to_double(p->widths[0].total);
    span = fmax(span, removed);
    measure_side(p, FF_AFTER);
    struct ff_panel *after = draw_panel(p, 0, scene->width, span, paint);
    if (!after)
        return false;
    double room = ff_page_room(scene) - p->top;
    ff_panel_fit(scene, after, ff_rows_in(scene, room));
    if (removed == 0 || (p->top > 0 && !removal_is_shown(p)))
        return true;
    measure_removed(p, ff_min_size(scene, after->span, after->width));
    if (!p->widths[0].total)
        return true;
    struct ff_panel *strip = draw_panel(p, 0, scene->width, span, paint_removed);
    if (!strip)
        return false;
    /* The strip takes what the graph leaves, or up to a third of the page. */
    room -= GUTTER + heading_height(scene);
    ff_panel_fit(scene, strip,
                 ff_rows_in(scene, fmax(room - ff_panel_height(scene, after), room / 3)));
    ff_panel_fit(scene, after, ff_rows_in(scene, room - ff_panel_height(scene, strip)));
    struct ff_buf text = {0};
    ff_buf_text(&text, "Removed: ");
    ff_word_amount(&text, p->comparison.unit, ff_value_to_double(p->widths[0].total));
    ff_buf_text(&text, " in frames that only the before side has, to the same scale");
    ff_buf_text(&text, removal_is_shown(p) ? "" : "; noise may explain all of it");
    strip->y = ff_panel_height(scene, after) + GUTTER;
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, 0, strip->y + 0.5, scene->width,
                                          .color = scene->theme.rule});
    strip->y += add_heading(scene, 0, strip->y, scene->width, ff_buf_string(&text));
    /* Draw the strip root first, so that its uneven edge is at the bottom of the page. */
    strip->inverted = true;
    scene->failed |= text.failed;
    ff_buf_free(&text);
    return true;
}

static bool draw_side_by_side(struct picture *p)
{
    struct ff_scene *scene = &p->scene;
    double width = fmax(scene->width - GUTTER, 2) / 2, tallest = 0;
    double span = least_span(p, fmax(p->frames.total[0].before, p->frames.total[0].after));
    struct ff_panel *panels[2];
    for (int side = 0; side < 2; side++) {
        measure_side(p, side);
        if (!(panels[side] = draw_panel(p, side * (width + GUTTER), width, span, paint)))
            return false;
        ff_panel_fit(scene, panels[side],
                     ff_rows_in(scene, ff_page_room(scene) - p->top - heading_height(scene)));
        tallest = fmax(tallest, ff_panel_height(scene, panels[side]));
    }
    for (int side = 0; side < 2; side++) {
        struct ff_panel *panel = panels[side];
        panel->y = add_heading(scene, panel->x, 0, width, side ? "After" : "Before");
        panel->y += panel->inverted ? 0 : tallest - ff_panel_height(scene, panel);
    }
    return true;
}

/* The directories that both sides share, if the names are long. */
static size_t needless_prefix(const struct ff_comparison *comparison)
{
    enum { LONG_NAME = 40 };
    struct ff_span before = ff_side_source(comparison, FF_BEFORE);
    struct ff_span after = ff_side_source(comparison, FF_AFTER);
    size_t prefix = 0;
    for (size_t i = 0; i < FF_MIN(before.len, after.len) && before.ptr[i] == after.ptr[i]; i++)
        prefix = before.ptr[i] == '/' ? i + 1 : prefix;
    return FF_MAX(before.len, after.len) > LONG_NAME ? prefix : 0;
}

/* A name that is still long keeps its first directory and its file. */
static void add_side_name(struct ff_buf *summary, struct ff_span name)
{
    enum { LONG_NAME = 60 };
    size_t first = ff_span_index(ff_span_from(name, name.len > 0), '/');
    size_t last = ff_span_last_index(name, '/');
    if (name.len > LONG_NAME && first != FF_NOT_FOUND && first + 1 < last) {
        ff_escape_plain(summary, ff_span_head(name, first + 1));
        ff_buf_text(summary, "/\u2026");
        name = ff_span_from(name, last);
    }
    ff_escape_plain(summary, name);
}

static void add_summary(struct picture *p)
{
    struct ff_buf *summary = &p->scene.summary, name = {0};
    size_t start = summary->len;
    for (int side = 0; side < 2; side++) {
        /* A long name on the left must not push the other side off the page. */
        double taken =
            ff_scene_text_width(&p->scene, ff_buf_string(summary) + start, p->scene.font_size);
        ff_buf_text(summary, !side                          ? "Before: "
                             : taken < p->scene.width * 0.4 ? "  \u2192  After: "
                                                            : "\nAfter: ");
        name.len = 0;
        ff_word_side_name(&name, &p->comparison, side);
        add_side_name(summary, ff_span_from(ff_buf_view(&name),
                                            FF_MIN(needless_prefix(&p->comparison), name.len)));
        ff_buf_text(summary, name.len ? ", " : "");
        ff_word_side_total(summary, &p->comparison, side);
    }
    ff_buf_text(summary, "\nOverall: ");
    ff_word_overall(summary, &p->comparison);
    ff_buf_text(summary, ".\n");
    ff_word_method(summary, &p->comparison);
    p->scene.failed |= name.failed;
    ff_buf_free(&name);
}

static void add_legend(struct picture *p)
{
    struct ff_scene *scene = &p->scene;
    bool self = p->options->delta == FF_DELTA_SELF;
    struct ff_buf low = {0}, high = {0};
    ff_buf_printf(&low, "%s cost: -%d%%", self ? "Self" : "Total",
                  ff_change_step_start(-FF_CHANGE_STEPS));
    ff_buf_printf(&high, "+%d%%%s", ff_change_step_start(FF_CHANGE_STEPS),
                  self ? " of the frame" : "");
    ff_scene_ramp(scene, p->colors, FF_COUNT(p->colors), ff_buf_string(&low), ff_buf_string(&high));
    ff_scene_swatch(scene, color_of(p, 0), 0, p->comparison.judged ? "within noise" : "no change");
    if (p->has_new)
        ff_scene_swatch(scene, color_of(p, FF_CHANGE_STEPS), FF_HATCHED, "new");
    if (p->has_removed)
        ff_scene_swatch(scene, color_of(p, -FF_CHANGE_STEPS), FF_HATCHED, "removed");
    ff_buf_free(&low);
    ff_buf_free(&high);
}

static void apply_factor(struct picture *p, double factor)
{
    for (size_t i = 0; i < p->frames.view.nodes.count; i++) {
        struct ff_change *changes[] = {&p->frames.total[i], &p->frames.self[i]};
        for (size_t k = 0; k < FF_COUNT(changes); k++) {
            changes[k]->before *= factor;
            changes[k]->after *= factor;
        }
    }
    for (int side = 0; side < 2; side++) {
        p->comparison.side[side].recorded *= factor;
        p->comparison.side[side].total *= factor;
    }
}

/* Rare stacks are on one side only by chance, and must not pass for new or removed code. */
static void find_one_sided(struct picture *p)
{
    const struct ff_comparison *c = &p->comparison;
    for (size_t i = 0; i < p->frames.view.nodes.count; i++) {
        const struct ff_change *change = &p->frames.total[i];
        int side = change->after > 0 ? FF_AFTER : FF_BEFORE;
        p->one_sided[i] = amount_on(change, !side) == 0 &&
                          ((i && p->one_sided[p->frames.view.nodes.items[i].parent]) ||
                           ff_change_is_shown(c, change) ||
                           amount_on(change, side) >= CONSPICUOUS_SHARE * c->side[side].total);
    }
}

static bool compare(struct picture *p, const struct ff_write *write)
{
    const struct ff_draw_options *draw = write->options.draw;
    struct ff_comparison *c = &p->comparison;
    if (!ff_comparison_init(c, write->profile, p->options, write->err))
        return false;
    /* The panel may span no more than the after total. */
    double before = c->side[FF_BEFORE].total, after = c->side[FF_AFTER].total;
    double least = ff_draw_min_share(draw, p->scene.width) *
                   (after > 0 && after < before ? after / before : 1);
    if (!ff_compare_frames(&p->frames, c, least, write->err))
        return false;
    if (draw->factor.given)
        apply_factor(p, draw->factor.value);
    if (draw->countname)
        c->unit = draw->countname;
    p->widths = ff_zeroed(p->frames.view.nodes.count, sizeof *p->widths);
    p->one_sided = ff_zeroed(p->frames.view.nodes.count, sizeof *p->one_sided);
    if (!p->widths || !p->one_sided)
        return ff_fail_memory(write->err);
    find_one_sided(p);
    return true;
}

static bool draw_graphs(struct picture *p)
{
    struct ff_scene *scene = &p->scene;
    size_t first = scene->marks.count;
    bool ok = p->options->layout == FF_DIFF_LAYOUT_SIDE_BY_SIDE ? draw_side_by_side(p)
                                                                : draw_after_and_removed(p);
    for (size_t i = first; i < scene->marks.count; i++)
        scene->marks.items[i].y += p->top;
    for (struct ff_panel *panel = scene->panels; panel; panel = panel->next)
        panel->y += p->top;
    return ok;
}

static bool draw_page(const struct ff_write *write, bool as_report)
{
    if (write->options.draw->flamechart)
        return ff_fail_usage(write->err, "a diff has no order in time") ||
               ff_way_out(write->err, "leave out --flamechart");
    struct picture p = {.options = write->options.diff};
    bool ok = ff_scene_init(&p.scene, write,
                            as_report ? "Profile Comparison" : "Differential Flame Graph") &&
              compare(&p, write);
    for (int step = -FF_CHANGE_STEPS; step <= FF_CHANGE_STEPS; step++)
        p.colors[step + FF_CHANGE_STEPS] = ff_change_color(&p.scene.theme, step, p.options->negate);
    if (ok)
        ff_add_heading(&p.scene, write->profile, NULL);
    if (ok && !as_report)
        add_summary(&p);
    ok = ok && (!as_report || ff_draw_findings(&p.scene, write, &p.top)) && draw_graphs(&p);
    if (ok) {
        p.scene.content = "diff";
        p.scene.unit = p.comparison.unit;
        add_legend(&p);
        ok = ff_highlight(&p.scene, write) && ff_scene_write(&p.scene, write);
    }
    free(p.widths);
    free(p.one_sided);
    ff_frame_changes_free(&p.frames);
    ff_comparison_free(&p.comparison);
    ff_scene_free(&p.scene);
    return ok;
}

static bool write_diff_picture(const struct ff_write *write)
{
    return draw_page(write, false);
}

static bool write_report(const struct ff_write *write)
{
    return draw_page(write, true);
}

const struct ff_writer ff_diff_page_writer = {
    .view = FF_VIEW_REPORT, .shows = FF_SHOWS_DIFF, .by_function = true, .write = write_report};
const struct ff_writer ff_diff_picture_writer = {.view = FF_VIEW_FLAME,
                                                 .shows = FF_SHOWS_DIFF,
                                                 .by_function = true,
                                                 .write = write_diff_picture};
