/* The flame chart: samples stay in order, and only neighbours merge. Timed samples lie on a time
 * axis with a lane for each thread; others lie end to end, as wide as they weigh. */
#include "analysis/interval.h"
#include "analysis/moments.h"
#include "analysis/waiting.h"
#include "base/clock.h"
#include "profile/labels.h"
#include "profile/origin.h"
#include "render/scene/fit.h"
#include "render/views/chart_samples.h"
#include "render/views/lanes.h"
#include "render/views/painter.h"
#include "render/views/time_rules.h"

#define DEFAULT_SLOT 0.5 /* pixels */

enum { COMMAND_IN_HOVER = 200 };

/* A frame that is still on the stack. */
struct open_frame {
    uint32_t node;
    ff_value start;
    struct ff_cost cost;
};

struct chart {
    struct ff_painter *painter;
    struct ff_scene *scene;
    FF_ARRAY(struct ff_chart_sample) moments;
    struct ff_strtab lanes; /* what tells their threads apart */
    int64_t start, end;

    struct ff_panel *panel;
    const char *command; /* of the lane being drawn, or empty */
    ff_value least;
    FF_ARRAY(struct open_frame) stack;
    struct ff_buf text;
};

static void describe(struct chart *chart, const struct open_frame *frame, ff_value end)
{
    struct ff_buf *hover = &chart->text;
    hover->len = 0;
    ff_painter_amount(chart->painter, hover, frame->cost.total);
    if (chart->scene->timed) {
        ff_buf_text(hover, "\nAt: ");
        ff_buf_fixed(hover, ff_value_to_double(chart->scene->origin + frame->start) / FF_SECOND, 3);
        ff_buf_text(hover, " s, for ");
        ff_buf_quantity(hover, end - frame->start, "nanoseconds");
    }
    ff_painter_details(chart->painter, hover, frame->node, &frame->cost);
    if (*chart->command && chart->stack.count == 1) {
        ff_buf_text(hover, "\nCommand: ");
        ff_buf_short_command(hover, ff_span_of(chart->command), COMMAND_IN_HOVER);
    }
}

static void close_frame(struct chart *chart, ff_value end)
{
    struct open_frame frame = chart->stack.items[--chart->stack.count];
    const struct ff_view_node *node = &chart->painter->view.nodes.items[frame.node];
    bool timed = chart->scene->timed;
    if (chart->stack.count) {
        struct ff_cost *caller = &chart->stack.items[chart->stack.count - 1].cost;
        caller->total += frame.cost.total;
        caller->total_count += frame.cost.total_count;
    }
    /* A lane shows its caption in place of a root box. */
    if (timed ? !frame.node : frame.node && end - frame.start < chart->least)
        return;
    describe(chart, &frame, end);
    struct ff_box box = {
        .name = frame.node ? ff_frame_name(chart->painter->profile, node->frame) : FF_SPAN("all"),
        .offset = frame.start,
        .weight = end - frame.start,
        .self = timed ? 0 : frame.cost.self,
        .depth = node->depth - timed,
        .fill = ff_painter_color(chart->painter, frame.node),
        .hover = ff_scene_keep(chart->scene, ff_buf_view(&chart->text)),
    };
    ff_panel_add(chart->scene, chart->panel, box);
}

static void close_all(struct chart *chart, ff_value end)
{
    while (chart->stack.count)
        close_frame(chart, end);
}

static bool is_under(const struct chart *chart, uint32_t node, uint32_t caller)
{
    return caller <= node && node < chart->painter->view.nodes.items[caller].end;
}

/* Makes the stack of `leaf` the open one from `start` on. */
static bool enter(struct chart *chart, uint32_t leaf, ff_value start)
{
    const struct ff_view_node *nodes = chart->painter->view.nodes.items;
    while (chart->stack.count &&
           !is_under(chart, leaf, chart->stack.items[chart->stack.count - 1].node))
        close_frame(chart, start);
    size_t depth = nodes[leaf].depth + 1;
    if (!FF_RESERVE(chart->stack, depth))
        return false;
    uint32_t node = leaf;
    for (size_t at = depth; at > chart->stack.count; node = nodes[node].parent)
        chart->stack.items[--at] = (struct open_frame){.node = node, .start = start};
    chart->stack.count = depth;
    return true;
}

