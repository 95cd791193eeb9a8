/* The viewer's life, and the keys that every pane shares. */
#include <unistd.h>

#include "base/module.h"
#include "base/terminal.h"
#include "base/unicode.h"
#include "render/terminal/panes.h"

enum {
    MAX_QUERY_BYTES = 1000,
    MAX_KEYS_PER_DRAW = 4096,
    CONTROL_U = 'U' - '@',
    CONTROL_D = 'D' - '@'
};

const struct ff_pane *const ff_panes[FF_PANE_COUNT] = {&ff_flame_pane, &ff_functions_pane,
                                                       &ff_calls_pane, &ff_source_pane};

const struct ff_screen *ff_screen_load(struct ff_error *err)
{
    return ff_module_load("terminal", "view", "libncursesw6", err);
}

bool ff_viewer_allocated(struct ff_viewer *viewer, bool ok)
{
    return ok || ff_fail_memory(&viewer->failure);
}

void ff_viewer_say(struct ff_viewer *viewer, const char *text)
{
    viewer->message.len = 0;
    ff_buf_text(&viewer->message, text);
}

bool ff_viewer_is_frozen(const struct ff_viewer *viewer)
{
    return viewer->frozen;
}

static void go_to(struct ff_viewer *viewer, struct ff_visit visit)
{
    viewer->pane = visit.pane;
    viewer->function = visit.function;
    ff_panes[visit.pane]->enter(viewer, false);
}

void ff_viewer_visit(struct ff_viewer *viewer, enum ff_pane_id pane, ff_str function)
{
    struct ff_visit here = {viewer->pane, viewer->pane >= FF_PANE_CALLS
                                              ? viewer->function
                                              : ff_panes[viewer->pane]->selection(viewer)};
    if (pane == FF_PANE_FLAME)
        viewer->history.count = 0;
    else if (here.pane != pane || here.function != function)
        ff_viewer_allocated(viewer, FF_PUSH(viewer->history, here));
    go_to(viewer, (struct ff_visit){pane, function});
}

/* With nothing selected, the calls and the source are of the function that costs most itself. */
static void open_pane(struct ff_viewer *viewer, enum ff_pane_id pane)
{
    ff_str function = ff_panes[viewer->pane]->selection(viewer);
    if (!function && pane >= FF_PANE_CALLS) {
        viewer->function = 0;
        ff_functions_pane.enter(viewer, false);
        function = ff_functions_pane.selection(viewer);
    }
    ff_viewer_visit(viewer, pane, pane == FF_PANE_FUNCTIONS ? 0 : function);
}

static void refresh(struct ff_viewer *viewer)
{
    struct ff_error err;
    if (!ff_flame_tree_search(viewer->tree, viewer->pattern, &err))
        ff_viewer_say(viewer, err.cause);
    ff_flame_pane.enter(viewer, true);
    if (viewer->pane != FF_PANE_FLAME)
        ff_panes[viewer->pane]->enter(viewer, true);
}

/* Case matters only if the pattern has a capital. One that is no regular expression, such as
 * `operator(`, is taken literally. */
static void search(struct ff_viewer *viewer)
{
    struct ff_span query = ff_buf_view(&viewer->query);
    bool capital = false;
    for (size_t i = 0; i < query.len; i++)
        capital |= query.ptr[i] >= 'A' && query.ptr[i] <= 'Z';
    ff_regex_free(viewer->pattern);
    viewer->pattern = NULL;
    for (int literal = viewer->options.write.fixed_strings;
         query.len && !viewer->pattern && literal < 2; literal++) {
        ff_buf_printf(&viewer->text, "%s%s%.*s", capital ? "" : "(?i)", literal ? "\\Q" : "",
                      (int)query.len, query.ptr);
        viewer->pattern = ff_regex_new(ff_buf_view(&viewer->text), false, &(struct ff_error){0});
        viewer->text.len = 0;
    }
    refresh(viewer);
}

