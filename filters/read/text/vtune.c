/* VTune's top-down report as CSV: a row for each call, indented a space a level. Each column whose
 * name ends in ":Self" is a value type. */
#include <strings.h>

#include "filters/read/text/printed.h"

enum role { IGNORED, FUNCTION, MODULE, SOURCE_FILE, VALUE };

struct field {
    enum role role;
    ff_column_id column;
    bool in_seconds;
    ff_value value; /* in the current row */
};

struct level {
    size_t indent;
    ff_node_id node;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    char delimiter; /* 0 before the header */
    FF_ARRAY(struct field) fields;
    FF_ARRAY(struct level) levels;
    struct ff_buf cells[VALUE + 1]; /* by role */
};

/* Where `text` has `word`, in any case, or FF_NOT_FOUND. `word` is in lower case. */
static size_t find_word(struct ff_span text, const char *word)
{
    size_t len = strlen(word);
    for (size_t at = 0; at + len <= text.len; at++)
        if ((text.ptr[at] | 0x20) == word[0] && strncasecmp(text.ptr + at, word, len) == 0)
            return at;
    return FF_NOT_FOUND;
}

static bool has_word(struct ff_span text, const char *word)
{
    return find_word(text, word) != FF_NOT_FOUND;
}

static bool is_word(struct ff_span text, const char *word)
{
    return text.len == strlen(word) && has_word(text, word);
}

/* The delimiter if this is the header, otherwise 0. */
static char header_delimiter(struct ff_span line)
{
    enum { MAX_HEADER = 64 << 10 };
    if (line.len > MAX_HEADER || !has_word(line, "function stack") ||
        (!has_word(line, ":self") && !has_word(line, ":total")))
        return 0;
    for (const char *sign = "\t;|,"; *sign; sign++)
        if (ff_span_index(line, *sign) != FF_NOT_FOUND)
            return *sign;
    return 0;
}

/* Removes a cell from `rest` and puts it, unquoted, in `cell`. VTune indents before the quote and
 * a spreadsheet within it, so spaces are kept from both places. */
static void take_cell(struct ff_span *rest, char delimiter, struct ff_buf *cell)
{
    cell->len = 0;
    while (ff_span_eat(rest, " "))
        ff_buf_byte(cell, ' ');
    for (bool quoted = ff_span_eat(rest, "\""); quoted;) {
        ff_buf_span(cell, ff_span_split(rest, '"'));
        quoted = ff_span_eat(rest, "\"");
        if (quoted)
            ff_buf_byte(cell, '"');
    }
    ff_buf_span(cell, ff_span_split(rest, delimiter));
}

static struct field field_named(struct ff_profile *profile, struct ff_span name)
{
    if (has_word(name, "function stack"))
        return (struct field){.role = FUNCTION};
    if (is_word(name, "module"))
        return (struct field){.role = MODULE};
    if (is_word(name, "source file"))
        return (struct field){.role = SOURCE_FILE};
    if (!has_word(name, ":self") || has_word(name, "rate:") || ff_span_has(name, "(%)"))
        return (struct field){.role = IGNORED};
    name.len = find_word(name, ":self");
    bool seconds = has_word(name, "time");
    const char *unit = seconds ? "nanoseconds" : has_word(name, "size") ? "bytes" : "";
    return (struct field){VALUE, ff_column(profile, name, unit, false), seconds, 0};
}

static bool parse_header(struct parser *parser, struct ff_span line)
{
    struct ff_profile *profile = parser->read->profile;
    parser->fields.count = parser->levels.count = 0;
    while (line.len && !profile->failure) {
        take_cell(&line, parser->delimiter, &parser->cells[IGNORED]);
        struct field field =
            field_named(profile, ff_span_trim(ff_buf_view(&parser->cells[IGNORED])));
        ff_profile_allocated(profile, FF_PUSH(parser->fields, field));
    }
    profile->one_event = true;
    return profile->columns.count ||
           ff_fail(parser->read->err, "line %ju: no column of self cost",
                   (uintmax_t)parser->read->source->line) ||
           ff_way_out(parser->read->err, "export with -column=\"CPU Time:Self\",Module");
}

