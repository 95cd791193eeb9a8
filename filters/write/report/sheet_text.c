#include "filters/write/report/sheet_text.h"

#include <math.h>

#include "base/escape.h"

void ff_buf_figure(struct ff_buf *out, double number)
{
    ff_value size = ff_value_from_double(fabs(number) < 1e9 ? round(fabs(number) * 1e6) / 1e6
                                                            : round(fabs(number)));
    ff_buf_value(out, number < 0 ? -size : size);
}

void ff_json_put_figure(struct ff_json_writer *json, const char *key, double number)
{
    if (isnan(number))
        ff_json_put_null(json, key);
    else
        ff_buf_figure(ff_json_put(json, key), number);
}

void ff_json_put_caller(struct ff_json_writer *json, struct ff_caller caller)
{
    if (!caller.name.len) {
        ff_json_put_null(json, "caller");
        return;
    }
    ff_json_begin(json, "caller", '{');
    ff_json_put_string(json, "function", caller.name);
    if (caller.file.len)
        ff_json_put_string(json, "file", caller.file);
    else
        ff_json_put_null(json, "file");
    ff_json_put_figure(json, "line", caller.line ? (double)caller.line : NAN);
    ff_json_end(json, '}');
}

void ff_json_end_rows(struct ff_json_writer *json, size_t count)
{
    if (count)
        ff_json_break(json, "\n  ");
    ff_json_end(json, ']');
}

void ff_csv_caller(struct ff_buf *out, struct ff_caller caller)
{
    ff_buf_byte(out, ',');
    ff_escape_csv(out, caller.name);
    ff_buf_byte(out, ',');
    ff_escape_csv(out, caller.file);
    ff_buf_byte(out, ',');
    if (caller.line)
        ff_buf_u64(out, caller.line);
    ff_buf_byte(out, '\n');
}

static size_t columns_of(const char *cell)
{
    size_t columns = 0;
    for (struct ff_span text = ff_span_of(cell); text.len;) {
        uint32_t character = ff_utf8_next(&text);
        columns += character == FF_NAME_MARK ? 0 : ff_character_columns(character);
    }
    return columns;
}

static void add_line(struct ff_buf *out, const char *text)
{
    ff_sheet_plain(out, text);
    ff_buf_byte(out, '\n');
}

static void add_text_row(struct ff_buf *out, const struct ff_sheet *sheet, const size_t *widths,
                         const char *const *cells, bool is_heading)
{
    const char *function = "", *caller = "";
    int indent = 2;
    for (size_t i = 0; i < sheet->column_count; i++) {
        unsigned kind = sheet->columns[i].kind;
        if (kind == FF_CELL_FUNCTION || kind == FF_CELL_CALLER) {
            *(kind == FF_CELL_CALLER ? &caller : &function) = cells[i];
            continue;
        }
        int spare = (int)(widths[i] - columns_of(cells[i]));
        ff_buf_printf(out, "  %*s", kind == FF_CELL_FIGURE ? spare : 0, "");
        ff_sheet_plain(out, cells[i]);
        ff_buf_printf(out, "%*s", kind == FF_CELL_FIGURE ? 0 : spare, "");
        indent += (int)widths[i] + 2;
    }
    ff_buf_text(out, "  ");
    add_line(out, function);
    if (*caller && !is_heading) {
        ff_buf_printf(out, "%*s  called from ", indent, "");
        add_line(out, caller);
    }
}

static void write_text(struct ff_buf *out, const struct ff_sheet *sheet)
{
    size_t widths[FF_MAX_SHEET_COLUMNS] = {0}, label_width = 0, count = sheet->column_count;
    const char *headings[FF_MAX_SHEET_COLUMNS] = {0};
    for (size_t i = 0; i < sheet->facts.count; i++)
        label_width = FF_MAX(label_width, strlen(sheet->facts.items[i].label));
    for (size_t i = 0; i < sheet->facts.count; i++) {
        ff_buf_printf(out, "%-*s ", (int)label_width, sheet->facts.items[i].label);
        add_line(out, sheet->facts.items[i].text);
    }
    if (sheet->verdict.label) {
        ff_buf_printf(out, "\n%s ", sheet->verdict.label);
        add_line(out, sheet->verdict.text);
    }
    for (size_t i = 0; i < count; i++) {
        headings[i] = sheet->columns[i].heading;
        widths[i] = strlen(headings[i]);
        for (size_t at = i; at < sheet->cells.count; at += count)
            widths[i] = FF_MAX(widths[i], columns_of(sheet->cells.items[at]));
    }
    for (size_t i = 0; i < sheet->tables.count; i++) {
        const struct ff_sheet_table *table = &sheet->tables.items[i];
        ff_buf_printf(out, "\n%s\n", table->title);
        add_text_row(out, sheet, widths, headings, true);
        for (size_t row = table->first_row; row < table->first_row + table->rows; row++)
            add_text_row(out, sheet, widths, &sheet->cells.items[row * count], false);
        ff_buf_text(out, table->has_more ? "  " FF_ROWS_LEFT_OUT "\n" : "");
    }
    ff_buf_byte(out, '\n');
    for (size_t i = 0; i < sheet->notes.count; i++)
        add_line(out, sheet->notes.items[i]);
}

