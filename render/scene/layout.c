#include "render/scene/scene.h"

struct placed {
    ff_value offset;
    uint32_t node;
};

static int compare_heaviest_first(const void *a, const void *b, void *context)
{
    const struct ff_cost *costs = context;
    uint32_t x = ((const struct placed *)a)->node, y = ((const struct placed *)b)->node;
    return costs[x].total != costs[y].total ? FF_ORDER(costs[y].total, costs[x].total)
                                            : FF_ORDER(x, y);
}

/* Gives the callees their offsets, and reverses them so that the leftmost is popped first. */
static void place_callees(struct placed *callees, size_t count, ff_value offset,
                          const struct ff_cost *costs)
{
    for (size_t i = 0; i < count; i++) {
        callees[i].offset = offset;
        offset += costs[callees[i].node].total;
    }
    for (size_t i = 0; i < count / 2; i++) {
        struct placed first = callees[i];
        callees[i] = callees[count - 1 - i];
        callees[count - 1 - i] = first;
    }
}

bool ff_layout(struct ff_scene *scene, struct ff_panel *panel, const struct ff_profile *profile,
               const struct ff_view *view, const struct ff_cost *costs, ff_paint *paint,
               void *context)
{
    const struct ff_view_node *nodes = view->nodes.items;
    ff_value least = FF_MAX(ff_value_from_double(ff_min_size(scene, panel->span, panel->width)), 1);
    FF_ARRAY(struct placed) pending = {0};
    struct ff_buf hover = {0};
    /* A box is large, and growing the list would copy them. */
    scene->failed |= !FF_RESERVE(panel->boxes, panel->boxes.count + view->nodes.count);
    bool ok = !costs[0].total || FF_PUSH(pending, (struct placed){0, 0});
    while (ok && pending.count) {
        struct placed next = pending.items[--pending.count];
        uint32_t node = next.node;
        struct ff_box box = {
            .name = node ? ff_frame_name(profile, nodes[node].frame) : FF_SPAN("all"),
            .offset = next.offset,
            .weight = costs[node].total,
            .self = costs[node].self,
            .depth = nodes[node].depth,
            .node = node,
            .fill = scene->theme.neutral,
        };
        hover.len = 0;
        paint(context, node, &box, &hover);
        box.hover = hover.len ? ff_scene_keep(scene, ff_buf_view(&hover)) : box.hover;
        ff_panel_add(scene, panel, box);

        size_t first = pending.count;
        for (uint32_t callee = node + 1; ok && callee < nodes[node].end; callee = nodes[callee].end)
            ok = costs[callee].total < least || FF_PUSH(pending, (struct placed){0, callee});
        if (scene->options->sort == FF_SORT_WEIGHT)
            ff_sort(pending.items + first, pending.count - first, sizeof *pending.items,
                    compare_heaviest_first, costs);
        place_callees(pending.items + first, pending.count - first, next.offset, costs);
    }
    scene->failed |= !ok || hover.failed;
    free(pending.items);
    ff_buf_free(&hover);
    return !scene->failed || ff_fail_memory(scene->err);
}
