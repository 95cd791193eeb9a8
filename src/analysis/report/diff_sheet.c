#include "analysis/report/diff_sheet.h"

#include "analysis/wording.h"
#include "base/percent.h"

enum list { GREW, SHRANK, REPLACED, LISTS };
enum { MAX_OFFENDERS_NAMED = 5 };

static const struct ff_sheet_column columns[] = {
    {"Function", FF_CELL_FUNCTION}, {"Before", FF_CELL_FIGURE},   {"After", FF_CELL_FIGURE},
    {"Change", FF_CELL_FIGURE},     {"Relative", FF_CELL_FIGURE}, {"Of total", FF_CELL_FIGURE},
    {"Confidence", FF_CELL_FIGURE}, {"Cost", FF_CELL_WORD},       {"Called from", FF_CELL_CALLER},
};

static void add_with_others(struct ff_sheet *sheet, struct ff_span name, unsigned count)
{
    ff_sheet_function(sheet, name);
    if (count > 1)
        ff_buf_printf(&sheet->text, " and %u more", count - 1);
}

void ff_sheet_finding(struct ff_sheet *sheet, const struct ff_finding *finding)
{
    add_with_others(sheet, finding->name, finding->added);
    if (!finding->removed)
        return;
    ff_buf_text(&sheet->text, ", replacing ");
    add_with_others(sheet, finding->replaces, finding->removed);
}

static void add_row(struct ff_sheet *sheet, const struct ff_comparison *c,
                    const struct ff_finding *finding)
{
    const struct ff_change *change = &finding->change;
    struct ff_buf *text = &sheet->text;
    /* The totals above the table name any other unit. */
    const char *unit = ff_unit_has_scale(c->unit) ? c->unit : "";
    ff_sheet_finding(sheet, finding);
    ff_sheet_cell(sheet);
    ff_word_amount(text, unit, change->before);
    ff_sheet_cell(sheet);
    ff_word_amount(text, unit, change->after);
    ff_sheet_cell(sheet);
    ff_word_difference(text, unit, change->after - change->before);
    ff_sheet_cell(sheet);
    ff_word_relative(text, change);
    ff_sheet_cell(sheet);
    ff_word_signed_share(text, change->after - change->before, c->side[FF_BEFORE].total);
    ff_sheet_cell(sheet);
    ff_word_confidence(text, c, change);
    ff_sheet_cell(sheet);
    ff_buf_text(text, ff_scope_name(finding->scope));
    ff_sheet_cell(sheet);
    ff_sheet_caller(sheet, finding->caller);
    ff_sheet_cell(sheet);
}

static void add_sides(struct ff_sheet *sheet, const struct ff_comparison *c,
                      const struct ff_change *total)
{
    for (int side = 0; side < 2; side++) {
        struct ff_span source = ff_side_source(c, side);
        if (source.len) {
            ff_sheet_name(sheet, source);
            if (c->side[side].runs > 1)
                ff_buf_printf(&sheet->text, " and %u more", c->side[side].runs - 1);
            ff_buf_text(&sheet->text, ", ");
        }
        ff_word_side_total(&sheet->text, c, side);
        ff_sheet_fact(sheet, side ? "After:" : "Before:");
    }
    ff_word_overall(&sheet->text, c);
    if (c->judged && !c->profile->normalized && total->before != total->after) {
        ff_buf_text(&sheet->text, total->significant ? "; confidence " : "; ");
        ff_word_confidence(&sheet->text, c, total);
    }
    ff_sheet_fact(sheet, "Overall:");
}

static void add_limit(struct ff_sheet *sheet, const struct ff_findings *findings)
{
    ff_buf_value(&sheet->text, ff_value_from_double(findings->gate.value));
    ff_buf_byte(&sheet->text, '%');
}

void ff_sheet_doubt(struct ff_sheet *sheet, const struct ff_findings *findings)
{
    const struct ff_gate_doubt *doubt = &findings->doubt;
    struct ff_buf *text = &sheet->text;
    ff_buf_text(text, doubt->kind == FF_DOUBT_SPREAD  ? "the runs vary too much for a limit of "
                      : doubt->kind == FF_DOUBT_NOISE ? "too much noise for a limit of "
                                                      : "too few samples for a limit of ");
    add_limit(sheet, findings);
    ff_buf_text(text, ": ");
    if (doubt->kind == FF_DOUBT_FEW_SAMPLES) {
        ff_buf_text(text, "growth of under ");
        ff_buf_percent(text, doubt->percent, 100);
        ff_buf_text(text, " of the total cannot be told from noise");
    } else {
        if (doubt->name.len)
            ff_sheet_function(sheet, doubt->name);
        else
            ff_buf_text(text, "the total");
        ff_buf_text(text, doubt->kind == FF_DOUBT_SPREAD ? " may have grown by up to "
                                                         : " may have grown by ");
        ff_buf_percent(text, doubt->percent, 100);
        ff_buf_text(text, doubt->name.len ? " of the before total" : "");
    }
    ff_buf_text(text, "; record for longer, or more runs");
}

