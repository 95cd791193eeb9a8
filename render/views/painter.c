#include "render/views/painter.h"

#include <math.h>

#include "analysis/waiting.h"
#include "base/parallel.h"
#include "base/percent.h"
#include "profile/event_unit.h"
#include "profile/kind.h"
#include "render/views/heading.h"

#define SEPARATOR " \u00b7 "

static bool counts_samples_apart(const struct ff_painter *painter)
{
    return painter->column.counted && painter->column.count &&
           ff_value_of(painter->column.count) != painter->column.total;
}

static void summarize(const struct ff_painter *painter, struct ff_buf *out)
{
    const struct ff_profile *profile = painter->profile;
    const struct ff_column *column = &painter->column;
    struct ff_span event = ff_plain_event(ff_string(profile, column->name));
    ff_scene_quantity(painter->scene, out, column->total, painter->unit);
    if (ff_event_adds_to_unit(event, painter->unit)) {
        ff_buf_text(out, " of ");
        ff_buf_span(out, event);
    }
    if (out->len && !out->failed && ff_is_digit(out->data[out->len - 1]) && !event.len &&
        !painter->scene->options->countname)
        ff_buf_text(out, " in all; the input gives no unit");
    if (counts_samples_apart(painter)) {
        ff_buf_text(out, SEPARATOR);
        ff_buf_quantity(out, ff_value_of(column->count), "samples");
    }
    if (column->unfiltered > column->total) {
        ff_buf_text(out, SEPARATOR "filters left ");
        ff_buf_percent(out, (double)column->total, (double)column->unfiltered);
        ff_buf_text(out, " of ");
        ff_scene_quantity(painter->scene, out, column->unfiltered, painter->unit);
    }
    if (painter->whole > column->total) {
        ff_buf_text(out, SEPARATOR "the full width is ");
        ff_scene_quantity(painter->scene, out, painter->whole, painter->unit);
    }
    if (profile->lost) {
        ff_buf_text(out, SEPARATOR);
        ff_buf_quantity(out, ff_value_of(profile->lost), "samples");
        ff_buf_text(out, " lost in recording");
    }
}

static void add_legend(const struct ff_painter *painter)
{
    struct ff_buf label = {0};
    painter->scene->legend_title = "Self cost";
    for (size_t i = 0; i < painter->palette.key_count; i++) {
        const struct ff_palette_key *key = &painter->palette.keys[i];
        label.len = 0;
        ff_buf_span(&label, key->label);
        if (key->share > 0 && key->share < 0.005)
            ff_buf_text(&label, " <1%");
        else
            ff_buf_printf(&label, " %ld%%", lround(key->share * 100));
        ff_scene_swatch(painter->scene, key->color, 0, ff_buf_string(&label));
    }
    painter->scene->failed |= label.failed;
    ff_buf_free(&label);
}

static ff_value choose_whole(const struct ff_painter *painter, const struct ff_write *write)
{
    const struct ff_number *total = &write->options.draw->total;
    ff_value asked = total->given ? ff_value_from_double(total->value) : 0;
    if (asked && asked < painter->column.total)
        ff_warn(write->diag, "--total is less than the profile's total, so it is ignored");
    return FF_MAX(asked, painter->column.total);
}

/* Tells time off the CPU from time on it, unless the options give colour another meaning. */
static bool split_waiting(struct ff_painter *painter)
{
    const struct ff_profile *profile = painter->profile;
    if (!painter->palette.may_tell_waiting ||
        ff_column_waits(profile, profile->primary) != FF_WAITS_SOMETIMES)
        return true;
    painter->waiting_stacks = ff_waiting_nodes(profile, profile->primary);
    painter->waiting_colors = ff_unset_ids(profile->frames.count);
    if (!painter->waiting_stacks || !painter->waiting_colors)
        return ff_fail_memory(painter->scene->err);
    ff_palette_explain_waiting(&painter->palette, painter->waiting_stacks);
    return true;
}

