/* The table of functions, as text, JSON, CSV or Markdown. */
#include <unistd.h>

#include "analysis/function_table.h"
#include "analysis/wording.h"
#include "base/escape.h"
#include "base/percent.h"
#include "codec/json_writer.h"
#include "filters/write/options.h"
#include "profile/writer.h"

enum { TERMINAL_ROWS = 40 };

struct report {
    struct ff_buf *out;
    ff_function_table table;
    size_t shown;
    const struct ff_profile *profile;
    const struct ff_column *column;
    const char *unit, *callers, *heading;
    struct ff_buf cell;
};

/* For CSV and JSON: a plain number, always with two decimals. */
static void add_percent(struct ff_buf *out, const struct report *r, ff_value value)
{
    ff_buf_fixed(out, r->column->total ? 100 * (double)value / (double)r->column->total : 0, 2);
}

/* Time and bytes in their own scale; anything else as the number, since the title has the unit. */
static void add_amount(struct ff_buf *out, const struct report *r, ff_value value)
{
    ff_buf_quantity(out, value, ff_unit_has_scale(r->unit) && value ? r->unit : "");
}

static void add_title(const struct report *r, void (*escape)(struct ff_buf *, struct ff_span))
{
    if (r->callers) {
        ff_buf_text(r->out, "Callers of ");
        escape(r->out, ff_span_of(r->callers));
        ff_buf_text(r->out, ". ");
    }
    struct ff_buf total = {0};
    ff_buf_quantity(&total, r->column->total, r->unit);
    if (r->column->name)
        ff_buf_printf(&total, " (%s)", ff_string(r->profile, r->column->name).ptr);
    ff_buf_text(r->out, "Total: ");
    escape(r->out, ff_buf_view(&total));
    ff_buf_free(&total);
    if (r->column->unfiltered) {
        ff_buf_text(r->out, ", which is ");
        ff_buf_percent(r->out, (double)r->column->total, (double)r->column->unfiltered);
        ff_buf_text(r->out, " of the unfiltered profile");
    }
    ff_buf_text(r->out, "\n\n");
}

static void add_remainder(const struct report *r)
{
    size_t more = r->table.count - r->shown;
    if (more)
        ff_buf_printf(r->out, "\n%zu more function%s; --limit shows another number.\n", more,
                      ff_plural(more));
}

static void add_cell(struct report *r, size_t width)
{
    for (struct ff_span rest = ff_buf_view(&r->cell); rest.len && width; width--)
        ff_utf8_next(&rest);
    ff_buf_printf(r->out, "%*s%s  ", (int)width, "", ff_buf_string(&r->cell));
    r->cell.len = 0;
}

static void write_text(struct report *r)
{
    ff_buf_quantity(&r->cell, r->column->total, "");
    size_t width = FF_MAX(8, ff_unit_has_scale(r->unit) ? 0 : r->cell.len);
    r->cell.len = 0;
    add_title(r, ff_escape_plain);
    ff_buf_printf(r->out, "%*s  %7s  %*s  %7s  %s\n", (int)width, "self", "self%", (int)width,
                  "total", "total%", r->heading);
    for (const struct ff_function_cost *row = r->table.items; row != r->table.items + r->shown;
         row++) {
        for (int total = 0; total < 2; total++) {
            add_amount(&r->cell, r, total ? row->total : row->self);
            add_cell(r, width);
            ff_buf_percent(&r->cell, (double)(total ? row->total : row->self),
                           (double)r->column->total);
            add_cell(r, 7);
        }
        ff_escape_plain(r->out, row->name);
        ff_buf_byte(r->out, '\n');
    }
    add_remainder(r);
}

static void write_markdown(struct report *r)
{
    add_title(r, ff_escape_markdown);
    ff_buf_printf(r->out, "| self | self %% | total | total %% | %s |\n|--:|--:|--:|--:|:--|\n",
                  r->heading);
    for (size_t i = 0; i < r->shown; i++) {
        const struct ff_function_cost *row = &r->table.items[i];
        for (int total = 0; total < 2; total++) {
            ff_buf_text(r->out, "| ");
            add_amount(r->out, r, total ? row->total : row->self);
            ff_buf_text(r->out, " | ");
            ff_buf_percent(r->out, (double)(total ? row->total : row->self),
                           (double)r->column->total);
            ff_buf_byte(r->out, ' ');
        }
        ff_buf_text(r->out, "| ");
        ff_escape_markdown(r->out, row->name);
        ff_buf_text(r->out, " |\n");
    }
    add_remainder(r);
}

