/* The table of functions, and that of one function's callers and callees. */
#include <math.h>

#include "analysis/wording.h"
#include "base/percent.h"
#include "render/terminal/panes.h"

enum { AMOUNT_COLUMNS = 10, SHARE_COLUMNS = 8, CELLS = 4 };
enum relation { ITSELF, CALLERS, CALLEES };

static bool uses_total(const struct ff_viewer *viewer)
{
    return viewer->table.by_total || viewer->pane == FF_PANE_CALLS;
}

/* The verdict on a whole function in a diff; NULL for its calls from one place. */
static const struct ff_change *change_of(const struct ff_viewer *viewer,
                                         const struct ff_table_row *row)
{
    const struct ff_table_pane *table = &viewer->table;
    uint32_t function = table->function_of && viewer->pane != FF_PANE_CALLS
                            ? table->function_of[row->name]
                            : FF_NONE;
    return function == FF_NONE
               ? NULL
               : &table->changes
                      .changes[uses_total(viewer) ? FF_TOTAL_OF(function) : FF_SELF_OF(function)];
}

static bool is_noise(const struct ff_viewer *viewer, const struct ff_table_row *row)
{
    const struct ff_change *change = change_of(viewer, row);
    return change && !ff_change_is_shown(&viewer->tree->comparison, change);
}

static double size_of(struct ff_amounts amounts)
{
    return fabs(amounts.side[FF_AFTER] - amounts.side[FF_BEFORE]);
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct ff_viewer *viewer = context;
    const struct ff_table_row *x = a, *y = b;
    int order = FF_ORDER(is_noise(viewer, x), is_noise(viewer, y));
    if (!order && !uses_total(viewer))
        order = FF_ORDER(size_of(y->self), size_of(x->self));
    if (!order)
        order = FF_ORDER(size_of(y->total), size_of(x->total));
    return order ? order
                 : ff_span_compare(ff_string(&viewer->tree->profile, x->name),
                                   ff_string(&viewer->tree->profile, y->name));
}

static void count_node(struct ff_table_row *row, const struct ff_flame_tree *tree, uint32_t node)
{
    bool outermost = node >= row->counted_until;
    for (int side = 0; side < 2; side++) {
        row->self.side[side] += tree->self[node].side[side];
        row->total.side[side] += outermost ? tree->total[node].side[side] : 0;
    }
    if (outermost)
        row->counted_until = ff_flame_node(tree, node)->end;
}

/* Appends a row for each function that has this relation to `function`. With ITSELF and no
 * function, those are all that the search leaves. */
static void add_rows(struct ff_viewer *viewer, enum relation relation, ff_str function)
{
    const struct ff_flame_tree *tree = viewer->tree;
    struct ff_table_pane *table = &viewer->table;
    size_t first = table->rows.count;
    uint32_t *row_of = ff_unset_ids(tree->profile.strings.texts.count);
    bool ok = row_of;
    for (uint32_t node = 1; ok && node < tree->frames.view.nodes.count; node++) {
        uint32_t parent = ff_flame_node(tree, node)->parent;
        ff_str name = tree->names[relation == CALLERS ? parent : node];
        if (function ? tree->names[relation == CALLEES ? parent : node] != function
                     : tree->matches && !tree->matches[name])
            continue;
        if (!name || !(tree->total[node].side[FF_BEFORE] + tree->total[node].side[FF_AFTER] > 0))
            continue;
        if (row_of[name] == FF_NONE) {
            row_of[name] = (uint32_t)table->rows.count;
            ok = FF_PUSH(table->rows, (struct ff_table_row){.name = name});
        }
        if (ok)
            count_node(&table->rows.items[row_of[name]], tree, node);
    }
    free(row_of);
    if (ff_viewer_allocated(viewer, ok) && table->rows.count > first)
        ff_sort(table->rows.items + first, table->rows.count - first, sizeof *table->rows.items,
                compare_rows, viewer);
}

static void judge_functions(struct ff_viewer *viewer)
{
    struct ff_table_pane *table = &viewer->table;
    const struct ff_profile *profile = &viewer->tree->profile;
    if (!viewer->tree->is_diff || table->function_of ||
        !ff_compare_functions(&table->changes, &viewer->tree->comparison, &viewer->failure))
        return;
    table->function_of = ff_unset_ids(profile->strings.texts.count);
    for (uint32_t i = 0;
         ff_viewer_allocated(viewer, table->function_of) && i < table->changes.tree.functions.count;
         i++)
        table->function_of[profile->frames.items[table->changes.tree.functions.items[i]].name] = i;
}

void ff_table_pane_forget(struct ff_table_pane *table)
{
    if (table->function_of)
        ff_function_changes_free(&table->changes);
    free(table->function_of);
    table->function_of = NULL;
}

static ff_str table_selection(const struct ff_viewer *viewer)
{
    const struct ff_table_pane *table = &viewer->table;
    return table->scroll.at < table->rows.count ? table->rows.items[table->scroll.at].name : 0;
}

