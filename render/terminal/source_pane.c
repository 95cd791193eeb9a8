/* One function's annotated source, as `annotate` lists it. */
#include "base/percent.h"
#include "base/unicode.h"
#include "render/terminal/panes.h"

enum { SHIFT_COLUMNS = 8, MAX_SHIFT = 400, CONTEXT_LINES = 4, ROWS_ABOVE_CURSOR = 8 };

static void forget_listing(struct ff_source_pane *source)
{
    ff_listing_free(&source->listing);
    ff_instruction_costs_free(&source->instructions);
}

static void forget_function(struct ff_source_pane *source)
{
    forget_listing(source);
    free(source->lines.items);
    source->lines = (ff_line_costs){0};
}

void ff_source_pane_forget(struct ff_source_pane *source)
{
    forget_function(source);
    ff_stack_costs_free(&source->stacks);
}

static bool prepare_stacks(struct ff_viewer *viewer, struct ff_error *err)
{
    struct ff_source_pane *source = &viewer->source;
    if (source->stacks.profile)
        return true;
    const struct ff_profile *profile = viewer->options.with_lines(viewer->options.context, err);
    if (profile && ff_stack_costs_init(&source->stacks, profile, viewer->tree->profile.primary,
                                       viewer->options.write.diff, err))
        return true;
    ff_stack_costs_free(&source->stacks);
    return false;
}

static bool disassemble(struct ff_viewer *viewer, ff_str function, struct ff_error *err)
{
    struct ff_source_pane *source = &viewer->source;
    bool *chosen = ff_zeroed(source->stacks.profile->strings.texts.count, sizeof *chosen);
    if (!chosen)
        return ff_fail_memory(err);
    chosen[function] = true;
    bool ok = ff_instruction_costs_build(&source->instructions, &source->stacks, chosen,
                                         viewer->options.symbols, err);
    free(chosen);
    source->assembly = ok;
    return ok;
}

static bool list_function(struct ff_viewer *viewer, struct ff_error *err)
{
    struct ff_source_pane *source = &viewer->source;
    if (!prepare_stacks(viewer, err))
        return false;
    if (!source->lines.items &&
        !ff_line_costs_of(&source->lines, &source->stacks,
                          ff_string(&viewer->tree->profile, viewer->function), err)) {
        forget_function(source);
        return false;
    }
    source->function = viewer->function;
    if (!source->lines.items)
        return ff_fail_memory(err);
    const struct ff_code_item *function = &source->lines.items[source->lines.items[0].first_child];
    if (function->kind != FF_CODE_FUNCTION)
        return ff_fail(err, "this function has no samples of this event");
    bool ok = !source->assembly || disassemble(viewer, function->name, err);
    source->listing =
        (struct ff_listing){.stacks = &source->stacks,
                            .lines = &source->lines,
                            .instructions = source->assembly ? &source->instructions : NULL,
                            .sources = viewer->options.sources,
                            .full = source->full,
                            .context = CONTEXT_LINES};
    return (ff_listing_add(&source->listing, function) || ff_fail_memory(err)) && ok;
}

/* Hottest first: by self cost, then by total, then from the top. */
static bool is_hotter(const struct ff_listing_row *a, const struct ff_listing_row *b)
{
    int order = FF_ORDER(ff_larger_side(a->cost->self), ff_larger_side(b->cost->self));
    order = order ? order : FF_ORDER(a->heat, b->heat);
    return order ? order > 0 : a < b;
}

/* Moves to the next line or instruction in order of heat; from a row without cost, to the hottest.
 */
static void seek_heat(struct ff_source_pane *source, bool backwards)
{
    const struct ff_listing_row *rows = source->listing.rows.items, *best = NULL;
    if (!rows)
        return;
    enum ff_listing_kind kind =
        source->instructions.codes.count && !source->instructions.codes.items[0].trouble
            ? FF_LISTING_INSTRUCTION
            : FF_LISTING_LINE;
    const struct ff_listing_row *from =
        source->scroll.at < source->listing.rows.count ? &rows[source->scroll.at] : NULL;
    if (from && (from->kind != kind || !from->cost))
        from = NULL;
    backwards &= from != NULL;
    for (size_t i = 0; i < source->listing.rows.count; i++)
        if (rows[i].kind == kind && rows[i].cost && &rows[i] != from &&
            (!from || is_hotter(from, &rows[i]) != backwards) &&
            (!best || is_hotter(&rows[i], best) != backwards))
            best = &rows[i];
    if (!best)
        return;
    source->scroll.at = (size_t)(best - rows);
    source->scroll.top = source->scroll.at - FF_MIN(source->scroll.at, ROWS_ABOVE_CURSOR);
}