static void type(struct ff_viewer *viewer, uint32_t key)
{
    struct ff_buf *query = &viewer->query;
    viewer->typing = key != FF_KEY_ENTER && key != FF_KEY_ESCAPE;
    if (key == FF_KEY_ESCAPE || key == CONTROL_U)
        query->len = 0;
    while (key == FF_KEY_BACKSPACE && query->len && (query->data[--query->len] & 0xc0) == 0x80)
        continue;
    if (key >= ' ' && key < FF_KEY_UP && query->len < MAX_QUERY_BYTES)
        ff_buf_utf8(query, key);
    search(viewer);
}

static void seek_selection(struct ff_viewer *viewer)
{
    ff_str function = ff_panes[viewer->pane]->selection(viewer);
    struct ff_span name =
        ff_span_head(ff_string(&viewer->tree->profile, function), MAX_QUERY_BYTES);
    bool literal = viewer->options.write.fixed_strings;
    if (!function)
        return;
    viewer->query.len = 0;
    ff_buf_text(&viewer->query, literal ? "" : "^");
    for (size_t i = 0; i < name.len; i++) {
        if (!literal && strchr("\\^$.|?*+()[]{}", name.ptr[i]))
            ff_buf_byte(&viewer->query, '\\');
        ff_buf_byte(&viewer->query, name.ptr[i]);
    }
    ff_buf_text(&viewer->query, literal || name.len == MAX_QUERY_BYTES ? "" : "$");
    search(viewer);
}

static void next_event(struct ff_viewer *viewer, bool backwards)
{
    struct ff_flame_tree *tree = viewer->tree;
    size_t count = tree->is_diff ? FF_WIDTHS_COUNT : tree->profile.columns.count;
    size_t next =
        ((tree->is_diff ? tree->widths : tree->profile.primary) + (backwards ? count - 1 : 1)) %
        count;
    if (count == 1) {
        ff_viewer_say(viewer, "this profile has only one event");
        return;
    }
    if (tree->is_diff)
        tree->widths = (enum ff_widths)next;
    else if (!ff_flame_tree_choose(tree, (ff_column_id)next, &viewer->failure))
        return;
    ff_source_pane_forget(&viewer->source);
    refresh(viewer);
}

/* Undoes one thing: a search that filters the table, a visit, the zoom, and lastly the search. */
static void go_back(struct ff_viewer *viewer)
{
    bool in_flame = viewer->pane == FF_PANE_FLAME;
    if (viewer->pattern && (in_flame ? !viewer->flame.zoom : viewer->pane == FF_PANE_FUNCTIONS))
        type(viewer, FF_KEY_ESCAPE);
    else if (viewer->history.count)
        go_to(viewer, viewer->history.items[--viewer->history.count]);
    else
        ff_panes[viewer->pane]->press(viewer, (struct ff_key_press){.key = FF_KEY_ESCAPE});
}

/* The letters of vi, less and flamelens stand for the keys with arrows. */
static uint32_t plain_key(uint32_t key)
{
    static const uint32_t aliases[][2] = {{'k', FF_KEY_UP},
                                          {'j', FF_KEY_DOWN},
                                          {'h', FF_KEY_LEFT},
                                          {'l', FF_KEY_RIGHT},
                                          {'b', FF_KEY_PAGE_UP},
                                          {CONTROL_U, FF_KEY_PAGE_UP},
                                          {'f', FF_KEY_PAGE_DOWN},
                                          {' ', FF_KEY_PAGE_DOWN},
                                          {CONTROL_D, FF_KEY_PAGE_DOWN},
                                          {'g', FF_KEY_HOME},
                                          {'G', FF_KEY_END},
                                          {'t', '2'},
                                          {'c', '3'},
                                          {'s', '4'},
                                          {FF_KEY_RIGHT_CLICK, FF_KEY_BACKSPACE}};
    for (size_t i = 0; i < FF_COUNT(aliases); i++)
        if (aliases[i][0] == key)
            return aliases[i][1];
    return key;
}