/* Puts the cursor on the first row from `from` on that has the name, or else at `fallback`. */
static void find_row(struct ff_table_pane *table, ff_str name, size_t from, size_t fallback)
{
    size_t at = from;
    while (at < table->rows.count && (!name || table->rows.items[at].name != name))
        at++;
    table->scroll.at = at < table->rows.count ? at : fallback;
}

/* A cursor on the first row stays there, so that it follows the costliest function. */
static void enter_functions(struct ff_viewer *viewer, bool refresh)
{
    struct ff_table_pane *table = &viewer->table;
    ff_str name = !refresh ? viewer->function : table->scroll.at ? table_selection(viewer) : 0;
    table->rows.count = 0;
    judge_functions(viewer);
    add_rows(viewer, ITSELF, 0);
    find_row(table, name, 0, 0);
    if (!refresh)
        table->scroll.top = 0;
}

static void enter_calls(struct ff_viewer *viewer, bool refresh)
{
    static const char *const headings[] = {
        [ITSELF] = "Function", [CALLERS] = "Called by", [CALLEES] = "Calls"};
    struct ff_table_pane *table = &viewer->table;
    ff_str name = refresh ? table_selection(viewer) : 0;
    size_t sections = 0, from = 0;
    for (size_t i = 0; refresh && i < FF_MIN(table->scroll.at, table->rows.count); i++)
        sections += table->rows.items[i].heading != NULL;
    table->rows.count = 0;
    for (enum relation relation = ITSELF; viewer->function && relation <= CALLEES; relation++) {
        from = relation + 1 == sections ? table->rows.count : from;
        ff_viewer_allocated(
            viewer, FF_PUSH(table->rows, (struct ff_table_row){.heading = headings[relation]}));
        add_rows(viewer, relation, viewer->function);
    }
    find_row(table, name, from, 1);
    if (!refresh)
        table->scroll.top = 0;
}

static void press_in_table(struct ff_viewer *viewer, struct ff_key_press press)
{
    struct ff_table_pane *table = &viewer->table;
    size_t before = table->scroll.at;
    if (press.key == 'o' && viewer->pane == FF_PANE_FUNCTIONS) {
        table->by_total = !table->by_total;
        table->scroll = (struct ff_scroll){0};
        enter_functions(viewer, true);
        return;
    }
    if (ff_scroll_press(viewer, &table->scroll, table->rows.count, press) &&
        table_selection(viewer)) {
        bool is_open = viewer->pane == FF_PANE_CALLS && table_selection(viewer) == viewer->function;
        ff_viewer_visit(viewer, is_open ? FF_PANE_SOURCE : FF_PANE_CALLS, table_selection(viewer));
        return;
    }
    /* The cursor steps over headings, and turns back where there is nothing beyond them. */
    size_t *at = &table->scroll.at, step = *at < before ? (size_t)-1 : 1;
    for (int turn = 0; turn < 2 && table->rows.count; turn++, step = -step)
        while (*at < table->rows.count && table->rows.items[*at].heading &&
               *at + step < table->rows.count)
            *at += step;
}

static void word_cell(struct ff_viewer *viewer, const struct ff_table_row *row, int cell)
{
    const struct ff_flame_tree *tree = viewer->tree;
    struct ff_buf *text = &viewer->text;
    const char *unit = ff_unit_has_scale(tree->unit) ? tree->unit : "";
    const double *sides =
        ((tree->is_diff ? uses_total(viewer) : cell >= 2) ? &row->total : &row->self)->side;
    double amount = sides[tree->is_diff && cell == 0 ? FF_BEFORE : FF_AFTER];
    if (tree->is_diff && cell >= 2 && sides[FF_AFTER] == sides[FF_BEFORE])
        return;
    if (tree->is_diff && cell == 2)
        ff_word_difference(text, unit, sides[FF_AFTER] - sides[FF_BEFORE]);
    else if (tree->is_diff && cell == 3 && is_noise(viewer, row))
        ff_buf_text(text, "noise");
    else if (tree->is_diff && cell == 3)
        ff_word_relative(text,
                         &(struct ff_change){.before = sides[FF_BEFORE], .after = sides[FF_AFTER]});
    else if (amount > 0 && !tree->is_diff && cell % 2)
        ff_buf_percent(text, amount, ff_flame_width(tree, 0));
    else if (amount > 0)
        ff_word_amount(text, unit, amount);
}

static int cell_columns(struct ff_viewer *viewer, int cell)
{
    const struct ff_flame_tree *tree = viewer->tree;
    if (!tree->is_diff && cell % 2)
        return SHARE_COLUMNS;
    ff_word_difference(&viewer->text, ff_unit_has_scale(tree->unit) ? tree->unit : "",
                       ff_flame_width(tree, 0));
    int needed = cell == 3 ? 0 : (int)viewer->text.len + 1;
    viewer->text.len = 0;
    return FF_MAX(needed, AMOUNT_COLUMNS);
}

