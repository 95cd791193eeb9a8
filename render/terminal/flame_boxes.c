/* Laying out and drawing the boxes of flame_tree.h. */
#include <math.h>

#include "analysis/names/shorten.h"
#include "analysis/statistics.h"
#include "render/color/diff_colors.h"
#include "render/terminal/flame_tree.h"

enum {
    LEFT_EDGE = 0x258f,
    POINTER = 0x25b8,
    RULE = 0x2500,
    HEAVY_RULE = 0x2501,
    MIN_LABEL_COLUMNS = 3
};
#define MATCH_COLOR 0xff5fffU
#define SELECTION_COLOR 0x005fd7U
#define DIFF_SELECTION_COLOR 0xffff00U
static int compare_widths(const void *a, const void *b, void *context)
{
    uint32_t x = ((const struct ff_text_box *)a)->node, y = ((const struct ff_text_box *)b)->node;
    int order = FF_ORDER(ff_flame_width(context, y), ff_flame_width(context, x));
    return order ? order : FF_ORDER(x, y);
}

/* With few columns, slivers between the wide boxes would only be gaps, so the default is by weight.
 */
static bool add_callees(ff_text_boxes *boxes, const struct ff_flame_tree *tree,
                        struct ff_text_box parent, double scale)
{
    size_t first = boxes->count, kept = first;
    double start = parent.start;
    for (uint32_t node = parent.node + 1; node < ff_flame_node(tree, parent.node)->end;
         node = ff_flame_node(tree, node)->end) {
        double width = ff_flame_width(tree, node) * scale;
        if (width >= 0.5 && !FF_PUSH(*boxes, (struct ff_text_box){.node = node, .start = start}))
            return false;
        start += width;
    }
    bool by_weight = tree->options.draw->sort != FF_SORT_NAME;
    if (by_weight)
        ff_sort(boxes->items + first, boxes->count - first, sizeof *boxes->items, compare_widths,
                tree);
    start = parent.start;
    for (size_t i = first; i < boxes->count; i++) {
        struct ff_text_box box = boxes->items[i];
        box.start = by_weight ? start : box.start;
        start = box.start + ff_flame_width(tree, box.node) * scale;
        box.strip = (struct ff_strip){parent.strip.row + 1, (int)lround(box.start),
                                      FF_MIN((int)lround(start), parent.strip.right)};
        if (box.strip.right > box.strip.left)
            boxes->items[kept++] = box;
    }
    boxes->count = kept;
    return true;
}

bool ff_flame_lay_out(ff_text_boxes *boxes, const struct ff_flame_tree *tree, uint32_t zoom,
                      int columns)
{
    size_t depth = ff_flame_node(tree, zoom)->depth;
    boxes->count = 0;
    if (!FF_RESERVE(*boxes, depth + 1))
        return false;
    boxes->count = depth + 1;
    uint32_t node = zoom;
    for (size_t row = depth + 1; row--; node = ff_flame_node(tree, node)->parent)
        boxes->items[row] = (struct ff_text_box){.node = node, .strip = {(int)row, 0, columns}};
    for (size_t i = depth; ff_flame_width(tree, zoom) > 0 && i < boxes->count; i++)
        if (!add_callees(boxes, tree, boxes->items[i], columns / ff_flame_width(tree, zoom)))
            return false;
    return true;
}

static int change_step(const struct ff_flame_tree *tree, uint32_t node)
{
    if (!tree->is_diff)
        return 0;
    const struct ff_change *total = &tree->frames.total[node];
    const struct ff_change *shown =
        tree->options.diff->delta == FF_DELTA_SELF ? &tree->frames.self[node] : total;
    return ff_change_is_shown(&tree->comparison, shown)
               ? ff_change_step(shown->after - shown->before, total->before)
               : 0;
}

static ff_color color_of(const struct ff_flame_tree *tree, uint32_t node)
{
    if (tree->is_diff)
        return ff_change_color(&tree->palette.theme, change_step(tree, node),
                               tree->options.diff->negate);
    if (!node)
        return tree->palette.theme.neutral;
    struct ff_palette palette = tree->palette;
    palette.off_cpu |=
        tree->waiting && tree->waiting[node] > FF_MIN_WAITING_SHARE * ff_flame_width(tree, node);
    return ff_palette_color(&palette, ff_flame_node(tree, node)->frame);
}

