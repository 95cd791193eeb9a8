/* The flame graph of one profile. */
#include "render/scene/fit.h"
#include "render/views/highlight.h"
#include "render/views/painter.h"

struct graph {
    struct ff_painter painter;
    struct ff_cost *costs;
};

static void paint(void *context, uint32_t node, struct ff_box *box, struct ff_buf *hover)
{
    (void)hover;
    box->fill = ff_painter_color(context, node);
}

static void describe(const void *context, const struct ff_box *box, struct ff_buf *hover)
{
    const struct graph *graph = context;
    ff_painter_amount(&graph->painter, hover, box->weight);
    ff_painter_details(&graph->painter, hover, box->node, &graph->costs[box->node]);
}

static bool draw_graph(struct graph *graph)
{
    struct ff_painter *painter = &graph->painter;
    struct ff_scene *scene = painter->scene;
    const struct ff_profile *profile = painter->profile;
    struct ff_panel *panel = ff_scene_panel(scene, 0, 0, scene->width, painter->whole);
    if (!panel)
        return false;
    panel->describe = describe;
    panel->context = graph;
    graph->costs = ff_view_costs(&painter->view, profile, profile->primary);
    if (!graph->costs)
        return ff_fail_memory(scene->err);
    if (!ff_layout(scene, panel, profile, &painter->view, graph->costs, paint, painter))
        return false;
    ff_panel_fit(scene, panel, ff_rows_in(scene, ff_page_room(scene)));
    return true;
}

static bool draw(struct graph *graph)
{
    struct ff_painter *painter = &graph->painter;
    struct ff_scene *scene = painter->scene;
    scene->content = scene->options->flamechart ? "chart" : "flame";
    if (painter->column.total)
        return scene->options->flamechart ? ff_draw_chart(painter) : draw_graph(graph);
    ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, scene->width / 2, 2 * scene->row_height,
                                          .color = scene->theme.muted, .text = "No samples",
                                          .align = FF_ALIGN_CENTER});
    return true;
}

static bool write_flame(const struct ff_write *write)
{
    const struct ff_draw_options *options = write->options.draw;
    const char *title = options->flamechart ? "Flame Chart"
                        : options->inverted ? "Icicle Graph"
                                            : "Flame Graph";
    struct ff_scene scene;
    struct graph graph = {0};
    bool ok = ff_scene_init(&scene, write, title) &&
              ff_painter_init(&graph.painter, &scene, write, !options->flamechart) &&
              draw(&graph) && ff_highlight(&scene, write) && ff_scene_write(&scene, write) &&
              ff_painter_finish(&graph.painter);
    ff_painter_free(&graph.painter);
    free(graph.costs);
    ff_scene_free(&scene);
    return ok;
}

static unsigned wants(const struct ff_write_options *options)
{
    return options->draw->flamechart ? FF_WANT_TIME | FF_WANT_ORDER | FF_WANT_LABELS : 0;
}

const struct ff_writer ff_flame_writer = {
    .view = FF_VIEW_FLAME,
    .shows = FF_SHOWS_PROFILE,
    .wants_with = wants,
    .uses_stems = true,
    .write = write_flame,
};