/* In an off-CPU stack that is chained to its waker's, the waker's frames follow a "--". */
static bool find_wakers(struct ff_painter *painter)
{
    const struct ff_view_node *nodes = painter->view.nodes.items;
    painter->wakers = ff_zeroed(painter->view.nodes.count, sizeof *painter->wakers);
    for (size_t i = 1; painter->wakers && i < painter->view.nodes.count; i++) {
        uint32_t caller = nodes[i].parent;
        painter->wakers[i] = painter->wakers[caller] ||
                             ff_span_is(ff_frame_name(painter->profile, nodes[caller].frame), "--");
    }
    return painter->wakers || ff_fail_memory(painter->scene->err);
}

static bool find_waiting_boxes(struct ff_painter *painter)
{
    const struct ff_profile *profile = painter->profile;
    const struct ff_view *view = &painter->view;
    /* Weight off the CPU, less the share of all weight that it must reach. */
    double *surplus = ff_zeroed(view->nodes.count, sizeof *surplus);
    painter->waiting = ff_zeroed(view->nodes.count, sizeof *painter->waiting);
    bool ok = surplus && painter->waiting;
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == profile->primary)
            surplus[view->rows[i].node] +=
                ff_value_to_double(row->weight) *
                (painter->waiting_stacks[row->node] - FF_MIN_WAITING_SHARE);
    }
    for (size_t i = view->nodes.count; ok && i-- > 1;) {
        surplus[view->nodes.items[i].parent] += surplus[i];
        painter->waiting[i] = surplus[i] > 0;
    }
    free(surplus);
    return ok || ff_fail_memory(painter->scene->err);
}

static bool find_stems(struct ff_painter *painter)
{
    return painter->stems.items ||
           ff_stems_of(&painter->stems, painter->profile, painter->profile->primary) ||
           ff_fail_memory(painter->scene->err);
}

/* Finds the boxes whose colour depends on more than their frame. */
static bool mark_boxes(struct ff_painter *painter)
{
    return (!painter->waiting_stacks || find_waiting_boxes(painter)) &&
           (painter->palette.colors != FF_COLORS_CHAIN || find_wakers(painter));
}

struct preparation {
    struct ff_painter *painter;
    bool with_view, has_tree, has_palette;
    struct ff_error palette_error;
};

static void prepare_tree(void *context)
{
    struct preparation *preparation = context;
    struct ff_painter *painter = preparation->painter;
    const struct ff_scene *scene = painter->scene;
    preparation->has_tree =
        find_stems(painter) &&
        (!preparation->with_view ||
         ff_view_build(&painter->view, painter->profile, &painter->stems,
                       ff_min_size(scene, painter->whole, scene->width), scene->err));
}

static void prepare_palette(void *context)
{
    struct preparation *preparation = context;
    struct ff_painter *painter = preparation->painter;
    preparation->has_palette = ff_palette_init(
        &painter->palette, painter->profile, painter->scene->options, &preparation->palette_error);
}

bool ff_painter_init(struct ff_painter *painter, struct ff_scene *scene,
                     const struct ff_write *write, bool with_view)
{
    const struct ff_profile *profile = write->profile;
    *painter = (struct ff_painter){
        .scene = scene,
        .profile = profile,
        /* A picture made in memory, as by the server, does not use palette.map. */
        .keeps_map = scene->options->cp && !write->sink->memory,
        .colors = ff_unset_ids(profile->frames.count),
    };
    if (write->stems) {
        painter->stems = *write->stems;
        *write->stems = (struct ff_stems){0};
    }
    if (profile->columns.count)
        painter->column = profile->columns.items[profile->primary];
    painter->unit = scene->unit = ff_string(profile, painter->column.unit).ptr;
    scene->event = ff_string(profile, painter->column.name).ptr;
    painter->whole = choose_whole(painter, write);
    struct preparation preparation = {painter, .with_view = with_view};
    ff_do_both(prepare_tree, prepare_palette, &preparation,
               write->sink->threads > 1 && profile->nodes.count >= FF_MANY_NODES);
    if (!painter->colors)
        return ff_fail_memory(write->err);
    if (!preparation.has_palette)
        return ff_fail_as(write->err, &preparation.palette_error, NULL);
    if (!preparation.has_tree || !split_waiting(painter) || (with_view && !mark_boxes(painter)) ||
        (painter->keeps_map && !ff_palette_map_read(&painter->map, write->err)))
        return false;
    ff_add_heading(scene, profile, &painter->stems);
    summarize(painter, &scene->summary);
    add_legend(painter);
    if (with_view)
        ff_stems_free(&painter->stems);
    return true;
}