static void press_key(struct ff_viewer *viewer, struct ff_key_press press)
{
    uint32_t key = press.key = plain_key(press.key);
    if (key == FF_KEY_CLICK && press.row == 0 && ff_tab_at(press.column) < FF_PANE_COUNT)
        key = '1' + ff_tab_at(press.column);
    if (key >= '1' && key < '1' + FF_PANE_COUNT) {
        open_pane(viewer, (enum ff_pane_id)(key - '1'));
    } else if (key == '\t' || key == FF_KEY_BACK_TAB) {
        open_pane(viewer, (viewer->pane + (key == '\t' ? 1 : FF_PANE_COUNT - 1)) % FF_PANE_COUNT);
    } else if (key == 'a' && viewer->pane != FF_PANE_SOURCE) {
        open_pane(viewer, FF_PANE_SOURCE);
    } else if (key == '/') {
        if (viewer->pane >= FF_PANE_CALLS)
            open_pane(viewer, FF_PANE_FUNCTIONS);
        type(viewer, CONTROL_U);
    } else if (key == '#' || key == '*') {
        seek_selection(viewer);
    } else if (key == 'e' || key == 'E') {
        next_event(viewer, key == 'E');
    } else if (key == 'z' && viewer->options.live) {
        viewer->frozen = !viewer->frozen;
    } else if (key == 'r') {
        viewer->flame.zoom = viewer->flame.selected = 0;
        ff_viewer_visit(viewer, FF_PANE_FLAME, 0);
        type(viewer, FF_KEY_ESCAPE);
    } else if (key == FF_KEY_ESCAPE || (key == FF_KEY_BACKSPACE && viewer->pane != FF_PANE_FLAME)) {
        go_back(viewer);
    } else if (key == '?') {
        viewer->helping = true;
    } else {
        ff_panes[viewer->pane]->press(viewer, press);
    }
}

static bool follow_size(struct ff_viewer *viewer)
{
    struct ff_terminal_size size = ff_terminal_size(STDOUT_FILENO);
    if (!size.columns || (size.columns == viewer->grid.columns && size.rows == viewer->grid.rows))
        return size.columns;
    if (ff_viewer_allocated(viewer, ff_grid_reset(&viewer->grid, size.columns, size.rows)))
        ff_flame_pane.enter(viewer, true);
    return true;
}

void ff_viewer_show_wait(struct ff_viewer *viewer, const char *text)
{
    if (viewer->pane == FF_PANE_SOURCE)
        ff_viewer_say(viewer, text);
}

bool ff_viewer_update(struct ff_viewer *viewer, struct ff_error *err)
{
    /* A terminal that has hung up has no size. */
    if (!follow_size(viewer))
        return false;
    struct ff_key_press press;
    for (int keys = 0;
         keys < MAX_KEYS_PER_DRAW && !viewer->failure.kind && viewer->screen->read(&press);
         keys++) {
        if (press.key == FF_KEY_OTHER)
            continue;
        viewer->message.len = 0;
        if (viewer->helping)
            viewer->helping = false;
        else if (viewer->typing)
            type(viewer, press.key);
        else if (press.key == 'q')
            return false;
        else
            press_key(viewer, press);
    }
    if (!viewer->failure.kind)
        ff_viewer_draw(viewer);
    return !viewer->failure.kind || ff_fail_as(err, &viewer->failure, NULL);
}

static ff_str same_name(const struct ff_flame_tree *old, const struct ff_flame_tree *tree,
                        ff_str name)
{
    ff_str found = ff_strtab_find(&tree->profile.strings, ff_string(&old->profile, name));
    return found == FF_NONE ? 0 : found;
}

