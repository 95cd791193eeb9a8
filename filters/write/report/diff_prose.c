/* The report of a diff for people: plain text and Markdown. */
#include "analysis/wording.h"
#include "base/escape.h"
#include "filters/write/report/diff_report.h"

enum { MAX_NAME_BYTES = 200 };
enum field { BEFORE, AFTER, CHANGE, RELATIVE, OF_TOTAL, CONFIDENCE, COST, FIELDS };

static const char *const headings[FIELDS] = {"Before",   "After",      "Change", "Relative",
                                             "Of total", "Confidence", "Cost"};
static const char rest_means[] = "\"rest\" is a function's total without the stacks that other "
                                 "rows account for.";

static struct ff_span field_text(struct ff_diff_report *r, const struct ff_finding *finding,
                                 enum field field)
{
    const struct ff_comparison *c = &r->comparison;
    const struct ff_change *change = &finding->change;
    /* The totals above the table name any other unit. */
    const char *unit = ff_unit_has_scale(c->unit) ? c->unit : "";
    r->text.len = 0;
    if (field == BEFORE || field == AFTER)
        ff_word_amount(&r->text, unit, field == BEFORE ? change->before : change->after);
    else if (field == CHANGE)
        ff_word_difference(&r->text, unit, change->after - change->before);
    else if (field == RELATIVE)
        ff_word_relative(&r->text, change);
    else if (field == OF_TOTAL)
        ff_word_signed_share(&r->text, change->after - change->before, c->side[FF_BEFORE].total);
    else if (field == CONFIDENCE)
        ff_word_confidence(&r->text, c, change);
    else
        ff_buf_text(&r->text, ff_scope_name(finding->scope));
    return ff_buf_view(&r->text);
}

static const char *list_title(const struct ff_diff_report *r, int list)
{
    return r->comparison.judged ? (list ? "Improvements" : "Regressions")
                                : (list ? "Largest decreases" : "Largest increases");
}

static const char *nothing_found(const struct ff_diff_report *r)
{
    return r->comparison.judged ? "No function changed by more than noise explains."
                                : "No function changed by as much as 0.1% of the total.";
}

static bool has_rest(const struct ff_diff_report *r)
{
    for (int list = 0; list < 2; list++)
        for (size_t i = 0; i < r->lists[list].count; i++)
            if (r->lists[list].items[i]->scope == FF_SCOPE_REST)
                return true;
    return false;
}

typedef void escape_function(struct ff_buf *buf, struct ff_span text);

static void flush(struct ff_diff_report *r, escape_function *escape, const char *then)
{
    escape(r->out, ff_buf_view(&r->text));
    ff_buf_text(r->out, then);
    r->text.len = 0;
}

/* A unit comes from the input, so prose is kept from becoming markup, a link or a mention. */
static void escape_prose(struct ff_buf *buf, struct ff_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        bool inside = i + 1 < text.len && text.ptr[i + 1] != ' ' && !ff_is_digit(text.ptr[i + 1]);
        if (strchr("\\`*_[]<>&|@#~$", text.ptr[i]) ||
            (inside && (text.ptr[i] == ':' || text.ptr[i] == '.'))) {
            ff_escape_markdown(buf, text);
            return;
        }
    }
    ff_escape_plain(buf, text);
}

static void add_sides(struct ff_diff_report *r, const char *const leads[3], escape_function *name,
                      escape_function *prose)
{
    r->text.len = 0;
    for (int side = 0; side < 2; side++) {
        ff_buf_text(r->out, leads[side]);
        ff_word_side_name(&r->text, &r->comparison, side);
        struct ff_span source = ff_side_source(&r->comparison, side);
        if (source.len) {
            name(r->out, source);
            ff_buf_span(r->out, ff_span_from(ff_buf_view(&r->text), source.len));
            ff_buf_text(r->out, ", ");
        }
        r->text.len = 0;
        ff_word_side_total(&r->text, &r->comparison, side);
        flush(r, prose, "\n");
    }
    ff_buf_text(r->out, leads[2]);
    ff_word_overall(&r->text, &r->comparison);
    flush(r, prose, "\n");
}

static void add_name(struct ff_diff_report *r, struct ff_span name, escape_function *escape)
{
    struct ff_span rest = name;
    while (rest.len && name.len - rest.len < MAX_NAME_BYTES)
        ff_utf8_next(&rest);
    r->text.len = 0;
    ff_buf_span(&r->text, ff_span_head(name, name.len - rest.len));
    ff_buf_text(&r->text, rest.len ? "\u2026" : "");
    flush(r, escape, "");
}

static void add_verdict(struct ff_diff_report *r, const char *emphasis, escape_function *escape)
{
    struct ff_number gate = r->write->options.diff->fail_above;
    size_t count = r->findings.offenders.count;
    if (!gate.given)
        return;
    ff_buf_printf(r->out, "\n%sGate %s:%s %s", emphasis, count ? "failed" : "passed", emphasis,
                  count ? "" : "no function");
    for (size_t i = 0; i < count; i++) {
        ff_buf_text(r->out, !i ? "" : i + 1 < count ? ", " : " and ");
        add_name(r, r->findings.offenders.items[i].name, escape);
    }
    ff_buf_printf(r->out, " grew%s by more than ", r->comparison.judged ? " beyond noise" : "");
    ff_buf_value(r->out, ff_value_from_double(gate.value));
    ff_buf_text(r->out, "% of the before total.\n");
}

