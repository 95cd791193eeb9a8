/* What stands to the left of a listing's code. */
#include "analysis/lines/listing.h"
#include "analysis/wording.h"
#include "base/percent.h"
#include "base/terminal.h"

size_t ff_listing_cell_count(const struct ff_listing *listing)
{
    return listing->stacks->is_diff ? 4 : 3;
}

const char *ff_listing_heading(const struct ff_listing *listing, size_t cell)
{
    static const char *const headings[][FF_MAX_LISTING_CELLS] = {
        {"self", "total", "total%"}, {"self old", "self new", "total old", "total new"}};
    return headings[listing->stacks->is_diff][cell];
}

void ff_listing_cell(const struct ff_listing *listing, const struct ff_listing_row *row,
                     size_t cell, const char *unit, struct ff_buf *out)
{
    out->len = 0;
    if (!row->cost)
        return;
    bool diff = listing->stacks->is_diff;
    ff_value value =
        (cell < (diff ? 2 : 1) ? row->cost->self : row->cost->total)[diff ? cell % 2 : FF_AFTER];
    if (value && !diff && cell == 2)
        ff_buf_percent(out, (double)value, (double)listing->stacks->costs[FF_ROOT].total[FF_AFTER]);
    else if (value)
        ff_buf_quantity(out, value, ff_unit_has_scale(unit) ? unit : "");
}

size_t ff_listing_cell_columns(const struct ff_listing *listing, size_t cell, const char *unit)
{
    size_t columns = strlen(ff_listing_heading(listing, cell));
    struct ff_buf text = {0};
    for (size_t i = 0; i < listing->rows.count; i++) {
        ff_listing_cell(listing, &listing->rows.items[i], cell, unit, &text);
        columns = FF_MAX(columns, (size_t)ff_text_columns(ff_buf_view(&text)));
    }
    ff_buf_free(&text);
    return columns;
}

void ff_listing_gutter(const struct ff_listing *listing, const struct ff_listing_row *row,
                       struct ff_buf *out)
{
    int label = (int)FF_MAX(listing->label_columns, 1);
    if (row->kind == FF_LISTING_GAP)
        ff_buf_printf(out, "%*s\u22ee", label - 1, "");
    else
        ff_buf_printf(out, "%*s", label, row->label);
    for (unsigned level = 1; level <= row->depth; level++)
        ff_buf_text(out, level == row->depth && row->kind == FF_LISTING_CALL      ? " \u2192"
                         : level == row->depth && row->kind == FF_LISTING_INLINED ? " \u250c"
                                                                                  : " \u2502");
    ff_buf_text(out, !*row->text ? "" : row->depth ? " " : "  ");
}
