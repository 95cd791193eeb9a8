/* The table of functions, as text, JSON, CSV or Markdown. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/function_pattern.h"
#include "analysis/function_table.h"
#include "analysis/names/shorten.h"
#include "analysis/wording.h"
#include "base/escape.h"
#include "base/percent.h"
#include "codec/json_writer.h"
#include "filters/write/options.h"
#include "filters/write/report/tree_lines.h"
#include "profile/writer.h"

enum { TERMINAL_ROWS = 40, DEFAULT_TERMINAL_COLUMNS = 80 };
enum { MARKDOWN_NAME_COLUMNS = 80, MIN_NAME_COLUMNS = 24, MAX_TREE_COLUMNS = 200 };
/* On a terminal, the tree leaves out smaller calls. */
#define TERMINAL_TREE_SHARE 0.01

struct report {
    struct ff_buf *out;
    ff_function_table table;
    size_t shown;
    const struct ff_profile *profile;
    const struct ff_column *column;
    const struct ff_export_options *options;
    const char *unit, *heading;
    size_t terminal_columns; /* 0 if the output goes elsewhere */
    size_t left_out;
    struct ff_neighbours neighbours;
    struct ff_tree_lines lines;
    struct ff_buf cell, name;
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
    const char *callers = r->options->callers, *callees = r->options->callees;
    if (callers || callees) {
        ff_buf_text(r->out, callers ? "Callers of " : "Callees of ");
        escape(r->out, ff_span_of(callers ? callers : callees));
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
    const struct ff_export_options *options = r->options;
    if (r->left_out)
        ff_buf_printf(r->out, "\n%zu more %s%s; --limit shows another number.\n", r->left_out,
                      options->tree ? "call"
                      : options->by ? "row"
                                    : "function",
                      ff_plural(r->left_out));
    else if (options->tree && r->terminal_columns && !options->limit)
        ff_buf_text(r->out, "\nCalls under 1% are left out; --limit N shows the N largest.\n");
}

/* Leaves in `cell` the name of a row, after the lines of the tree. SIZE_MAX keeps it whole. */
static struct ff_span fit_name(struct report *r, size_t row, size_t columns)
{
    struct ff_span name = r->table.items[row].name;
    r->cell.len = 0;
    size_t indent =
        r->options->tree
            ? ff_tree_lines_add(&r->lines, row, FF_MIN(columns / 2, MAX_TREE_COLUMNS), &r->cell)
            : 0;
    if (columns != SIZE_MAX) {
        for (size_t i = 0; !row && i < r->shown; i++)
            ff_neighbours_add(&r->neighbours, r->table.items[i].name);
        ff_shorten(&r->neighbours, name, ff_columns(columns - indent), &r->name);
        name = ff_buf_view(&r->name);
    }
    ff_buf_span(&r->cell, name);
    return ff_buf_view(&r->cell);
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
    ff_buf_printf(r->out, "%*s  %7s  %*s  %7s  ", (int)width, "self", "self%", (int)width, "total",
                  "total%");
    ff_escape_plain(r->out, ff_span_of(r->heading));
    ff_buf_byte(r->out, '\n');
    size_t figures = 2 * (width + 2 + 7 + 2);
    size_t columns = r->terminal_columns
                         ? FF_MAX(r->terminal_columns, figures + MIN_NAME_COLUMNS) - figures
                         : SIZE_MAX;
    for (const struct ff_function_cost *row = r->table.items; row != r->table.items + r->shown;
         row++) {
        for (int total = 0; total < 2; total++) {
            add_amount(&r->cell, r, total ? row->total : row->self);
            add_cell(r, width);
            ff_buf_percent(&r->cell, (double)(total ? row->total : row->self),
                           (double)r->column->total);
            add_cell(r, 7);
        }
        ff_escape_plain(r->out, fit_name(r, (size_t)(row - r->table.items), columns));
        r->cell.len = 0;
        ff_buf_byte(r->out, '\n');
    }
    add_remainder(r);
}

static void write_markdown(struct report *r)
{
    add_title(r, ff_escape_markdown);
    ff_buf_text(r->out, "| self | self % | total | total % | ");
    (r->options->by ? ff_escape_markdown : ff_buf_span)(r->out, ff_span_of(r->heading));
    ff_buf_text(r->out, " |\n|--:|--:|--:|--:|:--|\n");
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
        ff_escape_markdown(r->out, fit_name(r, i, MARKDOWN_NAME_COLUMNS));
        ff_buf_text(r->out, " |\n");
    }
    add_remainder(r);
}