/* Counts a sample under those of the open frames that are on its own stack. */
static void credit(struct chart *chart, const struct ff_chart_sample *moment)
{
    struct open_frame *frame = &chart->stack.items[chart->stack.count - 1];
    while (!is_under(chart, moment->node, frame->node))
        frame--;
    ff_value weight = ff_value_from_double(moment->weight);
    frame->cost.self += frame->node == moment->node ? weight : 0;
    frame->cost.total += weight;
    frame->cost.total_count += moment->count;
}

static int compare_boxes(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_box *x = a, *y = b;
    return x->offset != y->offset ? FF_ORDER(x->offset, y->offset) : FF_ORDER(x->depth, y->depth);
}

static bool open_panel(struct chart *chart, ff_value span)
{
    struct ff_scene *scene = chart->scene;
    chart->panel = ff_scene_panel(scene, 0, 0, scene->width, span);
    if (!chart->panel)
        return false;
    double least = scene->timed && !scene->options->minwidth
                       ? ff_value_to_double(span) * DEFAULT_SLOT / scene->width
                       : ff_min_size(scene, chart->panel->span, chart->panel->width);
    chart->least = FF_MAX(ff_value_from_double(least), 1);
    return true;
}

static void close_panel(struct chart *chart, ff_value end)
{
    close_all(chart, end);
    ff_sort(chart->panel->boxes.items, chart->panel->boxes.count, sizeof(struct ff_box),
            compare_boxes, NULL);
}

static bool draw_in_order(struct chart *chart)
{
    ff_value end = 0;
    bool ok = open_panel(chart, chart->painter->whole);
    for (size_t i = 0; ok && i < chart->moments.count; i++) {
        ok = enter(chart, chart->moments.items[i].node, end);
        if (ok)
            credit(chart, &chart->moments.items[i]);
        end += ff_value_from_double(chart->moments.items[i].weight);
    }
    if (!ok)
        return false;
    close_panel(chart, end);
    ff_panel_fit(chart->scene, chart->panel, ff_rows_in(chart->scene, ff_page_room(chart->scene)));
    return true;
}

/* How long a sample lasts if its weight is not a time; 0 if memory ran out. */
static uint64_t usual_interval(const struct chart *chart)
{
    const struct ff_profile *profile = chart->painter->profile;
    uint64_t interval = profile->columns.items[profile->primary].interval;
    bool needed = !interval && strcmp(chart->painter->unit, "nanoseconds") != 0;
    if (needed && !ff_find_interval(profile, profile->primary, &interval))
        return 0;
    return interval ? interval : FF_DEFAULT_INTERVAL;
}

static ff_value offset_of(const struct chart *chart, const struct ff_chart_sample *moment)
{
    return ff_value_of((uint64_t)moment->time - (uint64_t)chart->start);
}

/* How long a sample is taken to last, unless the next comes sooner. */
static ff_value duration_of(const struct chart *chart, const struct ff_chart_sample *moment,
                            uint64_t interval)
{
    return strcmp(chart->painter->unit, "nanoseconds") == 0 ? ff_value_from_double(moment->weight)
                                                            : ff_value_of(interval);
}

static int compare_nodes(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_chart_sample *x = a, *y = b;
    return x->node != y->node ? FF_ORDER(x->node, y->node) : FF_ORDER(x->weight, y->weight);
}

/* The deepest frame that half of the samples' weight is under. The view is in preorder, so once
 * the samples are sorted such a frame is on the stack of their median. */
static uint32_t prevailing_node(const struct chart *chart, struct ff_chart_sample *slot,
                                size_t count)
{
    ff_sort(slot, count, sizeof *slot, compare_nodes, NULL);
    double half = 0, sum = slot[0].weight;
    for (size_t i = 0; i < count; i++)
        half += slot[i].weight / 2;
    size_t low = 0;
    while (sum < half && low + 1 < count)
        sum += slot[++low].weight;
    uint32_t node = slot[low].node;
    size_t high = low + 1;
    for (sum = slot[low].weight; node; node = chart->painter->view.nodes.items[node].parent) {
        while (low && is_under(chart, slot[low - 1].node, node))
            sum += slot[--low].weight;
        while (high < count && is_under(chart, slot[high].node, node))
            sum += slot[high++].weight;
        if (sum >= half)
            break;
    }
    return node;
}