/* In colour, a box is a fill with a thin left edge. Without, it is "[name-----]". */
static struct ff_strip draw_outline(struct ff_grid *grid, struct ff_strip strip, struct ff_pen pen,
                                    bool match)
{
    struct ff_strip first = {strip.row, strip.left, strip.left + 1};
    ff_grid_fill(grid, strip, grid->color ? ' ' : match ? HEAVY_RULE : RULE, pen);
    if (grid->color) {
        ff_grid_fill(grid, first, LEFT_EDGE, pen);
        return (struct ff_strip){strip.row, strip.left + 1, strip.right};
    }
    ff_grid_fill(grid, (struct ff_strip){strip.row, strip.right - 1, strip.right}, ']', pen);
    ff_grid_fill(grid, first, strip.right - strip.left > 1 ? '[' : '|', pen);
    return (struct ff_strip){strip.row, strip.left + 1, strip.right - 1};
}

void ff_flame_draw(struct ff_grid *grid, const struct ff_flame_tree *tree,
                   const ff_text_boxes *boxes, int shift, int top, int bottom, uint32_t selected)
{
    struct ff_neighbours neighbours = {0};
    struct ff_buf label = {0};
    const struct ff_text_box *end = boxes->items + boxes->count;
    for (const struct ff_text_box *box = boxes->items; box < end; box++)
        if (box->strip.row + shift >= top && box->strip.row + shift < bottom &&
            box->strip.right - box->strip.left > MIN_LABEL_COLUMNS)
            ff_neighbours_add(&neighbours, ff_flame_name(tree, box->node));
    for (const struct ff_text_box *box = boxes->items; box < end; box++) {
        struct ff_strip strip = {box->strip.row + shift, box->strip.left, box->strip.right};
        if (strip.row < top || strip.row >= bottom)
            continue;
        bool match = tree->matches && box->node && tree->matches[tree->names[box->node]];
        struct ff_pen pen = grid->color ? ff_pen_on(match ? MATCH_COLOR : color_of(tree, box->node))
                                        : (struct ff_pen){.flags = match ? FF_BOLD : 0};
        bool is_selected = box->node == selected;
        if (is_selected && grid->color)
            pen = ff_pen_on(tree->is_diff ? DIFF_SELECTION_COLOR : SELECTION_COLOR);
        pen.flags |= !is_selected ? 0 : grid->color ? FF_BOLD : FF_BOLD | FF_REVERSE;
        struct ff_strip edge = {strip.row, strip.left, strip.left + is_selected};
        strip = draw_outline(grid, strip, pen, match);
        ff_grid_fill(grid, edge, POINTER, pen);
        int step = grid->color ? 0 : change_step(tree, box->node);
        if (step)
            ff_grid_write(grid, &strip, step > 0 ? FF_SPAN("+") : FF_SPAN("-"), pen);
        if (strip.right - strip.left < MIN_LABEL_COLUMNS)
            continue;
        ff_shorten(&neighbours, ff_flame_name(tree, box->node),
                   ff_columns((size_t)(strip.right - strip.left)), &label);
        ff_grid_write(grid, &strip, ff_buf_view(&label), pen);
    }
    ff_neighbours_free(&neighbours);
    ff_buf_free(&label);
}

static void draw_key(struct ff_grid *grid, struct ff_strip *strip, ff_color color,
                     struct ff_span label)
{
    if (strip->left + 3 + ff_text_columns(label) > strip->right)
        return;
    ff_grid_write(grid, strip, FF_SPAN("  "), ff_pen_on(color));
    strip->left++;
    ff_grid_write(grid, strip, label, (struct ff_pen){0});
    strip->left += 2;
}

void ff_flame_draw_legend(struct ff_grid *grid, const struct ff_flame_tree *tree,
                          struct ff_strip strip)
{
    static const char *const changes[] = {"shrank", "no clear change", "grew"};
    static const char *const widths[] = {"width: old + new", "width: new", "width: old"};
    for (size_t i = 0; grid->color && i < tree->palette.key_count; i++)
        draw_key(grid, &strip, tree->palette.keys[i].color, tree->palette.keys[i].label);
    if (!tree->is_diff)
        return;
    for (int sign = 1; grid->color && sign >= -1; sign--)
        draw_key(grid, &strip,
                 ff_change_color(&tree->palette.theme, sign * (FF_CHANGE_STEPS - 2),
                                 tree->options.diff->negate),
                 ff_span_of(changes[sign + 1]));
    if (!grid->color)
        ff_grid_write(grid, &strip, FF_SPAN("+ grew  - shrank  "), (struct ff_pen){0});
    ff_grid_write(grid, &strip, ff_span_of(widths[tree->widths]), (struct ff_pen){0});
}