static void write_csv(struct report *r)
{
    struct ff_span heading = ff_span_of(r->heading);
    (ff_span_all(heading, ff_is_word) ? ff_buf_span : ff_escape_csv)(r->out, heading);
    ff_buf_text(r->out, ",self,self_percent,total,total_percent");
    ff_buf_text(r->out, r->options->tree ? ",depth\n" : "\n");
    for (size_t i = 0; i < r->shown; i++) {
        const struct ff_function_cost *row = &r->table.items[i];
        ff_escape_csv(r->out, row->name);
        for (int total = 0; total < 2; total++) {
            ff_buf_byte(r->out, ',');
            ff_buf_value(r->out, total ? row->total : row->self);
            ff_buf_byte(r->out, ',');
            add_percent(r->out, r, total ? row->total : row->self);
        }
        if (r->options->tree)
            ff_buf_printf(r->out, ",%u", row->depth);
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
    const char *const asked[][2] = {{"callers_of", r->options->callers},
                                    {"callees_of", r->options->callees},
                                    {"by", r->options->by}};
    for (size_t i = 0; i < FF_COUNT(asked); i++) {
        ff_json_break(&json, "\n  ");
        if (asked[i][1])
            ff_json_put_text(&json, asked[i][0], asked[i][1]);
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
        if (r->options->tree)
            ff_json_put_int(&json, "depth", row->depth);
        ff_json_end(&json, '}');
    }
    ff_json_break(&json, "\n  ");
    ff_json_end(&json, ']');
    ff_json_break(&json, "\n");
    ff_json_end(&json, '}');
    ff_buf_byte(r->out, '\n');
}

static int compare_totals(const void *a, const void *b, void *context)
{
    const struct ff_function_cost *rows = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return rows[x].total != rows[y].total ? FF_ORDER(rows[y].total, rows[x].total) : FF_ORDER(x, y);
}

/* A caller costs at least what its callee does and comes before it, so a tree is left. */
static bool keep_largest_calls(ff_function_table *table, size_t count)
{
    uint32_t *ranks = ff_ranks(table->count, compare_totals, table->items);
    if (!ranks)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (ranks[i] < count)
            table->items[kept++] = table->items[i];
    table->count = kept;
    free(ranks);
    return true;
}

static bool list_tree(struct report *r, const struct ff_write *write)
{
    size_t limit = (size_t)r->options->limit;
    if (!ff_call_table_build(&r->table, r->profile,
                             r->terminal_columns && !limit ? TERMINAL_TREE_SHARE : 0, write->err))
        return false;
    r->left_out = limit && limit < r->table.count ? r->table.count - limit : 0;
    r->shown = r->table.count - r->left_out;
    return ((!r->left_out || keep_largest_calls(&r->table, limit)) &&
            ff_tree_lines_init(&r->lines, &r->table)) ||
           ff_fail_memory(write->err);
}

static bool list_groups(struct report *r, const struct ff_write *write)
{
    const char *key = r->heading = r->options->by;
    if (!ff_group_table_build(&r->table, r->profile, key, r->options->cumulative, write->err))
        return false;
    if (r->table.count == 1 && ff_span_is(r->table.items[0].name, FF_UNKNOWN_GROUP))
        ff_warn(write->diag,
                "--by: no sample has a %s; it takes module, file or a label that `flamefold info` "
                "lists",
                key);
    return true;
}

static bool list_calls(struct report *r, const struct ff_write *write)
{
    bool callers = r->options->callers;
    const char *text = callers ? r->options->callers : r->options->callees;
    r->heading = callers ? "caller" : "callee";
    struct ff_regex *pattern =
        ff_function_pattern(r->profile, text, write->options.fixed_strings, write->err);
    bool ok = pattern && (callers ? ff_function_table_build : ff_callee_table_build)(
                             &r->table, r->profile, pattern, true, write->err);
    if (ok && !r->table.count)
        ff_warn(write->diag, "--%ss '%s' matches no frame%s", r->heading, text,
                callers ? "" : " that calls another");
    ff_regex_free(pattern);
    return ok;
}

static bool list_rows(struct report *r, const struct ff_write *write)
{
    const struct ff_export_options *options = r->options;
    if (!!options->callers + !!options->callees + !!options->by + options->tree > 1)
        return ff_fail_usage(write->err,
                             "--callers, --callees, --tree and --by are different tables") ||
               ff_way_out(write->err, "give one; --focus RE narrows any of them to a function");
    if (options->tree)
        return list_tree(r, write);
    bool ok =
        options->by ? list_groups(r, write)
        : options->callers || options->callees
            ? list_calls(r, write)
            : ff_function_table_build(&r->table, r->profile, NULL, options->cumulative, write->err);
    size_t limit = options->limit        ? (size_t)options->limit
                   : r->terminal_columns ? TERMINAL_ROWS
                                         : SIZE_MAX;
    r->shown = FF_MIN(limit, r->table.count);
    r->left_out = r->table.count - r->shown;
    return ok;
}

static size_t terminal_columns(int fd)
{
    struct winsize size;
    if (!isatty(fd))
        return 0;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                            : DEFAULT_TERMINAL_COLUMNS;
}

static bool write_top(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    bool text = strcmp(write->format, "text") == 0;
    struct report r = {
        .out = &write->sink->buf,
        .profile = profile,
        .column = &profile->columns.items[profile->primary],
        .options = write->options.export,
        .unit = ff_column_unit(profile, profile->primary),
        .heading = "function",
        .terminal_columns = text ? terminal_columns(write->sink->fd) : 0,
    };
    bool ok = list_rows(&r, write);
    if (ok)
        (text                                 ? write_text
         : strcmp(write->format, "json") == 0 ? write_json
         : strcmp(write->format, "csv") == 0  ? write_csv
                                              : write_markdown)(&r);
    ok = ok && ((!r.cell.failed && !r.name.failed) || ff_fail_memory(write->err));
    ff_neighbours_free(&r.neighbours);
    ff_tree_lines_free(&r.lines);
    ff_buf_free(&r.cell);
    ff_buf_free(&r.name);
    free(r.table.items);
    return ok;
}

static unsigned wants(const struct ff_write_options *options)
{
    const char *key = options->export->by;
    if (!key || strcmp(key, "module") == 0)
        return 0;
    return strcmp(key, "file") == 0 ? FF_WANT_LINES : FF_WANT_LABELS;
}

/* Self cost is the leaf's, and callers are callers, whichever way a graph would be drawn. */
static bool needs_call_order(const struct ff_write_options *options)
{
    return !options->export->tree;
}

const struct ff_writer ff_top_writer = {.shows = FF_SHOWS_PROFILE,
                                        .wants_with = wants,
                                        .by_function = true,
                                        .needs_call_order = needs_call_order,
                                        .write = write_top};