/* Samples that lie closer than the least width share a slot, which shows the stack that prevails:
 * drawn one by one, each stray sample would cut a hairline through all the frames around it. */
static bool draw_lane(struct chart *chart, struct ff_chart_sample *first,
                      const struct ff_chart_sample *last, uint64_t interval)
{
    ff_value end = 0;
    for (struct ff_chart_sample *slot = first, *next = first; slot < last; slot = next) {
        ff_value start = offset_of(chart, slot), slack = 0;
        if (start > end)
            close_all(chart, end);
        end = start + chart->least;
        for (; next < last && offset_of(chart, next) - start < chart->least; next++) {
            slack = duration_of(chart, next, interval);
            end = FF_MAX(end, offset_of(chart, next) + slack);
        }
        /* Sample times jitter, so draw a gap only if a whole sample is missing and the gap is
         * visible. */
        if (next < last &&
            offset_of(chart, next) < end + FF_MAX(slack, FF_MIN_PAUSE_SLOTS * chart->least))
            end = offset_of(chart, next);
        end = FF_MIN(end, chart->panel->span);
        if (!enter(chart, prevailing_node(chart, slot, (size_t)(next - slot)), start))
            return false;
        for (const struct ff_chart_sample *moment = slot; moment < next; moment++)
            credit(chart, moment);
    }
    close_panel(chart, end);
    return true;
}

/* A lane's samples, which lie together once sorted. */
struct run {
    struct ff_lane lane;
    struct ff_chart_sample *first, *last;
    ff_value weight, busy; /* `busy` is the part that is not waiting */
    size_t changes; /* stack changes: unlike wall time, they tell busy threads from idle ones */
};

static int compare_runs(const void *a, const void *b, void *context)
{
    const struct run *x = a, *y = b;
    const ff_value *step = context;
    ff_value left = (x->weight + *step / 2) / *step, right = (y->weight + *step / 2) / *step;
    if (x->busy != y->busy)
        return FF_ORDER(y->busy, x->busy);
    if (left != right)
        return FF_ORDER(right, left);
    if (x->changes != y->changes)
        return FF_ORDER(y->changes, x->changes);
    if (x->weight != y->weight)
        return FF_ORDER(y->weight, x->weight);
    return strcmp(x->lane.caption, y->lane.caption);
}

/* Every thread that lives throughout has about the same wall time, so there weights are compared
 * only roughly. */
static void sort_runs(const struct chart *chart, struct run *runs, size_t count)
{
    enum { WALL_STEPS = 5 };
    const struct ff_profile *profile = chart->painter->profile;
    ff_value step = 1;
    for (size_t i = 0; i < count && ff_column_waits(profile, profile->primary); i++)
        step = FF_MAX(step, runs[i].weight / WALL_STEPS);
    ff_sort(runs, count, sizeof *runs, compare_runs, &step);
}

static struct ff_span label_of(const struct chart *chart, ff_labels_id labels, const char *key)
{
    ff_str value = ff_label_value(chart->painter->profile, labels, ff_span_of(key));
    return ff_string(chart->painter->profile, value == FF_NONE ? 0 : value);
}

static void add_part(struct ff_buf *text, const char *prefix, struct ff_span part)
{
    if (!part.len)
        return;
    ff_buf_printf(text, "%s%s", text->len ? " \u00b7 " : "", prefix);
    ff_buf_span(text, part);
}

/* Threads of different files or hosts may share an id, so those are part of every name. */
static void start_name(struct chart *chart, ff_labels_id labels)
{
    chart->text.len = 0;
    add_part(&chart->text, "", label_of(chart, labels, FF_LABEL_SOURCE));
    add_part(&chart->text, "", label_of(chart, labels, FF_LABEL_HOST));
}

