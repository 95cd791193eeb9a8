#include "analysis/moved.h"

#include <math.h>

/* A "lasting" function is one that both sides have. A link joins two of them, with no third
 * between. Its costs are by side. */
struct link {
    double direct[2], indirect[2];
};

struct place {
    double total[2], moved;
    uint32_t anchor; /* the nearest lasting function at or above it, or FF_NONE */
    uint32_t link;   /* the link that ends here, if the function is lasting */
    bool lasting;
};

typedef FF_ARRAY(struct link) link_list;

static void add_totals(struct place *places, const struct ff_view *view,
                       const struct ff_comparison *c)
{
    const struct ff_profile *profile = c->profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        int side = profile->columns.items[row->column].side == FF_SIDE_AFTER;
        places[view->index[row->node]].total[side] +=
            c->rows[i].weight * c->scales[row->column] / c->side[side].runs;
    }
    for (size_t i = view->nodes.count; i-- > 1;)
        for (int side = 0; side < 2; side++)
            places[view->nodes.items[i].parent].total[side] += places[i].total[side];
}

static bool find_links(link_list *links, struct place *places,
                       const struct ff_function_changes *functions)
{
    const struct ff_function_tree *tree = &functions->tree;
    struct ff_map ids = {0};
    bool ok = true;
    places[0] = (struct place){.anchor = FF_NONE, .lasting = true};
    for (size_t i = 1; ok && i < tree->view.nodes.count; i++) {
        struct place *place = &places[i], *parent = &places[tree->view.nodes.items[i].parent];
        uint32_t function = tree->function[i];
        place->lasting = ff_change_has_both(&functions->changes[FF_TOTAL_OF(function)]);
        place->anchor = place->lasting ? function : parent->anchor;
        if (!place->lasting)
            continue;
        place->link = ff_map_get(&ids, parent->anchor, function);
        if (place->link == FF_NONE) {
            place->link = (uint32_t)links->count;
            ok = FF_PUSH(*links, (struct link){0}) &&
                 ff_map_put(&ids, parent->anchor, function, place->link);
        }
        for (int side = 0; ok && side < 2; side++) {
            struct link *link = &links->items[place->link];
            (parent->lasting ? link->direct : link->indirect)[side] += place->total[side];
        }
    }
    ff_map_free(&ids);
    return ok;
}

/* The share of a side's indirect calls that the other side's calls account for. */
static double moved_share(const struct link *link, int side)
{
    double spare = link->direct[!side] + link->indirect[!side] - link->direct[side];
    return spare > 0 && link->indirect[side] > 0 ? fmin(spare / link->indirect[side], 1) : 0;
}

double *ff_moved_costs(const struct ff_function_changes *functions, const struct ff_comparison *c)
{
    const struct ff_function_tree *tree = &functions->tree;
    struct place *places = ff_zeroed(tree->view.nodes.count, sizeof *places);
    link_list links = {0};
    double *moved = NULL;
    if (places) {
        add_totals(places, &tree->view, c);
        if (find_links(&links, places, functions))
            moved = ff_zeroed(tree->functions.count, sizeof *moved);
    }
    for (size_t i = tree->view.nodes.count; moved && i-- > 1;) {
        const struct place *place = &places[i];
        struct place *parent = &places[tree->view.nodes.items[i].parent];
        if (!place->lasting && tree->outermost[i])
            moved[tree->function[i]] += place->moved;
        if (parent->lasting)
            continue;
        parent->moved += place->moved;
        for (int side = 0; place->lasting && side < 2; side++)
            parent->moved += place->total[side] * moved_share(&links.items[place->link], side);
    }
    free(links.items);
    free(places);
    return moved;
}
