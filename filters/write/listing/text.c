#include "analysis/names/shorten.h"
#include "base/escape.h"
#include "base/terminal.h"
#include "filters/write/listing/listing.h"

enum { MIN_TEXT_COLUMNS = 24 };

struct writer {
    const struct ff_listing_output *output;
    struct ff_buf *out;
    size_t cells, widths[FF_MAX_LISTING_CELLS], margin;
    struct ff_neighbours names;
    struct ff_buf cell;
};

void ff_word_listing_total(struct ff_buf *out, const struct ff_listing_output *output)
{
    const struct ff_stack_costs *stacks = output->listing->stacks;
    const struct ff_profile *profile = stacks->profile;
    const struct ff_column *columns = profile->columns.items;
    ff_buf_text(out, "Total: ");
    for (int side = !stacks->is_diff; side <= FF_AFTER; side++) {
        ff_buf_quantity(out, stacks->costs[FF_ROOT].total[side], ff_listing_unit(output->listing));
        const struct ff_column *column = &columns[side == FF_AFTER ? profile->primary : 0];
        if (stacks->is_diff)
            ff_buf_text(out, side == FF_AFTER ? " new" : " old");
        if (stacks->is_diff ? column->source : column->name)
            ff_buf_printf(out, " (%s)",
                          ff_string(profile, stacks->is_diff ? column->source : column->name).ptr);
        ff_buf_text(out, side == FF_BEFORE ? ", " : "");
    }
}

void ff_word_listing_rest(struct ff_buf *out, const struct ff_listing_output *output)
{
    ff_buf_printf(out, "%zu more function%s; --limit shows another number.", output->left_out,
                  ff_plural(output->left_out));
}

static void set_style(struct writer *w, const char *style)
{
    if (w->output->color)
        ff_buf_printf(w->out, "\033[0;%sm", style);
}

static void end_line(struct writer *w)
{
    ff_buf_text(w->out, w->output->color ? "\033[m\n" : "\n");
}

static void measure(struct writer *w)
{
    const struct ff_listing *listing = w->output->listing;
    for (size_t cell = 0; cell < w->cells; cell++) {
        w->widths[cell] = ff_listing_cell_columns(listing, cell, ff_listing_unit(listing));
        w->margin += w->widths[cell] + 2;
    }
    for (size_t i = 0; w->output->columns && i < listing->rows.count; i++)
        if (listing->rows.items[i].kind == FF_LISTING_FUNCTION)
            ff_neighbours_add(&w->names, ff_span_of(listing->rows.items[i].text));
}

static void add_cells(struct writer *w, const struct ff_listing_row *row)
{
    const struct ff_listing *listing = w->output->listing;
    for (size_t cell = 0; cell < w->cells; cell++) {
        ff_listing_cell(listing, row, cell, ff_listing_unit(listing), &w->cell);
        ff_buf_printf(w->out, "%*s%s  ",
                      (int)(w->widths[cell] - (size_t)ff_text_columns(ff_buf_view(&w->cell))), "",
                      ff_buf_string(&w->cell));
    }
}

static void add_text(struct writer *w, const struct ff_listing_row *row, size_t used)
{
    size_t columns = w->output->columns;
    struct ff_room room = ff_columns(FF_MAX(columns, used + MIN_TEXT_COLUMNS) - used);
    struct ff_span text = ff_span_of(row->text);
    if (columns && row->kind == FF_LISTING_FUNCTION)
        ff_shorten(&w->names, text, room, &w->cell);
    else if (columns)
        ff_cut_text(text, room, &w->cell);
    ff_buf_span(w->out, columns ? ff_buf_view(&w->cell) : text);
}

static void add_function(struct writer *w, const struct ff_listing_row *row)
{
    ff_buf_byte(w->out, '\n');
    set_style(w, "2");
    for (size_t cell = 0; cell < w->cells; cell++)
        ff_buf_printf(w->out, "%s%*s", cell ? "  " : "", (int)w->widths[cell],
                      ff_listing_heading(w->output->listing, cell));
    end_line(w);
    set_style(w, "1");
    add_cells(w, row);
    add_text(w, row, w->margin);
}

/* A path or a doubt is never cut, and on a terminal starts at the left if it would not fit. */
static void add_remark(struct writer *w, const struct ff_listing_row *row)
{
    bool doubt = row->kind == FF_LISTING_DOUBT;
    size_t columns = w->output->columns,
           length = (size_t)ff_text_columns(ff_span_of(row->text)) + (doubt ? 2 : 0);
    size_t indent = columns ? FF_MIN(w->margin, columns - FF_MIN(columns, length)) : w->margin;
    if (!doubt && row[-1].kind != FF_LISTING_FUNCTION)
        ff_buf_byte(w->out, '\n');
    set_style(w, doubt ? "33" : "36");
    ff_buf_printf(w->out, "%*s%s%s", (int)indent, "", doubt ? "! " : "", row->text);
}

static void add_code(struct writer *w, const struct ff_listing_row *row)
{
    size_t label = w->output->listing->label_columns;
    bool is_code = row->kind == FF_LISTING_LINE || row->kind == FF_LISTING_INSTRUCTION;
    const char *style = row->kind == FF_LISTING_INLINED ? "36"
                        : !is_code                      ? "2"
                        : row->heat >= FF_HOT_SHARE     ? "1;31"
                        : row->heat >= FF_WARM_SHARE    ? "33"
                                                        : "";
    set_style(w, style);
    add_cells(w, row);
    set_style(w, "2");
    ff_listing_gutter(w->output->listing, row, w->out);
    set_style(w, style);
    add_text(w, row, w->margin + label + 2 + 2 * (size_t)row->depth);
}

void ff_write_listing_text(const struct ff_listing_output *output)
{
    const struct ff_listing *listing = output->listing;
    struct writer w = {
        .output = output, .out = output->out, .cells = ff_listing_cell_count(listing)};
    ff_word_listing_total(&w.cell, output);
    ff_escape_plain(w.out, ff_buf_view(&w.cell));
    ff_buf_byte(w.out, '\n');
    measure(&w);
    for (size_t i = 0; i < listing->rows.count; i++) {
        const struct ff_listing_row *row = &listing->rows.items[i];
        if (row->kind == FF_LISTING_FUNCTION)
            add_function(&w, row);
        else if (row->kind == FF_LISTING_PLACE || row->kind == FF_LISTING_DOUBT)
            add_remark(&w, row);
        else
            add_code(&w, row);
        end_line(&w);
    }
    if (output->left_out) {
        ff_buf_byte(w.out, '\n');
        ff_word_listing_rest(w.out, output);
        ff_buf_byte(w.out, '\n');
    }
    w.out->failed |= w.cell.failed;
    ff_buf_free(&w.cell);
    ff_neighbours_free(&w.names);
}