static const char *kept_text(struct chart *chart)
{
    const char *text = ff_scene_keep(chart->scene, ff_buf_view(&chart->text));
    chart->text.len = 0;
    return text;
}

/* A thread has the name of its last sample, since a process is renamed when it calls exec. */
static void name_lane(struct chart *chart, struct run *run)
{
    enum { COMMAND_LENGTH = 64 };
    ff_labels_id labels = run->last[-1].labels;
    struct ff_span thread = label_of(chart, labels, FF_LABEL_THREAD);
    struct ff_span tid = label_of(chart, labels, FF_LABEL_TID);
    struct ff_span command = label_of(chart, labels, FF_LABEL_COMMAND);
    bool is_process = command.len && ff_span_equal(tid, label_of(chart, labels, FF_LABEL_PID));
    struct ff_lane *lane = &run->lane;
    struct ff_buf *text = &chart->text;
    lane->command = is_process ? command.ptr : "";
    lane->share = (double)run->weight / (double)chart->painter->column.total;

    start_name(chart, labels);
    add_part(text, "", is_process ? FF_SPAN("") : thread);
    ff_buf_text(text, is_process && text->len ? " \u00b7 " : "");
    size_t prefix = text->len;
    ff_buf_short_command(text, ff_span_of(lane->command), COMMAND_LENGTH);
    add_part(text, "tid ", tid);
    lane->caption = text->len ? ff_scene_keep(chart->scene, ff_buf_view(text)) : "all";
    text->len = prefix;
    ff_buf_text(text, !is_process && prefix && tid.len ? " " : "");
    ff_buf_span(text, is_process ? FF_SPAN("") : tid);
    lane->name = kept_text(chart);
    ff_painter_amount(chart->painter, text, run->weight);
    lane->amount = kept_text(chart);
    ff_scene_quantity(chart->scene, text, run->weight, chart->painter->unit);
    lane->cost = kept_text(chart);
}

static bool draw_lanes(struct chart *chart, struct run *runs, uint64_t interval)
{
    struct ff_scene *scene = chart->scene;
    size_t count = chart->lanes.texts.count;
    ff_value span = 1;
    for (size_t i = 0; i < chart->moments.count; i++) {
        struct ff_chart_sample *moment = &chart->moments.items[i];
        struct run *run = &runs[moment->lane];
        run->changes += run->first && moment[-1].node != moment->node;
        run->first = run->first ? run->first : moment;
        run->last = moment + 1;
        run->weight += ff_value_from_double(moment->weight);
        run->busy += moment->waits ? 0 : ff_value_from_double(moment->weight);
        span = FF_MAX(span, offset_of(chart, moment) + duration_of(chart, moment, interval));
    }
    for (size_t i = 0; i < count && runs[i].last; i++)
        name_lane(chart, &runs[i]);
    sort_runs(chart, runs, count);
    ff_buf_printf(&scene->summary, " \u00b7 %zu thread%s over ", count, ff_plural(count));
    ff_buf_quantity(&scene->summary, span, "nanoseconds");
    struct ff_lane *lanes = ff_zeroed(count, sizeof *lanes);
    bool ok = lanes != NULL;
    for (size_t i = 0; ok && i < count && runs[i].first; i++) {
        chart->command = runs[i].lane.command;
        ok = open_panel(chart, span) && draw_lane(chart, runs[i].first, runs[i].last, interval);
        lanes[i] = runs[i].lane;
        lanes[i].panel = chart->panel;
    }
    if (ok)
        ff_arrange_lanes(scene, lanes, count);
    free(lanes);
    return ok;
}

