/* The flame graph, with its root at the top. */
#include "profile/kind.h"
#include "render/terminal/panes.h"

/* A box that the selection jumps to gets at least this many columns. */
enum { REVEALED_COLUMNS = 8, MARGIN_ROWS = 3 };

static const struct ff_text_box *box_of(const struct ff_flame_pane *flame, uint32_t node)
{
    for (size_t i = 0; i < flame->boxes.count; i++)
        if (flame->boxes.items[i].node == node)
            return &flame->boxes.items[i];
    return NULL;
}

static void zoom_to(struct ff_viewer *viewer, uint32_t node)
{
    viewer->flame.zoom = node;
    ff_viewer_allocated(
        viewer, ff_flame_lay_out(&viewer->flame.boxes, viewer->tree, node, viewer->grid.columns));
}

static int pane_rows(const struct ff_viewer *viewer)
{
    return ff_pane_bottom(viewer) - FF_PANE_TOP;
}

static int selected_depth(const struct ff_viewer *viewer)
{
    return (int)ff_flame_node(viewer->tree, viewer->flame.selected)->depth;
}

/* Selects any node, and zooms only if it has fewer than `columns`. */
static void reveal(struct ff_viewer *viewer, uint32_t node, int columns)
{
    const struct ff_flame_tree *tree = viewer->tree;
    viewer->flame.selected = node;
    const struct ff_text_box *box = box_of(&viewer->flame, node);
    if (box && box->strip.right - box->strip.left >= columns)
        return;
    double widest = ff_flame_width(tree, node) * viewer->grid.columns / REVEALED_COLUMNS;
    while (node && ff_flame_width(tree, ff_flame_node(tree, node)->parent) <= widest)
        node = ff_flame_node(tree, node)->parent;
    zoom_to(viewer, node);
}

static void jump_to(struct ff_viewer *viewer, uint32_t node)
{
    reveal(viewer, node, REVEALED_COLUMNS);
    int row = selected_depth(viewer) - viewer->flame.top;
    if (row < 0 || row >= pane_rows(viewer) - MARGIN_ROWS)
        viewer->flame.top = selected_depth(viewer) - pane_rows(viewer) / 2;
}

/* Widest first, which is the order of the layout and of the matches. */
static bool precedes(const struct ff_flame_tree *tree, uint32_t a, uint32_t b)
{
    return ff_flame_width(tree, a) != ff_flame_width(tree, b)
               ? ff_flame_width(tree, a) > ff_flame_width(tree, b)
               : a < b;
}

/* Takes `candidate` as `*best` if it comes after `from`, or before it, and is nearer. `from` may be
 * 0, for the first or last of all. */
static void offer(const struct ff_flame_tree *tree, uint32_t from, bool backwards,
                  uint32_t candidate, uint32_t *best)
{
    if (candidate != from && ff_flame_width(tree, candidate) > 0 &&
        (!from || precedes(tree, from, candidate) != backwards) &&
        (!*best || precedes(tree, candidate, *best) != backwards))
        *best = candidate;
}

static uint32_t next_callee(const struct ff_flame_tree *tree, uint32_t parent, uint32_t from,
                            bool backwards)
{
    uint32_t best = 0;
    for (uint32_t node = parent + 1; node < ff_flame_node(tree, parent)->end;
         node = ff_flame_node(tree, node)->end)
        offer(tree, from, backwards, node, &best);
    return best;
}

static uint32_t next_match(const struct ff_flame_tree *tree, uint32_t from, bool backwards)
{
    uint32_t best = 0;
    for (uint32_t node = 1; tree->matches && node < tree->frames.view.nodes.count; node++)
        if (tree->matches[tree->names[node]])
            offer(tree, from, backwards, node, &best);
    return best;
}

static void seek(struct ff_viewer *viewer, bool backwards)
{
    const struct ff_flame_tree *tree = viewer->tree;
    uint32_t from = viewer->flame.selected;
    uint32_t found =
        tree->matches && tree->matches[tree->names[from]] ? next_match(tree, from, backwards) : 0;
    found = found ? found : next_match(tree, 0, backwards);
    if (found)
        jump_to(viewer, found);
    else
        ff_viewer_say(viewer, tree->matches ? "nothing matches" : "press / to search");
}

/* From a box that fills the width, the zoom moves on to its neighbour. */
static void move_sideways(struct ff_viewer *viewer, bool left)
{
    struct ff_flame_pane *flame = &viewer->flame;
    const struct ff_text_box *box = box_of(flame, flame->selected);
    if (!box || !flame->selected)
        return;
    size_t next = (size_t)(box - flame->boxes.items) + (left ? (size_t)-1 : 1);
    uint32_t sibling = next_callee(
        viewer->tree, ff_flame_node(viewer->tree, flame->selected)->parent, flame->selected, left);
    if (next < flame->boxes.count && flame->boxes.items[next].strip.row == box->strip.row)
        flame->selected = flame->boxes.items[next].node;
    else if (sibling && flame->selected == flame->zoom)
        zoom_to(viewer, flame->selected = sibling);
}