static void enter_source(struct ff_viewer *viewer, bool refresh)
{
    struct ff_source_pane *source = &viewer->source;
    struct ff_error err = {0};
    /* Finding a function's lines takes a pass over all stacks. */
    (source->function == viewer->function ? forget_listing : forget_function)(source);
    if (!list_function(viewer, &err))
        ff_viewer_say(viewer, err.kind ? ff_error_text(&err).text : "reading lines\u2026");
    if (refresh)
        return;
    source->scroll = (struct ff_scroll){0};
    source->shift = 0;
    seek_heat(source, false);
}

/* Instructions follow the lines, so the reason why there are none would be out of sight. */
static void explain_missing_instructions(struct ff_viewer *viewer)
{
    const struct ff_source_pane *source = &viewer->source;
    if (!source->assembly || viewer->message.len)
        return;
    if (!source->instructions.codes.count)
        ff_viewer_say(viewer, "no instructions: this function has no addresses in a binary");
    else if (source->instructions.codes.items[0].trouble)
        ff_viewer_say(viewer, source->instructions.codes.items[0].trouble);
}

void ff_viewer_take_lines(struct ff_viewer *viewer)
{
    if (viewer->pane != FF_PANE_SOURCE)
        return;
    viewer->message.len = 0;
    enter_source(viewer, false);
    explain_missing_instructions(viewer);
}

static void press_in_source(struct ff_viewer *viewer, struct ff_key_press press)
{
    struct ff_source_pane *source = &viewer->source;
    if (press.key == 'a' || press.key == 'x') {
        *(press.key == 'a' ? &source->assembly : &source->full) ^= true;
        enter_source(viewer, false);
        if (press.key == 'a')
            explain_missing_instructions(viewer);
    } else if (press.key == 'n' || press.key == 'N') {
        seek_heat(source, press.key == 'N');
    } else if (press.key == FF_KEY_LEFT) {
        source->shift -= FF_MIN(source->shift, SHIFT_COLUMNS);
    } else if (press.key == FF_KEY_RIGHT) {
        source->shift = FF_MIN(source->shift + SHIFT_COLUMNS, MAX_SHIFT);
    } else if (ff_scroll_press(viewer, &source->scroll, source->listing.rows.count, press)) {
        ff_str callee = source->listing.rows.items[source->scroll.at].callee;
        ff_str name = ff_strtab_find(&viewer->tree->profile.strings,
                                     ff_string(source->stacks.profile, callee));
        if (callee && name != FF_NONE)
            ff_viewer_visit(viewer, FF_PANE_SOURCE, name);
    }
}

static struct ff_pen pen_of(const struct ff_listing_row *row)
{
    static const struct ff_pen pens[] = {
        [FF_LISTING_FUNCTION] = {.flags = FF_BOLD},  [FF_LISTING_PLACE] = {.ink = FF_INK_CYAN},
        [FF_LISTING_DOUBT] = {.ink = FF_INK_YELLOW}, [FF_LISTING_GAP] = {.flags = FF_DIM},
        [FF_LISTING_INLINED] = {.ink = FF_INK_CYAN}, [FF_LISTING_CALL] = {.flags = FF_DIM},
        [FF_LISTING_ORIGIN] = {.flags = FF_DIM}};
    if ((row->kind != FF_LISTING_LINE && row->kind != FF_LISTING_INSTRUCTION) ||
        row->heat < FF_WARM_SHARE)
        return pens[row->kind];
    return row->heat < FF_HOT_SHARE ? (struct ff_pen){.ink = FF_INK_YELLOW}
                                    : (struct ff_pen){.ink = FF_INK_RED, .flags = FF_BOLD};
}

