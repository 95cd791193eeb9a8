#include "analysis/report/source_sheets.h"

#include <math.h>

#include "analysis/wording.h"
#include "base/percent.h"
#include "profile/labels.h"

enum { DEFAULT_LIMIT = 20 };

const char *ff_cost_name(size_t cost)
{
    return cost != FF_WHOLE_PROFILE && ff_cost_is_self(cost) ? "self" : "total";
}

static void add_share(struct ff_buf *buf, double share)
{
    ff_buf_fixed(buf, 100 * share, 1);
    ff_buf_byte(buf, '%');
}

void ff_word_trend_value(struct ff_buf *buf, const struct ff_trend *trend, size_t cost,
                         double value)
{
    if (ff_trend_is_share(trend, cost))
        add_share(buf, value);
    else
        ff_word_amount(buf, ff_unit_has_scale(trend->table->unit) ? trend->table->unit : "", value);
}

void ff_word_contrast(struct ff_buf *buf, const struct ff_contrast *contrast)
{
    ff_word_relative(buf, &(struct ff_change){contrast->before, contrast->after,
                                              .partial = ff_cost_is_self(contrast->cost)});
}

/* The cells that end a row in both tables. */
static void add_last_cells(struct ff_sheet *sheet, const struct ff_contrast *contrast,
                           struct ff_caller caller)
{
    ff_word_confidence(
        &sheet->text, &(struct ff_comparison){.judged = true},
        &(struct ff_change){.confidence = contrast->confidence, .significant = true});
    ff_sheet_cell(sheet);
    ff_buf_text(&sheet->text, ff_cost_name(contrast->cost));
    ff_sheet_cell(sheet);
    ff_sheet_caller(sheet, caller);
    ff_sheet_cell(sheet);
}

static void add_sources(struct ff_sheet *sheet, const struct ff_source_table *table, const char *by)
{
    const struct ff_source_costs *sources = table->sources.items;
    size_t count = table->sources.count;
    double least = INFINITY, most = 0, all = table->unlabelled;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, sources[i].total);
        most = fmax(most, sources[i].total);
        all += sources[i].total;
    }
    ff_buf_grouped(&sheet->text, ff_value_of(count));
    if (strcmp(by, FF_LABEL_SOURCE) == 0) {
        ff_buf_text(&sheet->text, " profiles, ");
    } else {
        ff_buf_text(&sheet->text, " values of ");
        ff_sheet_name(sheet, ff_span_of(by));
        ff_buf_text(&sheet->text, ", ");
    }
    ff_sheet_name(sheet, sources[0].name);
    ff_buf_text(&sheet->text, " to ");
    ff_sheet_name(sheet, sources[count - 1].name);
    ff_sheet_fact(sheet, "Compared:");
    if (least < most) {
        ff_word_amount(&sheet->text, ff_unit_has_scale(table->unit) ? table->unit : "", least);
        ff_buf_text(&sheet->text, " to ");
    }
    ff_word_amount(&sheet->text, table->unit, most);
    ff_buf_text(&sheet->text, " each");
    if (table->unlabelled > 0) {
        ff_buf_text(&sheet->text, "; ");
        ff_buf_percent(&sheet->text, table->unlabelled, all);
        ff_buf_text(&sheet->text, " of the whole has no such label, and is left out");
    }
    ff_sheet_fact(sheet, "Totals:");
}

static void add_method(struct ff_sheet *sheet, const struct ff_source_table *table,
                       const char *spread)
{
    ff_buf_printf(&sheet->text, "Noise is judged from %s%s, at ",
                  table->counted ? "the numbers of samples and " : "", spread);
    ff_buf_value(&sheet->text, ff_value_from_double(table->confidence * 100));
    ff_buf_text(&sheet->text, "% confidence.");
    ff_buf_text(&sheet->text, table->counted ? "" : " The numbers of samples are not known.");
    ff_sheet_note(sheet);
}

static void add_outlier(struct ff_sheet *sheet, const struct ff_source_table *table,
                        const struct ff_outlier *one)
{
    struct ff_buf *text = &sheet->text;
    ff_sheet_name(sheet, table->sources.items[one->source].name);
    ff_sheet_cell(sheet);
    ff_sheet_function(sheet, ff_table_name(table, one->contrast.cost));
    ff_sheet_cell(sheet);
    add_share(text, one->contrast.after);
    ff_sheet_cell(sheet);
    add_share(text, one->contrast.before);
    ff_sheet_cell(sheet);
    ff_buf_fixed(text, 100 * one->lowest, 1);
    ff_buf_text(text, " to ");
    add_share(text, one->highest);
    ff_sheet_cell(sheet);
    if (one->contrast.before == 0) {
        ff_buf_text(text, "only here");
    } else {
        double ratio = one->contrast.after / one->contrast.before;
        ff_buf_fixed(text, ratio, ratio >= 10 ? 0 : ratio >= 1 ? 1 : 2);
        ff_buf_text(text, "\u00d7");
    }
    ff_sheet_cell(sheet);
    add_last_cells(sheet, &one->contrast, one->caller);
}