/* A unit comes from the input, so prose is kept from becoming markup, a link or a mention. */
static void escape_prose(struct ff_buf *buf, struct ff_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        bool inside = i + 1 < text.len && text.ptr[i + 1] != ' ' && !ff_is_digit(text.ptr[i + 1]);
        if (strchr("\\`*_[]<&|@#~$", text.ptr[i]) ||
            (inside && (text.ptr[i] == ':' || text.ptr[i] == '.'))) {
            ff_escape_markdown(buf, text);
            return;
        }
    }
    ff_escape_plain(buf, text);
}

static void add_markdown(struct ff_buf *out, const char *text, const char *then)
{
    bool is_name = false;
    for (struct ff_span rest = ff_span_of(text); rest.len; is_name = !is_name)
        (is_name ? ff_escape_markdown : escape_prose)(out, ff_span_split(&rest, FF_NAME_MARK));
    ff_buf_text(out, then);
}

/* The directory of `path` with links resolved and a slash at its end, or nothing on failure. */
static void add_real_directory(struct ff_buf *buf, const char *path)
{
    ff_buf_add(buf, path, strlen(path) - ff_span_basename(ff_span_of(path)).len);
    ff_buf_byte(buf, '.');
    char *real = realpath(ff_buf_string(buf), NULL);
    buf->len = 0;
    ff_buf_text(buf, real ? real : "");
    ff_buf_text(buf, real && real[1] ? "/" : "");
    free(real);
}

static void add_url(struct ff_buf *out, struct ff_span path)
{
    for (size_t i = 0; i < path.len; i++) {
        char c = path.ptr[i];
        if (ff_is_alpha(c) || ff_is_digit(c) || strchr("/.-_", c))
            ff_buf_byte(out, c);
        else
            ff_buf_printf(out, "%%%02X", (unsigned char)c);
    }
}

/* The link is relative to the report, so that the two files can be moved together. */
static void add_picture(struct ff_buf *out, const struct ff_write *write)
{
    const char *report = write->path, *picture = write->picture;
    struct ff_buf from = {0}, to = {0};
    add_real_directory(&from, ff_span_starts(ff_span_of(report), "/dev/std") ? "-" : report);
    add_real_directory(&to, picture);
    size_t shared = 0;
    for (size_t i = 0; i < from.len && i < to.len && from.data[i] == to.data[i]; i++)
        shared = from.data[i] == '/' ? i + 1 : shared;
    ff_buf_text(out, "\n![Picture of the comparison](");
    for (size_t i = shared; i < from.len; i++)
        ff_buf_text(out, from.data[i] == '/' ? "../" : "");
    add_url(out, ff_span_from(ff_buf_view(&to), shared));
    add_url(out, ff_span_basename(ff_span_of(picture)));
    ff_buf_text(out, ")\n");
    out->failed |= from.failed || to.failed;
    ff_buf_free(&from);
    ff_buf_free(&to);
}

static void add_markdown_table(struct ff_buf *out, const struct ff_sheet *sheet,
                               const struct ff_sheet_table *table)
{
    size_t used[FF_MAX_SHEET_COLUMNS], count = 0;
    for (size_t i = 0; i < sheet->column_count; i++)
        if (ff_sheet_uses(sheet, i))
            used[count++] = i;
    ff_buf_printf(out, "\n### %s\n\n|", table->title);
    for (size_t i = 0; i < count; i++)
        ff_buf_printf(out, " %s |", sheet->columns[used[i]].heading);
    ff_buf_text(out, "\n|");
    for (size_t i = 0; i < count; i++)
        ff_buf_text(out, sheet->columns[used[i]].kind == FF_CELL_FIGURE ? "--:|" : ":--|");
    for (size_t row = table->first_row; row < table->first_row + table->rows; row++) {
        ff_buf_text(out, "\n|");
        for (size_t i = 0; i < count; i++) {
            ff_buf_byte(out, ' ');
            add_markdown(out, ff_sheet_at(sheet, row, used[i]), " |");
        }
    }
    ff_buf_text(out, table->has_more ? "\n\n" FF_ROWS_LEFT_OUT "\n" : "\n");
}

static void write_markdown(struct ff_buf *out, const struct ff_sheet *sheet,
                           const struct ff_write *write)
{
    ff_buf_printf(out, "## %s\n\n", sheet->title);
    for (size_t i = 0; i < sheet->facts.count; i++) {
        ff_buf_printf(out, "- **%s** ", sheet->facts.items[i].label);
        add_markdown(out, sheet->facts.items[i].text, "\n");
    }
    if (sheet->verdict.label) {
        ff_buf_printf(out, "\n**%s** ", sheet->verdict.label);
        add_markdown(out, sheet->verdict.text, "\n");
    }
    if (write->picture)
        add_picture(out, write);
    for (size_t i = 0; i < sheet->tables.count; i++)
        add_markdown_table(out, sheet, &sheet->tables.items[i]);
    ff_buf_byte(out, '\n');
    for (size_t i = 0; i < sheet->notes.count; i++)
        add_markdown(out, sheet->notes.items[i], "\n");
}

bool ff_write_sheet(struct ff_sheet *sheet, const struct ff_write *write)
{
    bool ok = !sheet->text.failed || ff_fail_memory(write->err);
    if (ok && strcmp(write->format, "markdown") == 0)
        write_markdown(&write->sink->buf, sheet, write);
    else if (ok)
        write_text(&write->sink->buf, sheet);
    ff_sheet_free(sheet);
    return ok;
}