static bool draw_in_time(struct chart *chart)
{
    const struct ff_profile *profile = chart->painter->profile;
    const struct ff_timeline *timeline = &profile->timeline;
    if (ff_column_waits(profile, profile->primary) &&
        strcmp(chart->painter->unit, "nanoseconds") == 0)
        chart->start = ff_place_waits(chart->moments.items, chart->moments.count,
                                      FF_MIN(timeline->start, chart->start));
    /* The axis counts from the start of the recording or of --since, but it skips a long wait
     * for the first sample. */
    uint64_t wait = (uint64_t)chart->start - (uint64_t)FF_MIN(timeline->start, chart->start);
    if (wait < ((uint64_t)chart->end - (uint64_t)chart->start) / 20)
        chart->start -= (int64_t)wait;
    else
        chart->scene->origin = ff_value_of(wait);
    uint64_t interval = usual_interval(chart);
    struct run *runs = ff_zeroed(chart->lanes.texts.count, sizeof *runs);
    bool ok = interval && runs && draw_lanes(chart, runs, interval);
    free(runs);
    return ok;
}

static uint32_t lane_for(struct chart *chart, ff_labels_id labels)
{
    labels = chart->scene->timed ? labels : 0;
    struct ff_span tid = label_of(chart, labels, FF_LABEL_TID);
    start_name(chart, labels);
    /* In a trace, each process may number its threads from 0. */
    add_part(&chart->text, "pid ", label_of(chart, labels, FF_LABEL_PID));
    add_part(&chart->text, tid.len ? "tid " : "",
             tid.len ? tid : label_of(chart, labels, FF_LABEL_THREAD));
    return ff_strtab_intern(&chart->lanes, ff_buf_view(&chart->text));
}

static int compare_moments(const void *a, const void *b, void *context)
{
    const struct ff_chart_sample *x = a, *y = b;
    return x->lane != y->lane   ? FF_ORDER(x->lane, y->lane)
           : x->time != y->time ? FF_ORDER(x->time, y->time)
                                : compare_nodes(a, b, context);
}

static bool gather_moments(struct chart *chart)
{
    const struct ff_profile *profile = chart->painter->profile;
    uint32_t *lanes = ff_unset_ids(profile->label_sets.texts.count + 1);
    bool *waiting = ff_waiting_nodes(profile, profile->primary);
    bool ok = lanes && waiting;
    for (size_t i = 0; ok && i < profile->log.count; i++) {
        const struct ff_sample *sample = &profile->log.items[i];
        const struct ff_row *row = &profile->rows.items[sample->row];
        struct ff_place place = chart->painter->view.rows[sample->row];
        if (row->column != profile->primary || !place.whole || !(sample->weight > 0))
            continue;
        if (lanes[row->labels] == FF_NONE)
            lanes[row->labels] = lane_for(chart, row->labels);
        struct ff_chart_sample moment = {
            sample->time,       sample->weight,
            sample->count,      place.node,
            lanes[row->labels], row->labels,
            waiting[row->node], ff_row_moment(profile, sample->row) == FF_MOMENT_UNKNOWN};
        chart->start = FF_MIN(chart->start, moment.time);
        chart->end = FF_MAX(chart->end, moment.time);
        ok = moment.lane != FF_NONE && FF_PUSH(chart->moments, moment);
    }
    free(lanes);
    free(waiting);
    ff_sort(chart->moments.items, chart->moments.count, sizeof(struct ff_chart_sample),
            compare_moments, NULL);
    return ok;
}

bool ff_draw_chart(struct ff_painter *painter)
{
    const struct ff_profile *profile = painter->profile;
    struct ff_scene *scene = painter->scene;
    if (!profile->timeline.timed || !profile->log.count)
        return ff_fail(scene->err,
                       "--flamechart needs the time or order of each sample, which %s lacks",
                       profile->source ? ff_string(profile, profile->source).ptr : "the input") ||
               ff_way_out(scene->err, "leave the option out for a flame graph");
    if (!ff_painter_build_view(painter, 0))
        return false;
    struct chart chart = {painter, scene, .start = INT64_MAX, .end = INT64_MIN, .command = ""};
    scene->timed = profile->timeline.clock != FF_CLOCK_ORDER;
    bool ok = gather_moments(&chart) &&
              (scene->timed ? draw_in_time(&chart) : draw_in_order(&chart)) && !chart.text.failed;
    free(chart.moments.items);
    free(chart.stack.items);
    ff_strtab_free(&chart.lanes);
    ff_buf_free(&chart.text);
    return ok || ff_fail_memory(scene->err);
}