/* The node with the same stack, or else its nearest caller. */
static uint32_t same_node(const struct ff_flame_tree *old, const struct ff_flame_tree *tree,
                          uint32_t target)
{
    uint32_t found = 0;
    for (uint32_t step = 0; step != target;) {
        for (step++; ff_flame_node(old, step)->end <= target;)
            step = ff_flame_node(old, step)->end;
        ff_str name = same_name(old, tree, old->names[step]);
        uint32_t child = found + 1, end = ff_flame_node(tree, found)->end;
        while (child < end && tree->names[child] != name)
            child = ff_flame_node(tree, child)->end;
        if (child == end)
            break;
        found = child;
    }
    return found;
}

static bool carry_over(struct ff_viewer *viewer, const struct ff_flame_tree *old,
                       struct ff_flame_tree *tree, struct ff_error *err)
{
    viewer->function = same_name(old, tree, viewer->function);
    for (size_t i = 0; i < viewer->history.count; i++)
        viewer->history.items[i].function = same_name(old, tree, viewer->history.items[i].function);
    for (size_t i = 0; i < viewer->table.rows.count; i++)
        viewer->table.rows.items[i].name = same_name(old, tree, viewer->table.rows.items[i].name);
    viewer->flame.zoom = same_node(old, tree, viewer->flame.zoom);
    viewer->flame.selected = same_node(old, tree, viewer->flame.selected);
    ff_column_id column = old->profile.primary;
    return column == tree->profile.primary || column >= tree->profile.columns.count ||
           ff_flame_tree_choose(tree, column, err);
}

static void free_tree(struct ff_flame_tree *tree)
{
    if (tree)
        ff_flame_tree_free(tree);
    free(tree);
}

bool ff_viewer_replace(struct ff_viewer *viewer, const struct ff_profile *profile,
                       struct ff_error *err)
{
    struct ff_flame_tree *tree = malloc(sizeof *tree);
    if (!tree)
        return ff_fail_memory(err);
    if (!ff_flame_tree_init(tree, profile, viewer->options.write, err) ||
        (viewer->tree && !carry_over(viewer, viewer->tree, tree, err))) {
        free_tree(tree);
        return false;
    }
    ff_table_pane_forget(&viewer->table);
    ff_source_pane_forget(&viewer->source);
    free_tree(viewer->tree);
    viewer->tree = tree;
    refresh(viewer);
    return true;
}

struct ff_viewer *ff_viewer_open(const struct ff_profile *profile,
                                 const struct ff_viewer_options *options, int keyboard,
                                 struct ff_error *err)
{
    const struct ff_screen *screen = ff_screen_load(err);
    struct ff_viewer *viewer = screen ? calloc(1, sizeof *viewer) : NULL;
    if (!viewer) {
        if (screen)
            ff_fail_memory(err);
        return NULL;
    }
    viewer->options = *options;
    viewer->grid.color = ff_wants_color(STDOUT_FILENO);
    if (!ff_viewer_replace(viewer, profile, err) ||
        !screen->open(keyboard, &viewer->grid.color, err)) {
        ff_viewer_close(viewer);
        return NULL;
    }
    viewer->screen = screen;
    if (options->write.draw->highlight) {
        ff_buf_text(&viewer->query, options->write.draw->highlight);
        search(viewer);
    }
    return viewer;
}

void ff_viewer_close(struct ff_viewer *viewer)
{
    if (!viewer)
        return;
    if (viewer->screen)
        viewer->screen->close();
    ff_table_pane_forget(&viewer->table);
    ff_source_pane_forget(&viewer->source);
    free_tree(viewer->tree);
    free(viewer->table.rows.items);
    free(viewer->flame.boxes.items);
    free(viewer->history.items);
    ff_regex_free(viewer->pattern);
    ff_buf_free(&viewer->query);
    ff_buf_free(&viewer->message);
    ff_buf_free(&viewer->text);
    ff_grid_free(&viewer->grid);
    free(viewer);
}