/* Only a single step goes into a callee that is too narrow to see. */
static void move_by(struct ff_viewer *viewer, int rows)
{
    struct ff_flame_pane *flame = &viewer->flame;
    for (int row = 0; row > rows && flame->selected; row--)
        flame->selected = ff_flame_node(viewer->tree, flame->selected)->parent;
    for (int row = 0; row < rows; row++) {
        const struct ff_view_node *zoom = ff_flame_node(viewer->tree, flame->zoom);
        int depth = selected_depth(viewer);
        uint32_t callee = depth < (int)zoom->depth
                              ? flame->boxes.items[depth + 1].node
                              : next_callee(viewer->tree, flame->selected, 0, false);
        if (!callee || (rows > 1 && !box_of(flame, callee)))
            break;
        reveal(viewer, callee, 1);
    }
}

static void open_selection(struct ff_viewer *viewer)
{
    zoom_to(viewer, viewer->flame.selected);
    viewer->flame.top = selected_depth(viewer) - MARGIN_ROWS;
}

static void click(struct ff_viewer *viewer, struct ff_key_press press)
{
    struct ff_flame_pane *flame = &viewer->flame;
    for (size_t i = 0;
         press.row >= FF_PANE_TOP && press.row < ff_pane_bottom(viewer) && i < flame->boxes.count;
         i++) {
        struct ff_text_box box = flame->boxes.items[i];
        if (box.strip.row != press.row - FF_PANE_TOP + flame->top ||
            press.column < box.strip.left || press.column >= box.strip.right)
            continue;
        if (flame->selected == box.node)
            open_selection(viewer);
        flame->selected = box.node;
        return;
    }
}

/* Skips callers that are no wider, since zooming to them would change nothing. */
static void zoom_out(struct ff_viewer *viewer)
{
    uint32_t node = viewer->flame.zoom;
    while (node &&
           ff_flame_width(viewer->tree, node) <= ff_flame_width(viewer->tree, viewer->flame.zoom))
        node = ff_flame_node(viewer->tree, node)->parent;
    zoom_to(viewer, node);
}

static void keep_selection_visible(struct ff_viewer *viewer)
{
    struct ff_flame_pane *flame = &viewer->flame;
    while (flame->selected && !box_of(flame, flame->selected))
        flame->selected = ff_flame_node(viewer->tree, flame->selected)->parent;
}

/* When the selection scrolls out of view, it goes to the widest box of the nearest row. */
static void scroll_by(struct ff_viewer *viewer, int rows)
{
    struct ff_flame_pane *flame = &viewer->flame;
    int levels = flame->boxes.items[flame->boxes.count - 1].strip.row + 1;
    flame->top = FF_MAX(FF_MIN(flame->top + rows, levels - pane_rows(viewer)), 0);
    int depth =
        FF_MIN(FF_MAX(selected_depth(viewer), flame->top), flame->top + pane_rows(viewer) - 1);
    if (depth != selected_depth(viewer))
        move_by(viewer, depth - selected_depth(viewer));
    uint32_t widest = 0;
    for (size_t i = 0; depth != selected_depth(viewer) && i < flame->boxes.count; i++)
        if (flame->boxes.items[i].strip.row == depth)
            offer(viewer->tree, 0, false, flame->boxes.items[i].node, &widest);
    flame->selected = widest ? widest : flame->selected;
}

/* Keeps the selection in view, with `margin` rows to spare. */
static void scroll_to_selection(struct ff_viewer *viewer, int margin)
{
    struct ff_flame_pane *flame = &viewer->flame;
    int depth = selected_depth(viewer), rows = pane_rows(viewer);
    int levels = flame->boxes.count ? flame->boxes.items[flame->boxes.count - 1].strip.row + 1 : 0;
    margin = FF_MIN(margin, (rows - 1) / 2);
    flame->top = FF_MAX(FF_MIN(flame->top, depth - margin), depth + margin + 1 - rows);
    flame->top = FF_MAX(FF_MIN(flame->top, levels - rows), 0);
}