/* The gate cannot know that new code does the job of the old, so it says what it let through. */
static void add_netted(struct ff_sheet *sheet, const struct ff_comparison *c,
                       const struct ff_findings *findings)
{
    const ff_finding_list *all = &findings->replacements;
    const struct ff_finding *largest = NULL;
    double whole = c->side[FF_BEFORE].total;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].change.after >
            (largest ? largest->change.after : whole * findings->gate.value / 100))
            largest = &all->items[i];
    if (!largest)
        return;
    ff_buf_text(&sheet->text, " New code counts net of what its caller dropped: ");
    add_with_others(sheet, largest->name, largest->added);
    ff_buf_text(&sheet->text, " (");
    ff_buf_percent(&sheet->text, largest->change.after, whole);
    ff_buf_text(&sheet->text, ") is taken to replace ");
    add_with_others(sheet, largest->replaces, largest->removed);
    ff_buf_text(&sheet->text, " (");
    ff_buf_percent(&sheet->text, largest->change.before, whole);
    ff_buf_text(&sheet->text, ").");
}

static void add_verdict(struct ff_sheet *sheet, const struct ff_comparison *c,
                        const struct ff_findings *findings)
{
    struct ff_buf *text = &sheet->text;
    size_t count = findings->offenders.count, named = FF_MIN(count, MAX_OFFENDERS_NAMED);
    if (findings->doubt.kind) {
        ff_sheet_doubt(sheet, findings);
        ff_buf_byte(text, '.');
        ff_sheet_verdict(sheet, "Gate inconclusive:", FF_TONE_UNSURE);
        return;
    }
    if (!count)
        ff_buf_text(text,
                    c->profile->normalized ? "no function" : "neither the total nor any function");
    for (size_t i = 0; i < named; i++) {
        ff_buf_text(text, !i ? "" : i + 1 < count ? ", " : " and ");
        if (findings->only_total)
            ff_buf_text(text, "the total");
        else
            ff_sheet_function(sheet, findings->offenders.items[i].name);
    }
    if (named < count)
        ff_buf_printf(text, " and %zu more", count - named);
    ff_buf_printf(text, " grew%s by more than ", c->judged ? " beyond noise" : "");
    add_limit(sheet, findings);
    ff_buf_text(text, findings->only_total ? "." : " of the before total.");
    if (!count)
        add_netted(sheet, c, findings);
    ff_sheet_verdict(sheet,
                     count ? "Gate failed:" : "Gate passed:", count ? FF_TONE_BAD : FF_TONE_GOOD);
}

/* A replacement has a table of its own only if it is neither a regression nor an improvement. */
static bool belongs(const struct ff_finding *finding, enum list list)
{
    return list == REPLACED ? !finding->is_listed
                            : (finding->change.after < finding->change.before) == (list == SHRANK);
}

static void add_table(struct ff_sheet *sheet, const struct ff_comparison *c,
                      const struct ff_findings *findings, enum list list, size_t limit)
{
    static const char *const titles[2][LISTS] = {
        {"Largest increases", "Largest decreases", "Replacements"},
        {"Regressions", "Improvements", "Replacements"}};
    static const enum ff_tone tones[LISTS] = {FF_TONE_BAD, FF_TONE_GOOD, FF_TONE_PLAIN};
    const ff_finding_list *all = list == REPLACED ? &findings->replacements : &findings->list;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += belongs(&all->items[i], list);
    if (count)
        ff_sheet_table(sheet, titles[c->judged][list], tones[list], count > limit);
    for (size_t i = 0, shown = 0; i < all->count && shown < limit; i++) {
        if (belongs(&all->items[i], list)) {
            add_row(sheet, c, &all->items[i]);
            shown++;
        }
    }
}

static void add_note(struct ff_sheet *sheet, const char *text)
{
    ff_buf_text(&sheet->text, text);
    ff_sheet_note(sheet);
}

static void add_notes(struct ff_sheet *sheet, const struct ff_comparison *c,
                      const struct ff_findings *findings)
{
    if (!findings->list.count)
        add_note(sheet, !c->judged ? "No function changed by as much as 0.1% of the total."
                        : findings->total.significant
                            ? "The total changed, but no one function did by more than noise "
                              "explains."
                            : "No function changed by more than noise explains.");
    ff_word_method(&sheet->text, c);
    ff_sheet_note(sheet);
    if (findings->replacements.count)
        add_note(sheet, "A replacement sets new code against what was removed under the same "
                        "caller, whether or not they do the same job.");
    bool has_rest = false;
    for (size_t i = 0; i < sheet->cells.count; i++)
        has_rest |= strcmp(sheet->cells.items[i], ff_scope_name(FF_SCOPE_REST)) == 0;
    if (has_rest)
        add_note(sheet, "\"rest\" is a function's total without the stacks that other rows "
                        "account for.");
}

static void add_names(struct ff_sheet *sheet, const ff_finding_list *list)
{
    for (const struct ff_finding *one = list->items; one < list->items + list->count; one++) {
        ff_neighbours_add(&sheet->names, one->name);
        if (one->removed)
            ff_neighbours_add(&sheet->names, one->replaces);
        if (one->caller.name.len)
            ff_neighbours_add(&sheet->names, one->caller.name);
    }
}

void ff_diff_sheet(struct ff_sheet *sheet, const struct ff_comparison *c,
                   const struct ff_findings *findings, size_t limit)
{
    sheet->title = "Profile comparison";
    sheet->columns = columns;
    sheet->column_count = FF_COUNT(columns);
    add_names(sheet, &findings->list);
    add_names(sheet, &findings->replacements);
    add_sides(sheet, c, &findings->total);
    if (findings->gate.given)
        add_verdict(sheet, c, findings);
    for (enum list list = 0; list < LISTS; list++)
        add_table(sheet, c, findings, list, limit);
    add_notes(sheet, c, findings);
}