void ff_outliers_sheet(struct ff_sheet *sheet, const struct ff_source_table *table,
                       const struct ff_outliers *outliers, const char *by, size_t limit)
{
    static const struct ff_sheet_column columns[] = {
        {"Source", FF_CELL_WORD},        {"Function", FF_CELL_FUNCTION},
        {"Share", FF_CELL_FIGURE},       {"The rest", FF_CELL_FIGURE},
        {"Their range", FF_CELL_FIGURE}, {"Ratio", FF_CELL_FIGURE},
        {"Confidence", FF_CELL_FIGURE},  {"Cost", FF_CELL_WORD},
        {"Called from", FF_CELL_CALLER},
    };
    const struct ff_outlier *list = outliers->list.items;
    size_t count = outliers->list.count, shown = FF_MIN(count, limit ? limit : DEFAULT_LIMIT);
    sheet->title = "Outliers";
    sheet->columns = columns;
    sheet->column_count = FF_COUNT(columns);
    for (size_t i = 0; i < shown; i++) {
        ff_neighbours_add(&sheet->names, ff_table_name(table, list[i].contrast.cost));
        ff_neighbours_add(&sheet->names, list[i].caller.name);
    }
    add_sources(sheet, table, by);
    if (!count) {
        ff_buf_printf(&sheet->text,
                      "none of the %zu differs from the rest by more than noise explains.",
                      table->sources.count);
        ff_sheet_verdict(sheet, "No outliers:", FF_TONE_GOOD);
    } else {
        ff_buf_text(&sheet->text, count > 1 ? "the worst is " : "");
        ff_sheet_name(sheet, table->sources.items[list->source].name);
        ff_buf_text(&sheet->text, count > 1 ? ", which spends " : " spends ");
        add_share(&sheet->text, list->contrast.after);
        ff_buf_text(&sheet->text, " in ");
        ff_sheet_function(sheet, ff_table_name(table, list->contrast.cost));
        ff_buf_text(&sheet->text, ", where the rest spend ");
        add_share(&sheet->text, list->contrast.before);
        ff_buf_byte(&sheet->text, '.');
        ff_sheet_verdict(sheet, ff_sheet_count(sheet, count, "outlier"), FF_TONE_BAD);
        ff_sheet_table(sheet, "Worst first", FF_TONE_BAD, shown < count);
    }
    for (size_t i = 0; i < shown; i++)
        add_outlier(sheet, table, &list[i]);
    ff_buf_text(&sheet->text, "Shares are compared, so a higher load alone makes no outlier.");
    ff_sheet_note(sheet);
    add_method(sheet, table, "the spread among the rest");
}

static void add_step(struct ff_sheet *sheet, const struct ff_trend *trend,
                     const struct ff_step *step)
{
    const struct ff_contrast *contrast = &step->contrast;
    ff_sheet_name(sheet, trend->table->sources.items[step->source].name);
    ff_sheet_cell(sheet);
    ff_sheet_function(sheet, ff_trend_name(trend, contrast->cost));
    ff_sheet_cell(sheet);
    ff_word_trend_value(&sheet->text, trend, contrast->cost, contrast->before);
    ff_sheet_cell(sheet);
    ff_word_trend_value(&sheet->text, trend, contrast->cost, contrast->after);
    ff_sheet_cell(sheet);
    ff_word_contrast(&sheet->text, contrast);
    ff_sheet_cell(sheet);
    ff_word_signed_share(&sheet->text, step->size, 1);
    ff_sheet_cell(sheet);
    add_last_cells(sheet, contrast, step->caller);
}

void ff_trend_sheet(struct ff_sheet *sheet, const struct ff_trend *trend, const char *by,
                    size_t limit)
{
    static const struct ff_sheet_column columns[] = {
        {"First in", FF_CELL_WORD},      {"Function", FF_CELL_FUNCTION},
        {"Before", FF_CELL_FIGURE},      {"After", FF_CELL_FIGURE},
        {"Relative", FF_CELL_FIGURE},    {"Of total", FF_CELL_FIGURE},
        {"Confidence", FF_CELL_FIGURE},  {"Cost", FF_CELL_WORD},
        {"Called from", FF_CELL_CALLER},
    };
    const struct ff_source_costs *sources = trend->table->sources.items;
    const struct ff_step *steps = trend->steps.items;
    size_t count = trend->steps.count, shown = FF_MIN(count, limit ? limit : DEFAULT_LIMIT);
    sheet->title = "Trend";
    sheet->columns = columns;
    sheet->column_count = FF_COUNT(columns);
    for (size_t i = 0; i < shown; i++) {
        ff_neighbours_add(&sheet->names, ff_trend_name(trend, steps[i].contrast.cost));
        ff_neighbours_add(&sheet->names, steps[i].caller.name);
    }
    add_sources(sheet, trend->table, by);
    if (!count) {
        ff_buf_text(&sheet->text, "no function changed by more than noise explains.");
        ff_sheet_verdict(sheet, "No steps:", FF_TONE_GOOD);
    } else {
        ff_buf_text(&sheet->text, count > 1 ? "in the largest, " : "");
        ff_sheet_function(sheet, ff_trend_name(trend, steps->contrast.cost));
        ff_buf_text(&sheet->text, steps->size > 0 ? " rose between " : " fell between ");
        ff_sheet_name(sheet, sources[steps->source - 1].name);
        ff_buf_text(&sheet->text, " and ");
        ff_sheet_name(sheet, sources[steps->source].name);
        ff_buf_byte(&sheet->text, '.');
        ff_sheet_verdict(sheet, ff_sheet_count(sheet, count, "step"),
                         steps->size > 0 ? FF_TONE_BAD : FF_TONE_PLAIN);
        ff_sheet_table(sheet, "Largest first", FF_TONE_PLAIN, shown < count);
    }
    for (size_t i = 0; i < shown; i++)
        add_step(sheet, trend, &steps[i]);
    ff_buf_text(&sheet->text,
                trend->by_share ? "Shares are compared" : "Costs are compared as recorded");
    if (trend->by_share && trend->unsteadiness > 0)
        ff_buf_printf(&sheet->text, ", since the totals vary by about %ld%% from one to the next",
                      lround(100 * trend->unsteadiness));
    ff_buf_text(&sheet->text, count ? ". Before and after are the means of the two levels." : ".");
    ff_sheet_note(sheet);
    add_method(sheet, trend->table, "the spread between neighbours");
}