static void press_in_flame(struct ff_viewer *viewer, struct ff_key_press press)
{
    uint32_t key = press.key;
    if (key == FF_KEY_LEFT || key == FF_KEY_RIGHT)
        move_sideways(viewer, key == FF_KEY_LEFT);
    else if (key == FF_KEY_UP || key == FF_KEY_DOWN)
        move_by(viewer, key == FF_KEY_UP ? -1 : 1);
    else if (key == FF_KEY_HOME || key == FF_KEY_END)
        move_by(viewer, key == FF_KEY_HOME ? -INT32_MAX : INT32_MAX);
    else if (key == FF_KEY_PAGE_UP || key == FF_KEY_PAGE_DOWN)
        scroll_by(viewer, (key == FF_KEY_PAGE_UP ? -1 : 1) * pane_rows(viewer));
    else if (key == FF_KEY_WHEEL_UP || key == FF_KEY_WHEEL_DOWN)
        scroll_by(viewer, key == FF_KEY_WHEEL_UP ? -FF_WHEEL_ROWS : FF_WHEEL_ROWS);
    else if (key == FF_KEY_ENTER)
        open_selection(viewer);
    else if (key == FF_KEY_BACKSPACE)
        zoom_out(viewer);
    else if (key == FF_KEY_ESCAPE)
        zoom_to(viewer, 0);
    else if (key == 'n' || key == 'N')
        seek(viewer, key == 'N');
    else if (key == FF_KEY_CLICK)
        click(viewer, press);
    keep_selection_visible(viewer);
    scroll_to_selection(viewer, key == FF_KEY_UP || key == FF_KEY_DOWN ? MARGIN_ROWS : 0);
}

static void enter_flame(struct ff_viewer *viewer, bool refresh)
{
    const struct ff_flame_tree *tree = viewer->tree;
    uint32_t zoom = viewer->flame.zoom, widest = 0;
    while (zoom && !(ff_flame_width(tree, zoom) > 0))
        zoom = ff_flame_node(tree, zoom)->parent;
    zoom_to(viewer, zoom);
    keep_selection_visible(viewer);
    if (refresh || !viewer->function || tree->names[viewer->flame.selected] == viewer->function)
        return;
    for (uint32_t node = 1; node < tree->frames.view.nodes.count; node++)
        if (tree->names[node] == viewer->function)
            offer(tree, 0, false, node, &widest);
    if (widest)
        jump_to(viewer, widest);
}

static void draw_flame(struct ff_viewer *viewer)
{
    const struct ff_flame_tree *tree = viewer->tree;
    struct ff_flame_pane *flame = &viewer->flame;
    struct ff_grid *grid = &viewer->grid;
    scroll_to_selection(viewer, 0);
    ff_flame_draw(grid, tree, &flame->boxes, FF_PANE_TOP - flame->top, FF_PANE_TOP,
                  ff_pane_bottom(viewer), flame->selected);
    const struct ff_frame *frame =
        &tree->profile.frames.items[ff_flame_node(tree, flame->selected)->frame];
    struct ff_span place =
        ff_span_basename(ff_string(&tree->profile, frame->file ? frame->file : frame->module));
    if (ff_flame_width(tree, 0) > 0)
        ff_word_flame_costs(&viewer->text, tree, flame->selected);
    else
        ff_buf_text(&viewer->text, viewer->options.live ? "no samples yet" : "no samples");
    if (!tree->is_diff && frame->kind > FF_KIND_NATIVE && frame->kind <= FF_KIND_INLINED)
        ff_buf_printf(&viewer->text, " \u00b7 %s", ff_kind_name(frame->kind));
    if (!tree->is_diff && place.len)
        ff_buf_printf(&viewer->text, " \u00b7 %.*s", FF_SHOW(place));
    struct ff_span name = ff_flame_name(tree, flame->selected);
    ff_viewer_describe(viewer, name);

    /* Beside the name: the rows that are out of view, and the legend if there is room for it. */
    int levels = flame->boxes.count ? flame->boxes.items[flame->boxes.count - 1].strip.row + 1 : 0;
    int below = levels - flame->top - pane_rows(viewer);
    if (flame->top)
        ff_buf_printf(&viewer->text, "\u2191%d ", flame->top);
    if (below > 0)
        ff_buf_printf(&viewer->text, "\u2193%d more", below);
    struct ff_strip rest = {ff_pane_bottom(viewer), ff_text_columns(name) + 2, grid->columns};
    int needed = ff_text_columns(ff_buf_view(&viewer->text));
    if (!flame->selected)
        ff_flame_draw_legend(grid, tree,
                             (struct ff_strip){rest.row, rest.left + 2, rest.right - needed - 1});
    if (rest.right - rest.left >= needed)
        ff_grid_write_right(grid, &rest, rest.right - rest.left, ff_buf_view(&viewer->text),
                            (struct ff_pen){.flags = FF_DIM});
    viewer->text.len = 0;
}

static ff_str flame_selection(const struct ff_viewer *viewer)
{
    return viewer->tree->names[viewer->flame.selected];
}

const struct ff_pane ff_flame_pane = {"Flame",     "Enter zoom|Esc out|/ search|c calls|s source",
                                      enter_flame, press_in_flame,
                                      draw_flame,  flame_selection};
