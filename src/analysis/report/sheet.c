#include "analysis/report/sheet.h"

#include "base/escape.h"

enum { DEFAULT_NAME_COLUMNS = 60, MAX_FILE_COLUMNS = 32 };

void ff_sheet_free(struct ff_sheet *sheet)
{
    free(sheet->facts.items);
    free(sheet->tables.items);
    free(sheet->cells.items);
    free(sheet->notes.items);
    ff_buf_free(&sheet->text);
    ff_neighbours_free(&sheet->names);
    ff_arena_free(&sheet->arena);
}

void ff_sheet_name(struct ff_sheet *sheet, struct ff_span name)
{
    ff_buf_byte(&sheet->text, FF_NAME_MARK);
    ff_escape_plain(&sheet->text, name);
    ff_buf_byte(&sheet->text, FF_NAME_MARK);
}

void ff_sheet_function(struct ff_sheet *sheet, struct ff_span name)
{
    struct ff_buf shown = {0};
    ff_shorten(&sheet->names, name,
               ff_columns(sheet->name_columns ? sheet->name_columns : DEFAULT_NAME_COLUMNS),
               &shown);
    ff_sheet_name(sheet, ff_buf_view(&shown));
    sheet->text.failed |= shown.failed;
    ff_buf_free(&shown);
}

void ff_sheet_caller(struct ff_sheet *sheet, struct ff_caller caller)
{
    if (!caller.name.len)
        return;
    ff_sheet_function(sheet, caller.name);
    if (!caller.file.len)
        return;
    struct ff_buf place = {0};
    ff_cut_text(ff_span_basename(caller.file), ff_columns(MAX_FILE_COLUMNS), &place);
    if (caller.line)
        ff_buf_printf(&place, ":%u", caller.line);
    ff_buf_text(&sheet->text, " at ");
    ff_sheet_name(sheet, ff_buf_view(&place));
    sheet->text.failed |= place.failed;
    ff_buf_free(&place);
}

const char *ff_sheet_count(struct ff_sheet *sheet, size_t count, const char *noun)
{
    struct ff_buf label = {0};
    ff_buf_printf(&label, "%zu %s%s:", count, noun, ff_plural(count));
    const char *copy = ff_arena_copy(&sheet->arena, ff_buf_view(&label));
    sheet->text.failed |= !copy || label.failed;
    ff_buf_free(&label);
    return copy ? copy : "";
}

static const char *take_text(struct ff_sheet *sheet)
{
    const char *copy = ff_arena_copy(&sheet->arena, ff_buf_view(&sheet->text));
    sheet->text.failed |= !copy;
    sheet->text.len = 0;
    return copy ? copy : "";
}

void ff_sheet_fact(struct ff_sheet *sheet, const char *label)
{
    struct ff_sheet_line line = {label, take_text(sheet)};
    sheet->text.failed |= !FF_PUSH(sheet->facts, line);
}

void ff_sheet_verdict(struct ff_sheet *sheet, const char *label, enum ff_tone tone)
{
    sheet->verdict = (struct ff_sheet_line){label, take_text(sheet)};
    sheet->tone = tone;
}

void ff_sheet_cell(struct ff_sheet *sheet)
{
    const char *cell = take_text(sheet);
    if (!sheet->tables.count || !FF_PUSH(sheet->cells, cell))
        sheet->text.failed = true;
    else if (sheet->cells.count % sheet->column_count == 0)
        sheet->tables.items[sheet->tables.count - 1].rows++;
}

void ff_sheet_note(struct ff_sheet *sheet)
{
    const char *note = take_text(sheet);
    sheet->text.failed |= !FF_PUSH(sheet->notes, note);
}

void ff_sheet_table(struct ff_sheet *sheet, const char *title, enum ff_tone tone, bool has_more)
{
    struct ff_sheet_table table = {title, tone, sheet->cells.count / sheet->column_count,
                                   .has_more = has_more};
    sheet->text.failed |= !FF_PUSH(sheet->tables, table);
}

bool ff_sheet_uses(const struct ff_sheet *sheet, size_t column)
{
    for (size_t i = column; i < sheet->cells.count; i += sheet->column_count)
        if (*sheet->cells.items[i])
            return true;
    return false;
}

void ff_sheet_plain(struct ff_buf *out, const char *text)
{
    for (struct ff_span rest = ff_span_of(text); rest.len;)
        ff_escape_plain(out, ff_span_split(&rest, FF_NAME_MARK));
}