bool ff_painter_build_view(struct ff_painter *painter, double min_size)
{
    bool ok = find_stems(painter) && ff_view_build(&painter->view, painter->profile,
                                                   &painter->stems, min_size, painter->scene->err);
    ff_stems_free(&painter->stems);
    return ok && mark_boxes(painter);
}

bool ff_painter_finish(struct ff_painter *painter)
{
    return !painter->keeps_map || ff_palette_map_write(&painter->map, painter->scene->err);
}

void ff_painter_forget_view(struct ff_painter *painter)
{
    ff_view_free(&painter->view);
    free(painter->waiting);
    free(painter->wakers);
    ff_stems_free(&painter->stems);
    painter->view = (struct ff_view){0};
    painter->waiting = painter->wakers = NULL;
}

void ff_painter_free(struct ff_painter *painter)
{
    ff_painter_forget_view(painter);
    ff_palette_map_free(&painter->map);
    free(painter->colors);
    free(painter->waiting_colors);
    free(painter->waiting_stacks);
}

ff_color ff_painter_color(struct ff_painter *painter, uint32_t node)
{
    ff_frame_id frame = painter->view.nodes.items[node].frame;
    if (painter->wakers && painter->wakers[node]) {
        struct ff_palette wakeup = painter->palette;
        wakeup.colors = FF_COLORS_WAKEUP;
        return ff_palette_color(&wakeup, frame);
    }
    if (painter->waiting && painter->waiting[node]) {
        if (painter->waiting_colors[frame] == FF_NONE) {
            struct ff_palette waiting = painter->palette;
            waiting.off_cpu = true;
            painter->waiting_colors[frame] = ff_palette_color(&waiting, frame);
        }
        return painter->waiting_colors[frame];
    }
    ff_color *color = &painter->colors[frame];
    if (*color == FF_NONE) {
        *color = ff_palette_color(&painter->palette, frame);
        if (painter->keeps_map && node)
            *color =
                ff_palette_map_color(&painter->map, ff_frame_name(painter->profile, frame), *color);
    }
    return *color;
}

void ff_painter_amount(const struct ff_painter *painter, struct ff_buf *buf, ff_value weight)
{
    ff_scene_quantity(painter->scene, buf, weight, painter->unit);
    ff_buf_text(buf, ", ");
    ff_buf_percent(buf, (double)weight, (double)painter->whole);
}

static void add_detail(struct ff_buf *hover, const char *key, struct ff_span value)
{
    if (!value.len)
        return;
    ff_buf_text(hover, key);
    ff_buf_span(hover, ff_span_split(&value, '\n'));
}

void ff_painter_details(const struct ff_painter *painter, struct ff_buf *hover, uint32_t node,
                        const struct ff_cost *cost)
{
    const struct ff_profile *profile = painter->profile;
    ff_frame_id id = painter->view.nodes.items[node].frame;
    const struct ff_frame *frame = &profile->frames.items[id];
    enum ff_kind kind = ff_frame_kind(profile, id);
    ff_buf_text(hover, "\nSelf: ");
    if (cost->self)
        ff_painter_amount(painter, hover, cost->self);
    else
        ff_buf_byte(hover, '0');
    if (counts_samples_apart(painter)) {
        ff_buf_text(hover, "\nSamples: ");
        ff_buf_grouped(hover, ff_value_of(cost->total_count));
    }
    add_detail(hover, "\nKind: ", ff_span_of(kind ? ff_kind_name(kind) : ""));
    add_detail(hover, "\nModule: ", ff_span_basename(ff_string(profile, frame->module)));
    add_detail(hover, "\nFile: ", ff_string(profile, frame->file));
}
