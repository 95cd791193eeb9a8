/* The viewer's state, and the panes that share it. */
#ifndef FF_RENDER_TERMINAL_PANES_H
#define FF_RENDER_TERMINAL_PANES_H

#include "analysis/function_changes.h"
#include "analysis/lines/listing.h"
#include "render/terminal/flame_tree.h"
#include "render/terminal/viewer.h"

enum ff_pane_id { FF_PANE_FLAME, FF_PANE_FUNCTIONS, FF_PANE_CALLS, FF_PANE_SOURCE, FF_PANE_COUNT };
/* Above a pane is the line of tabs. Below it are two lines on the selection, and one of keys. */
enum { FF_PANE_TOP = 1, FF_FOOTER_ROWS = 3, FF_WHEEL_ROWS = 3 };

/* A cursor in a list that scrolls. */
struct ff_scroll {
    size_t at, top;
};

struct ff_flame_pane {
    uint32_t zoom, selected;
    int top; /* the depth of the first row */
    ff_text_boxes boxes;
};

struct ff_table_row {
    const char *heading; /* if set, the row is only that */
    ff_str name;
    struct ff_amounts self, total;
    uint32_t counted_until;
};

struct ff_table_pane {
    FF_ARRAY(struct ff_table_row) rows;
    struct ff_scroll scroll;
    bool by_total;
    /* In a diff, once they are needed. */
    struct ff_function_changes changes;
    uint32_t *function_of; /* by string */
};

struct ff_source_pane {
    struct ff_stack_costs stacks;
    ff_str function; /* what `lines` are of */
    ff_line_costs lines;
    struct ff_instruction_costs instructions;
    struct ff_listing listing;
    struct ff_scroll scroll;
    size_t shift; /* columns scrolled to the right */
    bool assembly, full;
};

struct ff_visit {
    enum ff_pane_id pane;
    ff_str function;
};

struct ff_viewer {
    struct ff_viewer_options options;
    const struct ff_screen *screen;
    struct ff_grid grid;
    struct ff_flame_tree *tree;

    enum ff_pane_id pane;
    ff_str function; /* what the calls and the source are of */
    FF_ARRAY(struct ff_visit) history;
    struct ff_flame_pane flame;
    struct ff_table_pane table;
    struct ff_source_pane source;

    struct ff_buf query, message, text;
    struct ff_regex *pattern;
    bool typing, helping, frozen;
    struct ff_error failure; /* ends the viewer */
};

struct ff_pane {
    const char *title, *keys;
    /* Makes what it shows, for `function`. With `refresh`, only the data has changed, so the cursor
     * should stay. */
    void (*enter)(struct ff_viewer *viewer, bool refresh);
    void (*press)(struct ff_viewer *viewer, struct ff_key_press press);
    /* Also draws the two lines on the selection. */
    void (*draw)(struct ff_viewer *viewer);
    /* The function under the cursor, or 0. */
    ff_str (*selection)(const struct ff_viewer *viewer);
};

extern const struct ff_pane ff_flame_pane, ff_functions_pane, ff_calls_pane, ff_source_pane;
extern const struct ff_pane *const ff_panes[FF_PANE_COUNT];

static inline int ff_pane_bottom(const struct ff_viewer *viewer)
{
    return FF_MAX(viewer->grid.rows - FF_FOOTER_ROWS, FF_PANE_TOP + 1);
}

/* Opens a pane on a function, in a way that Escape undoes. */
void ff_viewer_visit(struct ff_viewer *viewer, enum ff_pane_id pane, ff_str function);
/* Records running out of memory, and returns `ok`. */
bool ff_viewer_allocated(struct ff_viewer *viewer, bool ok);
void ff_viewer_draw(struct ff_viewer *viewer);
/* The two lines on the selection: a name, and then `text`, which this empties. */
void ff_viewer_describe(struct ff_viewer *viewer, struct ff_span name);
/* Writes `text` into the strip, and empties it. */
void ff_viewer_write(struct ff_viewer *viewer, struct ff_strip *strip, struct ff_pen pen);
/* Which tab is at that column of the top line, or FF_PANE_COUNT. */
enum ff_pane_id ff_tab_at(int column);

/* A list fills its pane but for a line of headings. The first moves the cursor, and returns whether
 * the key opens the row under it. The second scrolls to the cursor, and returns the end of the rows
 * in view. */
bool ff_scroll_press(const struct ff_viewer *viewer, struct ff_scroll *scroll, size_t count,
                     struct ff_key_press press);
size_t ff_scroll_follow(const struct ff_viewer *viewer, struct ff_scroll *scroll, size_t count);

/* These drop what depends on the profile. */
void ff_table_pane_forget(struct ff_table_pane *table);
void ff_source_pane_forget(struct ff_source_pane *source);

#endif
