/* The callers of one function as a flame graph, above its callees as another. A stack is split at
 * its outermost call of the function, so each sample counts once in each half. */
#include "base/percent.h"
#include "base/regex.h"
#include "profile/merge.h"
#include "profile/rekey.h"
#include "render/scene/fit.h"
#include "render/views/highlight.h"
#include "render/views/painter.h"

enum half { CALLERS, CALLEES };

struct sandwich {
    struct ff_profile profile; /* only the stacks that have the function */
    ff_value whole;            /* the total with the others */
    size_t stack_count;        /* the nodes before any were added for the halves */
    ff_node_id *calls;         /* by node: the outermost call of the function, or FF_NONE */
    ff_node_id *places[2];     /* by half and row: the row's node there */
    ff_frame_id function;
    size_t function_count; /* if there are several, the roots stand for them all */
    struct ff_span name;

    struct ff_painter painter;
    enum half half; /* being laid out */
    const struct ff_cost *costs;
};

static bool mark_names(const struct ff_write *write, const struct ff_profile *profile, bool *marks)
{
    const ff_strings *patterns = &write->options.draw->sandwiched;
    bool ok = true;
    for (size_t i = 0; ok && i < patterns->count; i++) {
        struct ff_regex *regex =
            ff_regex_new(ff_span_of(patterns->items[i]), write->options.fixed_strings, write->err);
        for (ff_frame_id id = 1; regex && id < profile->frames.count; id++)
            marks[profile->frames.items[id].name] |=
                ff_regex_matches(regex, ff_frame_name(profile, id));
        ok = regex && ff_regex_ok(regex, write->err);
        ff_regex_free(regex);
    }
    return ok;
}

static bool has_call(void *context, struct ff_row *row)
{
    const struct sandwich *s = context;
    return row->column == s->profile.primary && row->weight && s->calls[row->node] != FF_NONE;
}

static bool find_calls(struct sandwich *s, const struct ff_write *write)
{
    struct ff_profile *profile = &s->profile;
    bool *marks = ff_zeroed(profile->strings.texts.count, sizeof *marks);
    s->stack_count = profile->nodes.count;
    s->calls = ff_unset_ids(s->stack_count);
    bool ok = marks && s->calls ? mark_names(write, profile, marks) : ff_fail_memory(write->err);
    for (ff_node_id id = 1; ok && id < s->stack_count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        s->calls[id] = s->calls[node->parent];
        if (s->calls[id] == FF_NONE && marks[profile->frames.items[node->frame].name])
            s->calls[id] = id;
    }
    if (ok && profile->columns.count) {
        s->whole = profile->columns.items[profile->primary].total;
        ff_profile_edit_rows(profile, has_call, s);
        profile->columns.items[profile->primary].unfiltered = 0;
    }
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        s->function = profile->nodes.items[s->calls[profile->rows.items[i].node]].frame;
        bool *uncounted = &marks[profile->frames.items[s->function].name];
        s->function_count += *uncounted;
        *uncounted = false;
    }
    free(marks);
    return ok && (s->function_count ||
                  ff_fail(write->err, "--focus '%s' matches no function with samples",
                          write->options.draw->sandwiched.items[0]) ||
                  ff_way_out(write->err, "`flamefold top` lists them"));
}

/* The node that a call of the function becomes, in either half. */
static ff_node_id middle_of(struct sandwich *s, ff_node_id call)
{
    return s->function_count == 1
               ? FF_ROOT
               : ff_child(&s->profile, FF_ROOT, s->profile.nodes.items[call].frame);
}

static ff_node_id add_callers(struct sandwich *s, ff_node_id call)
{
    struct ff_profile *profile = &s->profile;
    ff_node_id place = middle_of(s, call);
    for (ff_node_id id = call; (id = profile->nodes.items[id].parent);)
        place = ff_child(profile, place, profile->nodes.items[id].frame);
    return place;
}

static bool split_stacks(struct sandwich *s, struct ff_error *err)
{
    struct ff_profile *profile = &s->profile;
    ff_node_id *callers = ff_unset_ids(s->stack_count), *callees = ff_unset_ids(s->stack_count);
    s->places[CALLERS] = ff_unset_ids(profile->rows.count);
    s->places[CALLEES] = ff_unset_ids(profile->rows.count);
    bool ok = callers && callees && s->places[CALLERS] && s->places[CALLEES];
    for (ff_node_id id = 1; ok && id < s->stack_count; id++) {
        struct ff_node node = profile->nodes.items[id];
        if (s->calls[id] != FF_NONE)
            callees[id] = s->calls[id] == id ? middle_of(s, id)
                                             : ff_child(profile, callees[node.parent], node.frame);
    }
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        ff_node_id node = profile->rows.items[i].node, call = s->calls[node];
        if (callers[call] == FF_NONE)
            callers[call] = add_callers(s, call);
        s->places[CALLERS][i] = callers[call];
        s->places[CALLEES][i] = callees[node];
    }
    free(callers);
    free(callees);
    return ok ? ff_profile_ok(profile, err) : ff_fail_memory(err);
}