static struct ff_pen pen_of(const struct ff_viewer *viewer, const struct ff_table_row *row)
{
    const double *sides = (uses_total(viewer) ? &row->total : &row->self)->side;
    if (!viewer->tree->is_diff || !change_of(viewer, row) || is_noise(viewer, row))
        return (struct ff_pen){0};
    return (struct ff_pen){.ink = (sides[FF_AFTER] > sides[FF_BEFORE]) !=
                                          viewer->tree->options.diff->negate
                                      ? FF_INK_RED
                                      : FF_INK_CYAN};
}

static void draw_headings(struct ff_viewer *viewer, const int widths[CELLS])
{
    static const char *const headings[][CELLS] = {{"self", "self%", "total", "total%"},
                                                  {"self old", "self new", "change", ""},
                                                  {"total old", "total new", "change", ""}};
    bool diff = viewer->tree->is_diff, total = uses_total(viewer);
    struct ff_strip strip = ff_whole_row(&viewer->grid, FF_PANE_TOP);
    for (int cell = 0; cell < CELLS; cell++)
        ff_grid_write_right(
            &viewer->grid, &strip, widths[cell], ff_span_of(headings[diff ? 1 + total : 0][cell]),
            (struct ff_pen){.flags =
                                cell == (diff || total ? 2 : 0) ? FF_BOLD | FF_UNDERLINE : FF_DIM});
    ff_grid_write(&viewer->grid, &strip, FF_SPAN("  function"), (struct ff_pen){.flags = FF_DIM});
}

static void describe_row(struct ff_viewer *viewer)
{
    const struct ff_table_pane *table = &viewer->table;
    const struct ff_flame_tree *tree = viewer->tree;
    if (!table_selection(viewer)) {
        ff_buf_text(&viewer->text, tree->matches ? "no function matches" : "no samples");
        ff_viewer_describe(viewer, FF_SPAN(""));
        return;
    }
    const struct ff_table_row *row = &table->rows.items[table->scroll.at];
    if (change_of(viewer, row)) {
        ff_word_change(&viewer->text, &tree->comparison, change_of(viewer, row));
    } else if (viewer->pane == FF_PANE_FUNCTIONS) {
        ff_buf_printf(&viewer->text, "%zu of %zu function%s", table->scroll.at + 1,
                      table->rows.count, ff_plural(table->rows.count));
    } else if (table->scroll.at > 1 && !tree->is_diff) {
        ff_buf_percent(&viewer->text, row->total.side[FF_AFTER],
                       table->rows.items[1].total.side[FF_AFTER]);
        ff_buf_printf(&viewer->text, " of the total of %s",
                      ff_string(&tree->profile, viewer->function).ptr);
    }
    ff_viewer_describe(viewer, ff_string(&tree->profile, row->name));
}

static void draw_table(struct ff_viewer *viewer)
{
    struct ff_table_pane *table = &viewer->table;
    struct ff_grid *grid = &viewer->grid;
    const struct ff_profile *profile = &viewer->tree->profile;
    int widths[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        widths[cell] = cell_columns(viewer, cell);
    draw_headings(viewer, widths);
    size_t end = ff_scroll_follow(viewer, &table->scroll, table->rows.count);
    struct ff_neighbours neighbours = {0};
    for (size_t i = table->scroll.top; i < end; i++)
        ff_neighbours_add(&neighbours, ff_string(profile, table->rows.items[i].name));
    for (size_t i = table->scroll.top; i < end; i++) {
        const struct ff_table_row *row = &table->rows.items[i];
        struct ff_strip strip = ff_whole_row(grid, FF_PANE_TOP + 1 + (int)(i - table->scroll.top));
        if (row->heading) {
            ff_grid_fill(grid, strip, 0x2500, (struct ff_pen){.flags = FF_DIM});
            ff_buf_printf(&viewer->text, "%s ", row->heading);
            ff_viewer_write(viewer, &strip, (struct ff_pen){.ink = FF_INK_CYAN, .flags = FF_BOLD});
            continue;
        }
        struct ff_pen pen =
            i == table->scroll.at ? (struct ff_pen){.flags = FF_REVERSE} : pen_of(viewer, row);
        ff_grid_fill(grid, strip, ' ', pen);
        for (int cell = 0; cell < CELLS; cell++) {
            word_cell(viewer, row, cell);
            ff_grid_write_right(grid, &strip, widths[cell], ff_buf_view(&viewer->text), pen);
            viewer->text.len = 0;
        }
        strip.left += 2;
        ff_shorten(&neighbours, ff_string(profile, row->name),
                   ff_columns((size_t)FF_MAX(strip.right - strip.left, 0)), &viewer->text);
        ff_viewer_write(viewer, &strip, pen);
    }
    ff_neighbours_free(&neighbours);
    describe_row(viewer);
}

const struct ff_pane ff_functions_pane = {
    "Functions",     "Enter calls|s source|1 in graph|o order|/ filter",
    enter_functions, press_in_table,
    draw_table,      table_selection};
const struct ff_pane ff_calls_pane = {"Calls",     "Enter open|Esc back|s source|1 in graph",
                                      enter_calls, press_in_table,
                                      draw_table,  table_selection};