static void write_csv(struct report *r)
{
    ff_buf_printf(r->out, "%s,self,self_percent,total,total_percent\n", r->heading);
    for (size_t i = 0; i < r->shown; i++) {
        const struct ff_function_cost *row = &r->table.items[i];
        ff_escape_csv(r->out, row->name);
        for (int total = 0; total < 2; total++) {
            ff_buf_byte(r->out, ',');
            ff_buf_value(r->out, total ? row->total : row->self);
            ff_buf_byte(r->out, ',');
            add_percent(r->out, r, total ? row->total : row->self);
        }
        ff_buf_byte(r->out, '\n');
    }
}

static void write_json(struct report *r)
{
    struct ff_json_writer json = {.out = r->out, .spaced = true};
    ff_json_begin(&json, NULL, '{');
    ff_json_break(&json, "\n  ");
    ff_json_put_string(&json, "event", ff_string(r->profile, r->column->name));
    ff_json_break(&json, "\n  ");
    ff_json_put_text(&json, "unit", r->unit);
    ff_json_break(&json, "\n  ");
    ff_json_put_value(&json, "total", r->column->total);
    if (r->callers) {
        ff_json_break(&json, "\n  ");
        ff_json_put_text(&json, "callers_of", r->callers);
    }
    ff_json_break(&json, "\n  ");
    ff_json_begin(&json, "functions", '[');
    for (size_t i = 0; i < r->shown; i++) {
        const struct ff_function_cost *row = &r->table.items[i];
        ff_json_break(&json, "\n    ");
        ff_json_begin(&json, NULL, '{');
        ff_json_put_string(&json, "name", row->name);
        ff_json_put_value(&json, "self", row->self);
        add_percent(ff_json_put(&json, "self_percent"), r, row->self);
        ff_json_put_value(&json, "total", row->total);
        add_percent(ff_json_put(&json, "total_percent"), r, row->total);
        ff_json_end(&json, '}');
    }
    ff_json_break(&json, "\n  ");
    ff_json_end(&json, ']');
    ff_json_break(&json, "\n");
    ff_json_end(&json, '}');
    ff_buf_byte(r->out, '\n');
}

static bool write_top(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    const struct ff_export_options *options = write->options.export;
    struct report r = {
        .out = &write->sink->buf,
        .profile = profile,
        .column = &profile->columns.items[profile->primary],
        .unit = ff_column_unit(profile, profile->primary),
        .callers = options->callers,
        .heading = options->callers ? "caller" : "function",
    };
    struct ff_regex *callees =
        r.callers ? ff_regex_new(ff_span_of(r.callers), write->options.fixed_strings, write->err)
                  : NULL;
    bool ok = (callees || !r.callers) &&
              ff_function_table_build(&r.table, profile, callees, options->cumulative || callees,
                                      write->err);
    if (ok) {
        bool text = strcmp(write->format, "text") == 0;
        size_t limit = options->limit                    ? (size_t)options->limit
                       : text && isatty(write->sink->fd) ? TERMINAL_ROWS
                                                         : SIZE_MAX;
        r.shown = FF_MIN(limit, r.table.count);
        if (callees && !r.table.count)
            ff_warn(write->diag, "--callers '%s' matches no frame", r.callers);
        (text                                 ? write_text
         : strcmp(write->format, "json") == 0 ? write_json
         : strcmp(write->format, "csv") == 0  ? write_csv
                                              : write_markdown)(&r);
    }
    ff_regex_free(callees);
    ff_buf_free(&r.cell);
    free(r.table.items);
    return ok;
}

const struct ff_writer ff_top_writer = {
    .shows = FF_SHOWS_PROFILE, .by_function = true, .write = write_top};