static bool parse_value(struct parser *parser, struct field *field)
{
    struct ff_buf *cell = &parser->cells[VALUE];
    /* Where cells are split by another sign, a comma is the decimal mark. */
    size_t comma = ff_span_index(ff_buf_view(cell), ',');
    if (comma != FF_NOT_FOUND && parser->delimiter != ',')
        cell->data[comma] = '.';
    struct ff_span text = ff_span_trim(ff_buf_view(cell));
    ff_span_eat_end(&text, "s");
    field->value = 0;
    if (text.len && ff_value_parse(text, &field->value) != FF_VALUE_OK)
        return false;
    if (field->in_seconds && field->value > FF_VALUE_MAX / 1000000000)
        return false;
    field->value *= field->in_seconds ? 1000000000 : 1;
    return true;
}

static struct ff_span known_cell(const struct parser *parser, enum role role)
{
    struct ff_span text = ff_span_trim(ff_buf_view(&parser->cells[role]));
    return ff_span_is(text, "[Unknown]") ? FF_SPAN("") : text;
}

static ff_node_id enter(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_span function = ff_buf_view(&parser->cells[FUNCTION]);
    struct level level = {ff_indent(function), FF_ROOT};
    function = ff_span_trim(function);
    while (parser->levels.count &&
           parser->levels.items[parser->levels.count - 1].indent >= level.indent)
        parser->levels.count--;
    if (parser->levels.count)
        level.node = parser->levels.items[parser->levels.count - 1].node;
    if (parser->levels.count || !ff_span_is(function, "Total")) {
        struct ff_printed_frame frame = {.symbol = function,
                                         .module = known_cell(parser, MODULE),
                                         .file = known_cell(parser, SOURCE_FILE)};
        level.node = ff_child(profile, level.node, ff_printed_frame(&parser->stack, frame));
    }
    ff_profile_allocated(profile, FF_PUSH(parser->levels, level));
    return level.node;
}

static bool has_paired_quotes(struct ff_span line)
{
    bool paired = true;
    for (size_t i = 0; i < line.len; i++)
        paired ^= line.ptr[i] == '"';
    return paired;
}

static void parse_row(struct parser *parser, struct ff_span line)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_span rest = line;
    bool readable =
        ff_span_index(line, parser->delimiter) != FF_NOT_FOUND && has_paired_quotes(line);
    if (!readable) {
        ff_read_skip(parser->read, line, "not a row of the table");
        return;
    }
    for (size_t i = 0; i < parser->fields.count; i++) {
        struct field *field = &parser->fields.items[i];
        take_cell(&rest, parser->delimiter, &parser->cells[field->role]);
        if (field->role == VALUE)
            readable &= parse_value(parser, field);
    }
    struct ff_span function = ff_buf_view(&parser->cells[FUNCTION]);
    if (!ff_span_trim(function).len)
        return;
    if (ff_span_trim(rest).len && rest.ptr[0] != parser->delimiter) {
        ff_read_skip(parser->read, line, "more cells than the header has");
        return;
    }
    /* VTune's own total comes first. A later one is a spreadsheet's sum. */
    if (parser->levels.count && is_word(function, "total"))
        return;
    /* The rows below still need their caller. */
    ff_node_id node = enter(parser);
    if (!readable)
        ff_read_skip(parser->read, line, "a cost that is not a number");
    for (size_t i = 0; readable && i < parser->fields.count; i++) {
        const struct field *field = &parser->fields.items[i];
        if (field->value)
            ff_add(profile, ff_row(profile, node, 0, field->column), field->value, 0);
    }
}

static bool read_vtune(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    bool ok = true;
    for (struct ff_span line; ok && ff_printed_line(read, &parser.stack, &line);) {
        if (header_delimiter(line)) {
            parser.delimiter = header_delimiter(line);
            ok = parse_header(&parser, line);
        } else if (parser.delimiter && ff_span_trim(line).len && !ff_span_starts(line, "vtune: ") &&
                   !ff_span_starts(line, "amplxe: ")) {
            parse_row(&parser, line);
        }
    }
    for (size_t i = 0; i < FF_COUNT(parser.cells); i++) {
        ff_profile_allocated(read->profile, !parser.cells[i].failed);
        ff_buf_free(&parser.cells[i]);
    }
    ff_printed_free(&parser.stack);
    free(parser.fields.items);
    free(parser.levels.items);
    return ok;
}

static enum ff_match looks_like_vtune(struct ff_span head, bool whole)
{
    for (struct ff_span line; ff_probe_line(&head, whole, &line);)
        if (header_delimiter(line))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_vtune_reader = {
    .name = "vtune",
    .summary = "VTune's top-down report as CSV",
    .probe = looks_like_vtune,
    .read = read_vtune,
};