static void draw_text(struct ff_viewer *viewer, const struct ff_listing_row *row,
                      struct ff_strip strip, struct ff_pen pen)
{
    const struct ff_listing *listing = &viewer->source.listing;
    struct ff_span text = ff_span_of(row->text);
    if (row->kind == FF_LISTING_FUNCTION) {
        struct ff_neighbours none = {0};
        ff_shorten(&none, text, ff_columns((size_t)FF_MAX(strip.right - strip.left, 0)),
                   &viewer->text);
        ff_neighbours_free(&none);
    } else if (row->kind == FF_LISTING_PLACE || row->kind == FF_LISTING_DOUBT) {
        ff_buf_printf(&viewer->text, "%s%s", row->kind == FF_LISTING_DOUBT ? "! " : "", row->text);
        strip.left = FF_MAX(
            FF_MIN(strip.left, strip.right - ff_text_columns(ff_buf_view(&viewer->text))), 0);
    } else {
        ff_listing_gutter(listing, row, &viewer->text);
        ff_viewer_write(viewer, &strip,
                        pen.flags & FF_REVERSE ? pen : (struct ff_pen){.flags = FF_DIM});
        for (size_t skipped = 0; skipped < viewer->source.shift && text.len; skipped++)
            ff_utf8_next(&text);
        ff_buf_span(&viewer->text, text);
    }
    ff_viewer_write(viewer, &strip, pen);
}

static void describe_row(struct ff_viewer *viewer)
{
    const struct ff_source_pane *source = &viewer->source;
    const struct ff_listing_row *row =
        source->listing.rows.count ? &source->listing.rows.items[source->scroll.at] : NULL;
    if (row && row->cost) {
        ff_buf_percent(&viewer->text, row->heat, 1);
        ff_buf_text(&viewer->text, " of the function's total");
    }
    if (row && row->callee)
        ff_buf_printf(&viewer->text, "%sEnter opens %s", row->cost ? " \u00b7 " : "",
                      ff_string(source->stacks.profile, row->callee).ptr);
    ff_viewer_describe(viewer, ff_string(&viewer->tree->profile, viewer->function));
}

static void draw_source(struct ff_viewer *viewer)
{
    struct ff_source_pane *source = &viewer->source;
    const struct ff_listing *listing = &source->listing;
    struct ff_grid *grid = &viewer->grid;
    size_t cells = listing->rows.count ? ff_listing_cell_count(listing) : 0,
           widths[FF_MAX_LISTING_CELLS];
    struct ff_strip strip = ff_whole_row(grid, FF_PANE_TOP);
    for (size_t cell = 0; cell < cells; cell++) {
        widths[cell] = ff_listing_cell_columns(listing, cell, viewer->tree->unit);
        ff_grid_write_right(grid, &strip, (int)widths[cell] + (cell ? 2 : 0),
                            ff_span_of(ff_listing_heading(listing, cell)),
                            (struct ff_pen){.flags = FF_DIM});
    }
    size_t end = ff_scroll_follow(viewer, &source->scroll, listing->rows.count);
    for (size_t i = source->scroll.top; i < end; i++) {
        const struct ff_listing_row *row = &listing->rows.items[i];
        struct ff_pen pen =
            i == source->scroll.at ? (struct ff_pen){.flags = FF_REVERSE} : pen_of(row);
        strip = ff_whole_row(grid, FF_PANE_TOP + 1 + (int)(i - source->scroll.top));
        ff_grid_fill(grid, strip, ' ', pen);
        for (size_t cell = 0; cell < cells; cell++) {
            ff_listing_cell(listing, row, cell, viewer->tree->unit, &viewer->text);
            ff_grid_write_right(grid, &strip, (int)widths[cell] + (cell ? 2 : 0),
                                ff_buf_view(&viewer->text), pen);
        }
        viewer->text.len = 0;
        strip.left += 2;
        draw_text(viewer, row, strip, pen);
    }
    describe_row(viewer);
}

static ff_str source_selection(const struct ff_viewer *viewer)
{
    return viewer->function;
}

const struct ff_pane ff_source_pane = {"Source",     "n hot line|a instructions|x unfold|Esc back",
                                       enter_source, press_in_source,
                                       draw_source,  source_selection};