/* Rows that end up alike are not added together, so that the other half can follow. */
static void turn_to(struct sandwich *s, enum half half)
{
    bool *waited = s->painter.waiting_stacks;
    /* Only among the callees does a stack still end where it waited or ran. */
    bool *waits =
        waited && half == CALLEES ? ff_zeroed(s->profile.nodes.count, sizeof *waits) : NULL;
    s->half = half;
    for (size_t i = 0; i < s->profile.rows.count; i++) {
        ff_node_id *node = &s->profile.rows.items[i].node;
        if (waits)
            waits[s->places[half][i]] = waited[*node];
        *node = s->places[half][i];
    }
    s->painter.waiting_stacks = waits;
    free(waited);
}

static void paint(void *context, uint32_t node, struct ff_box *box, struct ff_buf *hover)
{
    struct sandwich *s = context;
    box->fill = ff_painter_color(&s->painter, node);
    if (!node) {
        box->name = s->name;
        box->style |= FF_BOLD | FF_OUTLINED;
    }
    if (!node && s->function_count == 1)
        box->fill = ff_palette_color(&s->painter.palette, s->function);
    ff_painter_amount(&s->painter, hover, box->weight);
    if (s->half == CALLEES)
        ff_painter_details(&s->painter, hover, node, &s->costs[node]);
}

static struct ff_panel *lay_out(struct sandwich *s, enum half half)
{
    struct ff_painter *painter = &s->painter;
    struct ff_scene *scene = painter->scene;
    turn_to(s, half);
    ff_painter_forget_view(painter);
    struct ff_panel *panel = ff_scene_panel(scene, 0, 0, scene->width, painter->column.total);
    if (!panel || !ff_painter_build_view(painter, ff_min_size(scene, panel->span, panel->width)))
        return NULL;
    panel->inverted = half == CALLEES;
    struct ff_cost *costs = ff_view_costs(&painter->view, &s->profile, s->profile.primary);
    s->costs = costs;
    bool ok = costs ? ff_layout(scene, panel, &s->profile, &painter->view, costs, paint, s)
                    : ff_fail_memory(scene->err);
    free(costs);
    return ok ? panel : NULL;
}

static void name_and_summarize(struct sandwich *s)
{
    struct ff_scene *scene = s->painter.scene;
    struct ff_buf text = {0};
    if (s->function_count == 1)
        ff_buf_span(&text, ff_frame_name(&s->profile, s->function));
    else
        ff_buf_printf(&text, "%zu matching functions", s->function_count);
    s->name = ff_span_of(ff_scene_keep(scene, ff_buf_view(&text)));
    scene->failed |= text.failed;
    ff_buf_free(&text);
    s->painter.whole = s->whole;
    ff_buf_printf(&scene->summary, " \u00b7 stacks with %s are ",
                  s->function_count == 1 ? "this function" : "these functions");
    ff_buf_percent(&scene->summary, (double)s->painter.column.total, (double)s->whole);
    ff_buf_text(&scene->summary, " of ");
    ff_scene_quantity(scene, &scene->summary, s->whole, s->painter.unit);
}

static void add_caption(struct ff_scene *scene, double y, const char *text)
{
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, 0, y, .color = scene->theme.muted,
                                          .style = FF_BOLD, .text = text});
}

static bool draw(struct sandwich *s)
{
    struct ff_scene *scene = s->painter.scene;
    scene->content = "sandwich";
    name_and_summarize(s);
    struct ff_panel *callees = lay_out(s, CALLEES);
    struct ff_panel *callers = callees ? lay_out(s, CALLERS) : NULL;
    if (!callers)
        return false;
    double line = scene->font_size * 1.5, gap = 2 * line + scene->font_size;
    double room = ff_page_room(scene) - gap;
    /* Each half may have what the other does not need. */
    ff_panel_fit(scene, callees, ff_rows_in(scene, room / 2));
    ff_panel_fit(scene, callers, ff_rows_in(scene, room - ff_panel_height(scene, callees)));
    ff_panel_fit(scene, callees, ff_rows_in(scene, room - ff_panel_height(scene, callers)));
    double middle = ff_panel_height(scene, callers);
    callees->y = middle + gap;
    add_caption(scene, middle + line * 0.6, "\u2191 Callers");
    add_caption(scene, callees->y - line * 0.6, "\u2193 Callees");
    return true;
}

static bool write_sandwich(const struct ff_write *write)
{
    struct sandwich s = {0};
    struct ff_write part = *write;
    struct ff_scene scene;
    part.profile = &s.profile;
    bool ok = ff_scene_init(&scene, write, "Callers and Callees") &&
              ff_profile_copy(&s.profile, write->profile, write->err) && find_calls(&s, write) &&
              split_stacks(&s, write->err);
    ok = ok && ff_painter_init(&s.painter, &scene, &part, false) && draw(&s) &&
         ff_highlight(&scene, write) && ff_scene_write(&scene, write) &&
         ff_painter_finish(&s.painter);
    ff_painter_free(&s.painter);
    ff_scene_free(&scene);
    ff_profile_free(&s.profile);
    free(s.calls);
    free(s.places[CALLERS]);
    free(s.places[CALLEES]);
    return ok;
}

const struct ff_writer ff_sandwich_writer = {
    .view = FF_VIEW_SANDWICH,
    .shows = FF_SHOWS_PROFILE,
    .by_function = true,
    .needs_call_order = ff_whatever_the_options,
    .write = write_sandwich,
};
