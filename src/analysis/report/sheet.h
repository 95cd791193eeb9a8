/* A report for people, before it is written as text or Markdown or drawn in a picture.
 *
 * Fill it through `text`: add to that buffer, then end the line or cell with one of the calls
 * below. Running out of memory is remembered in text.failed. */
#ifndef FF_ANALYSIS_REPORT_SHEET_H
#define FF_ANALYSIS_REPORT_SHEET_H

#include "analysis/callers.h"
#include "analysis/names/shorten.h"
#include "base/arena.h"

/* In a sheet's texts, a name from a profile stands between two of these bytes, escaped for plain
 * text. Markdown sets it as code. */
#define FF_NAME_MARK '\x01'

enum ff_tone { FF_TONE_PLAIN, FF_TONE_BAD, FF_TONE_GOOD, FF_TONE_UNSURE };

struct ff_sheet_column {
    const char *heading;
    /* Plain text shows the FUNCTION column last, and the CALLER on a line of its own. */
    enum { FF_CELL_FIGURE, FF_CELL_WORD, FF_CELL_FUNCTION, FF_CELL_CALLER } kind;
};

struct ff_sheet_table {
    const char *title;
    enum ff_tone tone;
    size_t first_row, rows;
    bool has_more; /* --limit left rows out */
};

/* `label` is set off from the `text` that follows it. */
struct ff_sheet_line {
    const char *label, *text;
};

enum { FF_MAX_SHEET_COLUMNS = 10 };
#define FF_ROWS_LEFT_OUT "Smaller ones are left out; --limit lists more."

struct ff_sheet {
    const char *title;
    FF_ARRAY(struct ff_sheet_line) facts;
    struct ff_sheet_line verdict; /* its label is NULL if there is none */
    enum ff_tone tone;
    const struct ff_sheet_column *columns; /* of all tables */
    size_t column_count;
    FF_ARRAY(struct ff_sheet_table) tables;
    FF_ARRAY(const char *) cells; /* by row, then column */
    FF_ARRAY(const char *) notes;

    struct ff_buf text;
    /* Add every name that will be shown before the first is. */
    struct ff_neighbours names;
    size_t name_columns; /* the room for a name, or 0 for the default */
    struct ff_arena arena;
};

void ff_sheet_free(struct ff_sheet *sheet);

/* These add to `text`: a function's name, shortened; a file's or a host's, whole; a caller with its
 * file and line. */
void ff_sheet_function(struct ff_sheet *sheet, struct ff_span name);
void ff_sheet_name(struct ff_sheet *sheet, struct ff_span name);
void ff_sheet_caller(struct ff_sheet *sheet, struct ff_caller caller);

/* A label such as "3 steps:", which lives as long as the sheet. */
const char *ff_sheet_count(struct ff_sheet *sheet, size_t count, const char *noun);

/* These empty `text` into the sheet. Labels and titles are not copied. */
void ff_sheet_fact(struct ff_sheet *sheet, const char *label);
void ff_sheet_verdict(struct ff_sheet *sheet, const char *label, enum ff_tone tone);
void ff_sheet_cell(struct ff_sheet *sheet);
void ff_sheet_note(struct ff_sheet *sheet);
/* Starts a table, which the cells that follow fill. */
void ff_sheet_table(struct ff_sheet *sheet, const char *title, enum ff_tone tone, bool has_more);

static inline const char *ff_sheet_at(const struct ff_sheet *sheet, size_t row, size_t column)
{
    return sheet->cells.items[row * sheet->column_count + column];
}

/* Whether any row has something in the column. */
bool ff_sheet_uses(const struct ff_sheet *sheet, size_t column);
/* Adds one of a sheet's texts without its marks, safe for a terminal. */
void ff_sheet_plain(struct ff_buf *out, const char *text);

#endif