static void add_unlisted(struct ff_diff_report *r, int list, const char *lead)
{
    if (r->unlisted[list])
        ff_buf_printf(r->out, "%sSmaller ones are left out; --limit lists more.\n", lead);
}

static void add_notes(struct ff_diff_report *r)
{
    if (!r->findings.list.count)
        ff_buf_printf(r->out, "\n%s\n", nothing_found(r));
    ff_buf_byte(r->out, '\n');
    ff_word_method(r->out, &r->comparison);
    ff_buf_byte(r->out, '\n');
    if (has_rest(r))
        ff_buf_printf(r->out, "%s\n", rest_means);
}

static size_t columns_of(struct ff_span text)
{
    size_t columns = 0;
    while (text.len)
        columns += ff_character_columns(ff_utf8_next(&text));
    return columns;
}

static void add_cell(struct ff_buf *out, struct ff_span text, size_t width)
{
    ff_buf_printf(out, "%*s", (int)(width + 2 - columns_of(text)), "");
    ff_buf_span(out, text);
}

void ff_diff_report_text(struct ff_diff_report *r)
{
    add_sides(r, (const char *const[]){"Before:  ", "After:   ", "Overall: "}, ff_escape_plain,
              ff_escape_plain);
    add_verdict(r, "", ff_escape_plain);
    size_t widths[FIELDS];
    for (enum field field = 0; field < FIELDS; field++) {
        widths[field] = strlen(headings[field]);
        for (int list = 0; list < 2; list++) {
            for (size_t i = 0; i < r->lists[list].count; i++) {
                size_t columns = columns_of(field_text(r, r->lists[list].items[i], field));
                widths[field] = FF_MAX(widths[field], columns);
            }
        }
    }
    for (int list = 0; list < 2; list++) {
        if (!r->lists[list].count)
            continue;
        ff_buf_printf(r->out, "\n%s\n", list_title(r, list));
        for (enum field field = 0; field < FIELDS; field++)
            add_cell(r->out, ff_span_of(headings[field]), widths[field]);
        ff_buf_text(r->out, "  Function\n");
        for (size_t i = 0; i < r->lists[list].count; i++) {
            for (enum field field = 0; field < FIELDS; field++)
                add_cell(r->out, field_text(r, r->lists[list].items[i], field), widths[field]);
            ff_buf_text(r->out, "  ");
            add_name(r, r->lists[list].items[i]->name, ff_escape_plain);
            ff_buf_byte(r->out, '\n');
        }
        add_unlisted(r, list, "  ");
    }
    add_notes(r);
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
static void add_picture(struct ff_diff_report *r)
{
    const char *report = r->write->path, *picture = r->write->picture;
    struct ff_buf from = {0}, to = {0};
    add_real_directory(&from, ff_span_starts(ff_span_of(report), "/dev/std") ? "-" : report);
    add_real_directory(&to, picture);
    size_t shared = 0;
    for (size_t i = 0; i < from.len && i < to.len && from.data[i] == to.data[i]; i++)
        shared = from.data[i] == '/' ? i + 1 : shared;
    ff_buf_text(r->out, "\n![Picture of the changes](");
    for (size_t i = shared; i < from.len; i++)
        ff_buf_text(r->out, from.data[i] == '/' ? "../" : "");
    add_url(r->out, ff_span_from(ff_buf_view(&to), shared));
    add_url(r->out, ff_span_basename(ff_span_of(picture)));
    ff_buf_text(r->out, ")\n");
    r->text.failed |= from.failed || to.failed;
    ff_buf_free(&from);
    ff_buf_free(&to);
}

static void add_markdown_table(struct ff_diff_report *r, int list)
{
    ff_buf_printf(r->out, "\n### %s\n\n| Function |", list_title(r, list));
    for (enum field field = 0; field < FIELDS; field++)
        ff_buf_printf(r->out, " %s |", headings[field]);
    ff_buf_text(r->out, "\n|:--|");
    for (enum field field = 0; field < FIELDS; field++)
        ff_buf_text(r->out, field == COST ? ":--|\n" : "--:|");
    for (size_t i = 0; i < r->lists[list].count; i++) {
        ff_buf_text(r->out, "| ");
        add_name(r, r->lists[list].items[i]->name, ff_escape_markdown);
        for (enum field field = 0; field < FIELDS; field++) {
            ff_buf_text(r->out, " | ");
            ff_buf_span(r->out, field_text(r, r->lists[list].items[i], field));
        }
        ff_buf_text(r->out, " |\n");
    }
    add_unlisted(r, list, "\n");
}

void ff_diff_report_markdown(struct ff_diff_report *r)
{
    ff_buf_text(r->out, "## Profile comparison\n\n");
    add_sides(r, (const char *const[]){"- **Before:** ", "- **After:** ", "- **Overall:** "},
              ff_escape_markdown, escape_prose);
    add_verdict(r, "**", ff_escape_markdown);
    if (r->write->picture)
        add_picture(r);
    for (int list = 0; list < 2; list++)
        if (r->lists[list].count)
            add_markdown_table(r, list);
    add_notes(r);
}
