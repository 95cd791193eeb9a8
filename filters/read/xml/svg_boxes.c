/* flamegraph.pl and inferno write their boxes in no useful order, so geometry gives the tree. */
#include "filters/read/xml/svg.h"

static int compare_places(const void *a, const void *b, void *context)
{
    const struct ff_svg_box *x = a, *y = b;
    if (x->y != y->y)
        return *(const bool *)context ? FF_ORDER(x->y, y->y) : FF_ORDER(y->y, x->y);
    if (x->left != y->left)
        return FF_ORDER(x->left, y->left);
    if (x->right != y->right)
        return FF_ORDER(x->right, y->right);
    return x->parent != y->parent ? FF_ORDER(x->parent, y->parent) : 0;
}

/* The root is the box without a name, at the top or the bottom. Failing that, it is on whichever
 * of those rows weighs more. */
static bool root_is_at_top(const struct ff_svg_box *boxes, size_t count)
{
    ff_value top = boxes[0].y, bottom = top, top_weight = 0, bottom_weight = 0;
    for (size_t i = 0; i < count; i++) {
        top = FF_MIN(top, boxes[i].y);
        bottom = FF_MAX(bottom, boxes[i].y);
    }
    for (size_t i = 0; i < count; i++) {
        ff_value weight = boxes[i].frame ? boxes[i].total : FF_VALUE_MAX + 1;
        top_weight = boxes[i].y == top ? FF_MAX(top_weight, weight) : top_weight;
        bottom_weight = boxes[i].y == bottom ? FF_MAX(bottom_weight, weight) : bottom_weight;
    }
    return top_weight > bottom_weight;
}

/* Edges are rounded, so a narrow box may touch several in the row before. Of those, the one that
 * it overlaps most wins, and among equals the first that has weight to spare. */
static uint32_t find_parent(const struct ff_svg_box *boxes, size_t from, size_t to,
                            const struct ff_svg_box *box)
{
    enum { MAX_CANDIDATES = 256 };
    uint32_t best = FF_NONE;
    ff_value best_overlap = 0;
    bool best_fits = false;
    for (size_t i = from; i < FF_MIN(to, from + MAX_CANDIDATES) && boxes[i].left <= box->right;
         i++) {
        ff_value overlap = FF_MIN(boxes[i].right, box->right) - FF_MAX(boxes[i].left, box->left);
        bool fits = boxes[i].total - boxes[i].callees >= box->total;
        if (overlap >= 0 && (best == FF_NONE || overlap > best_overlap ||
                             (overlap == best_overlap && fits && !best_fits))) {
            best = (uint32_t)i;
            best_overlap = overlap;
            best_fits = fits;
        }
    }
    return best;
}

size_t ff_svg_stack_boxes(struct ff_svg_box *boxes, size_t count)
{
    if (!count)
        return 0;
    bool downwards = root_is_at_top(boxes, count);
    /* Until the sort is done, `parent` holds the order in the file, to break ties. */
    for (size_t i = 0; i < count; i++)
        boxes[i].parent = (uint32_t)i;
    ff_sort(boxes, count, sizeof *boxes, compare_places, &downwards);
    size_t candidate = 0, row = 0, loose = 0;
    for (size_t i = 0; i < count; i++) {
        struct ff_svg_box *box = &boxes[i];
        if (box->y != boxes[row].y) {
            candidate = row;
            row = i;
        }
        while (candidate < row && boxes[candidate].right < box->left)
            candidate++;
        box->parent = find_parent(boxes, candidate, row, box);
        if (box->parent == FF_NONE)
            loose += row > 0;
        else if (boxes[box->parent].callees <= FF_VALUE_MAX)
            boxes[box->parent].callees += box->total;
    }
    return loose;
}
