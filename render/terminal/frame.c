/* What surrounds a pane: tabs, status, keys and help. And the scrolling that lists share. */
#include "render/terminal/panes.h"

static const struct ff_pen plain = {0}, bold = {.flags = FF_BOLD}, dim = {.flags = FF_DIM};

/* Each fits 80 columns, and all fit 24 rows. */
static const char *const help[][2] = {
    {"1 2 3 4, Tab", "flame graph, functions (t), callers and callees (c), source (s)"},
    {"arrows, hjkl", "move; in the flame graph, up is the caller"},
    {"PgUp PgDn, b f", "move by a page; Home and End, or g and G, go to the ends"},
    {"Enter", "zoom to the box, or open the function"},
    {"Backspace", "zoom out a step, or go back"},
    {"Esc", "go back, zoom out fully, or end the search; r resets all"},
    {"/", "search by regular expression; # seeks the selected function"},
    {"n N", "next and previous match; in the source, hot line"},
    {"e E", "next and previous event; in a diff, whose widths are shown"},
    {"o", "order functions by self or by total cost"},
    {"a x", "in the source: instructions; the cold stretches too"},
    {"z", "freeze a live view, or let it go on"},
    {"mouse", "click selects, a second click opens, right click goes back"},
    {"q, Ctrl-C", "quit"},
};

void ff_viewer_write(struct ff_viewer *viewer, struct ff_strip *strip, struct ff_pen pen)
{
    ff_grid_write(&viewer->grid, strip, ff_buf_view(&viewer->text), pen);
    viewer->text.len = 0;
}

void ff_viewer_describe(struct ff_viewer *viewer, struct ff_span name)
{
    struct ff_strip first = ff_whole_row(&viewer->grid, ff_pane_bottom(viewer)), second = first;
    second.row++;
    ff_viewer_write(viewer, &second, plain);
    struct ff_neighbours none = {0};
    ff_shorten(&none, name, ff_columns((size_t)viewer->grid.columns), &viewer->text);
    ff_viewer_write(viewer, &first, bold);
    ff_neighbours_free(&none);
}

/* A tab is " 1 Title ". */
enum ff_pane_id ff_tab_at(int column)
{
    enum ff_pane_id pane = 0;
    while (pane < FF_PANE_COUNT && (column -= (int)strlen(ff_panes[pane]->title) + 4) >= 0)
        pane++;
    return pane;
}

/* The title gets the room that the total leaves. */
static void draw_tabs(struct ff_viewer *viewer)
{
    enum { MIN_TITLE_COLUMNS = 12 };
    struct ff_strip strip = ff_whole_row(&viewer->grid, 0);
    for (enum ff_pane_id pane = 0; pane < FF_PANE_COUNT; pane++) {
        ff_buf_printf(&viewer->text, " %d %s ", (int)pane + 1, ff_panes[pane]->title);
        ff_viewer_write(viewer, &strip,
                        pane == viewer->pane ? (struct ff_pen){.flags = FF_BOLD | FF_REVERSE}
                                             : plain);
    }
    if (viewer->options.live)
        ff_buf_text(&viewer->text, viewer->frozen ? "frozen \u00b7 " : "live \u00b7 ");
    ff_word_flame_total(&viewer->text, viewer->tree);
    if (!viewer->tree->is_diff && viewer->tree->profile.columns.count > 1)
        ff_buf_printf(&viewer->text, " (%u/%zu)", viewer->tree->profile.primary + 1,
                      viewer->tree->profile.columns.count);
    struct ff_strip title = {0, strip.left + 2,
                             strip.right - ff_text_columns(ff_buf_view(&viewer->text)) - 2};
    strip.left++;
    ff_grid_write_right(&viewer->grid, &strip, strip.right - strip.left, ff_buf_view(&viewer->text),
                        bold);
    viewer->text.len = 0;
    if (title.right - title.left >= MIN_TITLE_COLUMNS) {
        ff_word_flame_title(&viewer->text, viewer->tree);
        ff_viewer_write(viewer, &title, dim);
    }
}

/* `keys` is "KEY what|KEY what". Those that do not fit are left out. */
static void draw_keys(struct ff_grid *grid, struct ff_strip *strip, const char *keys)
{
    for (struct ff_span rest = ff_span_of(keys); rest.len;) {
        struct ff_span hint = ff_span_split(&rest, '|');
        if (strip->left + ff_text_columns(hint) > strip->right)
            return;
        ff_grid_write(grid, strip, ff_span_split(&hint, ' '),
                      (struct ff_pen){.ink = FF_INK_CYAN, .flags = FF_BOLD});
        strip->left++;
        ff_grid_write(grid, strip, hint, dim);
        strip->left += 2;
    }
}

