/* A call tree from Instruments' Deep Copy: columns parted by tabs, in the order in which they
 * were shown. One has a function's total weight, and one its name, indented by depth. */
#include "base/clock.h"
#include "filters/read/text/printed.h"
#include "filters/read/units.h"

struct level {
    size_t indent;
    ff_node_id node;
    ff_value left; /* of its total, once its callees have taken theirs */
    ff_value self; /* as printed; negative if it is not */
    bool has_callees;
};

/* Where each is in a row, or FF_NOT_FOUND. */
struct columns {
    size_t total, self, name;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    FF_ARRAY(struct level) levels;
    const char *unit;
    struct columns columns;
};

static bool parse_title(struct ff_span line, struct columns *columns)
{
    struct columns found = {FF_NOT_FOUND, FF_NOT_FOUND, FF_NOT_FOUND};
    for (size_t i = 0; line.len; i++) {
        struct ff_span title = ff_span_trim(ff_span_split(&line, '\t'));
        if (ff_span_is(title, "Weight") || ff_span_is(title, "Running Time") ||
            ff_span_is(title, "Bytes Used"))
            found.total = i;
        else if (ff_span_is(title, "Self Weight"))
            found.self = i;
        else if (ff_span_is(title, "Symbol Name") || ff_span_is(title, "Symbol Names"))
            found.name = i;
    }
    if (found.total == FF_NOT_FOUND || found.name == FF_NOT_FOUND)
        return false;
    *columns = found;
    return true;
}

/* Empty if the row has no such column. */
static struct ff_span cell(struct ff_span row, size_t column)
{
    for (; column && row.len; column--)
        ff_span_split(&row, '\t');
    return ff_span_split(&row, '\t');
}

static struct ff_unit unit_named(struct ff_span word)
{
    static const char *const cycles[] = {"cycles", "Kc", "Mc", "Gc", "Tc"};
    uint64_t scale = 1;
    for (size_t i = 0; i < FF_COUNT(cycles); i++, scale *= 1000)
        if (ff_span_is(word, cycles[i]))
            return (struct ff_unit){"cycles", scale};
    if (ff_span_is(word, "min"))
        return (struct ff_unit){"nanoseconds", 60 * FF_SECOND};
    return ff_base_unit(
        ff_span_is(word, "\xc2\xb5s") || ff_span_is(word, "\xce\xbcs") ? FF_SPAN("us") : word);
}

/* "4.93 s  99.9%" or "17.0ms". Returns its unit, or NULL if it is no weight. */
static const char *parse_weight(struct ff_span text, ff_value *weight)
{
    text = ff_span_trim(text);
    size_t digits = 0;
    while (digits < text.len && (ff_is_digit(text.ptr[digits]) || text.ptr[digits] == '.'))
        digits++;
    struct ff_span rest = ff_span_from(text, digits);
    struct ff_unit unit = unit_named(ff_span_word(&rest));
    if (ff_value_parse(ff_span_head(text, digits), weight) != FF_VALUE_OK ||
        *weight > FF_VALUE_MAX / unit.scale)
        return NULL;
    *weight = ff_value_of((uint64_t)ff_value_round(*weight * unit.scale));
    return unit.name;
}

/* Totals are rounded to a few digits, so the printed self weight is the better one. But a row that
 * was left collapsed stands for its callees too. */
static void close_levels(struct parser *p, size_t indent)
{
    struct ff_profile *profile = p->read->profile;
    while (p->levels.count && p->levels.items[p->levels.count - 1].indent >= indent) {
        struct level level = p->levels.items[--p->levels.count];
        ff_value weight = level.has_callees && level.self >= 0 ? level.self : level.left;
        if (weight > 0)
            ff_add(profile,
                   ff_row(profile, level.node, 0, ff_column(profile, FF_SPAN(""), p->unit, false)),
                   weight, 0);
    }
}

static bool parse_row(struct parser *p, struct ff_span line)
{
    struct ff_span name = cell(line, p->columns.name);
    struct level level = {.indent = ff_indent(name)};
    const char *unit = parse_weight(cell(line, p->columns.total), &level.left);
    if (!unit || !ff_span_trim(name).len || (p->unit && strcmp(unit, p->unit) != 0))
        return false;
    p->unit = unit;
    if (!parse_weight(cell(line, p->columns.self), &level.self))
        level.self = -1;
    close_levels(p, level.indent);
    if (p->levels.count) {
        struct level *caller = &p->levels.items[p->levels.count - 1];
        caller->left = FF_MAX(caller->left - level.left, 0);
        caller->has_callees = true;
        level.node = caller->node;
    }
    struct ff_printed_frame frame = {.symbol = ff_span_trim(name)};
    level.node = ff_child(p->read->profile, level.node, ff_printed_frame(&p->stack, frame));
    ff_profile_allocated(p->read->profile, FF_PUSH(p->levels, level));
    return true;
}

static bool read_instruments(struct ff_read *read)
{
    struct parser p = {.read = read, .stack = ff_printed_stack_for(read)};
    bool titled = false;
    for (struct ff_span line; ff_printed_line(read, &p.stack, &line);) {
        line = ff_span_trim_end(line);
        if (parse_title(line, &p.columns))
            titled = true;
        else if (titled && line.len && !parse_row(&p, line))
            ff_read_skip(read, line, "not a weight and a name");
    }
    close_levels(&p, 0);
    ff_printed_free(&p.stack);
    free(p.levels.items);
    return true;
}

static enum ff_match looks_like_instruments(struct ff_span head, bool whole)
{
    enum { MAX_TITLE_LINE = 16 };
    size_t lines = 0;
    for (struct ff_span line; lines++ < MAX_TITLE_LINE && ff_probe_line(&head, whole, &line);)
        if (parse_title(line, &(struct columns){0}))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_instruments_reader = {
    .name = "instruments",
    .summary = "call trees copied from Instruments with Deep Copy",
    .probe = looks_like_instruments,
    .read = read_instruments,
};
