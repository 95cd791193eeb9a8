/* A flame graph for a terminal: the tree with its costs and colours, and its boxes at one zoom. */
#ifndef FF_RENDER_TERMINAL_FLAME_TREE_H
#define FF_RENDER_TERMINAL_FLAME_TREE_H

#include "analysis/comparison.h"
#include "base/regex.h"
#include "profile/writer.h"
#include "render/color/palette.h"
#include "render/terminal/grid.h"

/* What the widths of a diff's boxes show. */
enum ff_widths { FF_WIDTHS_BOTH, FF_WIDTHS_AFTER, FF_WIDTHS_BEFORE, FF_WIDTHS_COUNT };

/* Nodes are those of `frames.view`. A profile that is no diff has only the side FF_AFTER, and of
 * `frames` only the view. It must not move. */
struct ff_flame_tree {
    struct ff_profile profile; /* borrows the caller's; `primary` is the column shown */
    struct ff_write_options options;
    bool is_diff;
    enum ff_widths widths;
    const char *unit;
    struct ff_comparison comparison;
    struct ff_frame_changes frames;
    ff_str *names;
    struct ff_amounts *self, *total;
    double *waiting; /* the weight off the CPU, or NULL if that has no colours of its own */
    struct ff_palette palette;
    bool *matches;  /* by string; NULL while nothing is sought */
    double matched; /* the width of the stacks that match */
};

/* Free it even after a failure. */
bool ff_flame_tree_init(struct ff_flame_tree *tree, const struct ff_profile *profile,
                        struct ff_write_options options, struct ff_error *err);
/* Shows another column of a profile that is no diff. */
bool ff_flame_tree_choose(struct ff_flame_tree *tree, ff_column_id column, struct ff_error *err);
/* NULL ends the search. Search again after changing the column or `widths`. */
bool ff_flame_tree_search(struct ff_flame_tree *tree, struct ff_regex *pattern,
                          struct ff_error *err);
void ff_flame_tree_free(struct ff_flame_tree *tree);

static inline const struct ff_view_node *ff_flame_node(const struct ff_flame_tree *tree,
                                                       uint32_t node)
{
    return &tree->frames.view.nodes.items[node];
}

static inline double ff_flame_width(const struct ff_flame_tree *tree, uint32_t node)
{
    const double *sides = tree->total[node].side;
    return (tree->widths != FF_WIDTHS_AFTER ? sides[FF_BEFORE] : 0) +
           (tree->widths != FF_WIDTHS_BEFORE ? sides[FF_AFTER] : 0);
}

/* As its box is labelled. */
struct ff_span ff_flame_name(const struct ff_flame_tree *tree, uint32_t node);
/* These append: what was recorded; the total, with its event; a node's costs; what matched. */
void ff_word_flame_title(struct ff_buf *out, const struct ff_flame_tree *tree);
void ff_word_flame_total(struct ff_buf *out, const struct ff_flame_tree *tree);
void ff_word_flame_costs(struct ff_buf *out, const struct ff_flame_tree *tree, uint32_t node);
void ff_word_flame_matches(struct ff_buf *out, const struct ff_flame_tree *tree);

struct ff_text_box {
    uint32_t node;
    struct ff_strip strip; /* its row is the node's depth, until a caller moves it */
    double start;          /* in columns, before rounding */
};

typedef FF_ARRAY(struct ff_text_box) ff_text_boxes;

/* The boxes that are at least one column wide when `zoom` and its callers fill `columns`, by depth
 * and then from the left. False if memory ran out. */
bool ff_flame_lay_out(ff_text_boxes *boxes, const struct ff_flame_tree *tree, uint32_t zoom,
                      int columns);
/* Draws each box `shift` rows lower, if that lies in [top, bottom). `selected` may be FF_NONE. */
void ff_flame_draw(struct ff_grid *grid, const struct ff_flame_tree *tree,
                   const ff_text_boxes *boxes, int shift, int top, int bottom, uint32_t selected);
/* What the colours, or without colour the signs, mean. */
void ff_flame_draw_legend(struct ff_grid *grid, const struct ff_flame_tree *tree,
                          struct ff_strip strip);

#endif