static void draw_last_line(struct ff_viewer *viewer)
{
    static const char always[] = "? help|q quit";
    struct ff_grid *grid = &viewer->grid;
    struct ff_strip strip = ff_whole_row(grid, grid->rows - 1);
    ff_grid_fill(grid, strip, ' ', plain);
    struct ff_strip end = {strip.row, FF_MAX(strip.right - (int)sizeof always, 0), strip.right};
    strip.right = end.left - 2;
    draw_keys(grid, &end, viewer->typing ? "" : always);
    if (viewer->message.len) {
        ff_grid_write(grid, &strip, ff_buf_view(&viewer->message),
                      (struct ff_pen){.ink = FF_INK_YELLOW, .flags = FF_BOLD});
        return;
    }
    struct ff_span query = ff_buf_view(&viewer->query);
    if (viewer->typing) {
        ff_buf_printf(&viewer->text, "/%.*s\u2588  ", (int)query.len, query.ptr);
        ff_viewer_write(viewer, &strip, bold);
        if (query.len)
            ff_word_flame_matches(&viewer->text, viewer->tree);
        ff_viewer_write(viewer, &strip, dim);
        return;
    }
    if (query.len) {
        struct ff_strip part = {strip.row, 0, strip.right / 2};
        struct ff_pen pen = {.ink = FF_INK_MAGENTA, .flags = FF_BOLD};
        ff_buf_printf(&viewer->text, "/%.*s", (int)query.len, query.ptr);
        ff_viewer_write(viewer, &part, pen);
        strip.left = part.left + 1;
        ff_word_flame_matches(&viewer->text, viewer->tree);
        ff_viewer_write(viewer, &strip, pen);
        strip.left += 2;
        draw_keys(grid, &strip, viewer->pane == FF_PANE_FLAME ? "n next" : "");
    }
    draw_keys(grid, &strip, ff_panes[viewer->pane]->keys);
    draw_keys(grid, &strip,
              viewer->tree->is_diff                     ? "e widths"
              : viewer->tree->profile.columns.count > 1 ? "e event"
                                                        : "");
    draw_keys(grid, &strip, viewer->options.live ? "z freeze" : "");
}

static void draw_help(struct ff_viewer *viewer)
{
    enum { KEY_COLUMNS = 17 };
    struct ff_grid *grid = &viewer->grid;
    int row = FF_PANE_TOP + 1;
    for (size_t i = 0; i < FF_COUNT(help); i++, row++) {
        ff_grid_write(grid, &(struct ff_strip){row, 1, KEY_COLUMNS}, ff_span_of(help[i][0]),
                      (struct ff_pen){.ink = FF_INK_CYAN, .flags = FF_BOLD});
        ff_grid_write(grid, &(struct ff_strip){row, KEY_COLUMNS, grid->columns},
                      ff_span_of(help[i][1]), plain);
    }
    ff_flame_draw_legend(grid, viewer->tree, (struct ff_strip){row + 1, 1, grid->columns});
    ff_grid_write(grid, &(struct ff_strip){FF_MAX(grid->rows - 1, row + 2), 0, grid->columns},
                  FF_SPAN("Any key goes back."), dim);
}

void ff_viewer_draw(struct ff_viewer *viewer)
{
    struct ff_grid *grid = &viewer->grid;
    if (!ff_viewer_allocated(viewer, ff_grid_reset(grid, grid->columns, grid->rows)))
        return;
    draw_tabs(viewer);
    if (viewer->helping) {
        draw_help(viewer);
    } else {
        ff_panes[viewer->pane]->draw(viewer);
        draw_last_line(viewer);
    }
    if (ff_viewer_allocated(viewer, !viewer->text.failed && !grid->scratch.failed))
        viewer->screen->show(grid);
}

static size_t list_rows(const struct ff_viewer *viewer)
{
    return (size_t)FF_MAX(ff_pane_bottom(viewer) - FF_PANE_TOP - 1, 1);
}

bool ff_scroll_press(const struct ff_viewer *viewer, struct ff_scroll *scroll, size_t count,
                     struct ff_key_press press)
{
    uint32_t key = press.key;
    size_t page = list_rows(viewer);
    size_t step = key == FF_KEY_UP || key == FF_KEY_DOWN               ? 1
                  : key == FF_KEY_WHEEL_UP || key == FF_KEY_WHEEL_DOWN ? FF_WHEEL_ROWS
                  : key == FF_KEY_HOME || key == FF_KEY_END            ? count
                                                                       : page;
    size_t top_step = step == 1 ? 0 : step;
    if (!count)
        return false;
    if (key == FF_KEY_UP || key == FF_KEY_WHEEL_UP || key == FF_KEY_PAGE_UP || key == FF_KEY_HOME)
        *scroll = (struct ff_scroll){scroll->at - FF_MIN(step, scroll->at),
                                     scroll->top - FF_MIN(top_step, scroll->top)};
    if (key == FF_KEY_DOWN || key == FF_KEY_WHEEL_DOWN || key == FF_KEY_PAGE_DOWN ||
        key == FF_KEY_END)
        *scroll = (struct ff_scroll){FF_MIN(scroll->at + step, count - 1), scroll->top + top_step};
    size_t row = (size_t)(press.row - FF_PANE_TOP - 1);
    if (key != FF_KEY_CLICK || row >= page || scroll->top + row >= count)
        return key == FF_KEY_ENTER;
    bool again = scroll->at == scroll->top + row;
    scroll->at = scroll->top + row;
    return again;
}

size_t ff_scroll_follow(const struct ff_viewer *viewer, struct ff_scroll *scroll, size_t count)
{
    size_t page = list_rows(viewer);
    scroll->at = FF_MIN(scroll->at, count ? count - 1 : 0);
    size_t highest = FF_MIN(scroll->at - (scroll->at && page > 1), count - FF_MIN(count, page));
    scroll->top =
        FF_MAX(FF_MIN(scroll->top, highest), scroll->at + 1 - FF_MIN(scroll->at + 1, page));
    return FF_MIN(scroll->top + page, count);
}
