/* The reports of outliers and of a trend. */
#include <math.h>

#include "analysis/report/source_sheets.h"
#include "base/escape.h"
#include "filters/write/options.h"
#include "filters/write/report/sheet_text.h"

enum { MAX_FIGURES = 7 };

/* An outlier or a step, for JSON and CSV. */
struct record {
    struct ff_span source, previous, function;
    size_t cost;
    double figures[MAX_FIGURES]; /* NAN where there is none */
    struct ff_caller caller;
};

struct records {
    const char *name;
    const char *figures[MAX_FIGURES + 1];
    FF_ARRAY(struct record) list;
};

static bool is_for_programs(const struct ff_write *write)
{
    return strcmp(write->format, "json") == 0 || strcmp(write->format, "csv") == 0;
}

static size_t within_limit(const struct ff_write *write, size_t count)
{
    size_t limit = (size_t)write->options.export->limit;
    return limit ? FF_MIN(limit, count) : count;
}

static void write_csv(struct ff_buf *out, const struct records *records)
{
    ff_buf_text(out, "source,function,cost,");
    for (const char *const *name = records->figures; *name; name++)
        ff_buf_printf(out, "%s,", *name);
    ff_buf_text(out, FF_CALLER_FIELDS "\n");
    for (size_t i = 0; i < records->list.count; i++) {
        const struct record *one = &records->list.items[i];
        ff_escape_csv(out, one->source);
        ff_buf_byte(out, ',');
        ff_escape_csv(out, one->function);
        ff_buf_printf(out, ",%s", ff_cost_name(one->cost));
        for (size_t k = 0; records->figures[k]; k++) {
            ff_buf_byte(out, ',');
            if (!isnan(one->figures[k]))
                ff_buf_figure(out, one->figures[k]);
        }
        ff_csv_caller(out, one->caller);
    }
}

/* Leaves the outermost object open. */
static void put_records(struct ff_json_writer *json, const struct records *records,
                        const struct ff_source_table *table, const char *by)
{
    ff_json_begin(json, NULL, '{');
    ff_json_break(json, "\n  ");
    ff_json_begin(json, records->name, '[');
    for (size_t i = 0; i < records->list.count; i++) {
        const struct record *one = &records->list.items[i];
        ff_json_break(json, "\n    ");
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "source", one->source);
        if (one->previous.ptr)
            ff_json_put_string(json, "previous", one->previous);
        ff_json_put_string(json, "function", one->function);
        ff_json_put_text(json, "cost", ff_cost_name(one->cost));
        for (size_t k = 0; records->figures[k]; k++)
            ff_json_put_figure(json, records->figures[k], one->figures[k]);
        ff_json_put_caller(json, one->caller);
        ff_json_end(json, '}');
    }
    ff_json_end_rows(json, records->list.count);
    ff_json_break(json, "\n  ");
    ff_json_put_text(json, "by", by);
    ff_json_put_text(json, "unit", table->unit);
    ff_json_put_figure(json, "confidence", table->confidence);
    ff_json_break(json, "\n  ");
    ff_json_begin(json, "sources", '[');
    for (size_t i = 0; i < table->sources.count; i++) {
        const struct ff_source_costs *source = &table->sources.items[i];
        ff_json_break(json, "\n    ");
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "source", source->name);
        ff_json_put_figure(json, "total", source->total);
        ff_json_put_figure(json, "samples", table->counted ? round(source->stated_samples) : NAN);
        ff_json_end(json, '}');
    }
    ff_json_end_rows(json, table->sources.count);
}

static void put_series(struct ff_json_writer *json, const struct ff_trend *trend)
{
    const struct ff_source_table *table = trend->table;
    ff_json_break(json, "\n  ");
    ff_json_put_text(json, "compared", trend->by_share ? "shares" : "costs");
    ff_json_break(json, "\n  ");
    ff_json_begin(json, "functions", '[');
    for (size_t i = 0; i < trend->main_count; i++) {
        size_t cost = trend->main_costs[i];
        ff_json_break(json, "\n    ");
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "function", ff_table_name(table, cost));
        ff_json_put_text(json, "cost", ff_cost_name(cost));
        ff_json_begin(json, "values", '[');
        for (size_t source = 0; source < table->sources.count; source++)
            ff_json_put_figure(json, NULL, ff_table_weight(table, cost, source));
        ff_json_end(json, ']');
        ff_json_end(json, '}');
    }
    ff_json_end_rows(json, trend->main_count);
}

/* `trend` may be NULL. */
static void write_records(const struct ff_write *write, const struct records *records,
                          const struct ff_source_table *table, const struct ff_trend *trend)
{
    struct ff_json_writer json = {.out = &write->sink->buf, .spaced = true};
    if (strcmp(write->format, "csv") == 0) {
        write_csv(json.out, records);
        return;
    }
    put_records(&json, records, table, write->options.diff->by);
    if (trend)
        put_series(&json, trend);
    ff_json_break(&json, "\n");
    ff_json_end(&json, '}');
    ff_buf_byte(json.out, '\n');
}

static bool export_outliers(const struct ff_write *write, const struct ff_source_table *table,
                            const struct ff_outliers *outliers)
{
    struct records records = {.name = "outliers",
                              .figures = {"percent", "rest_percent", "rest_lowest_percent",
                                          "rest_highest_percent", "ratio", "confidence"}};
    bool ok = true;
    for (size_t i = 0; ok && i < within_limit(write, outliers->list.count); i++) {
        const struct ff_outlier *one = &outliers->list.items[i];
        const struct ff_contrast *c = &one->contrast;
        struct record record = {
            .source = table->sources.items[one->source].name,
            .function = ff_table_name(table, c->cost),
            .cost = c->cost,
            .figures = {100 * c->after, 100 * c->before, 100 * one->lowest, 100 * one->highest,
                        c->before > 0 ? c->after / c->before : NAN, c->confidence},
            .caller = one->caller,
        };
        ok = FF_PUSH(records.list, record) || ff_fail_memory(write->err);
    }
    if (ok)
        write_records(write, &records, table, NULL);
    free(records.list.items);
    return ok;
}

static struct record record_of_step(const struct ff_trend *trend, const struct ff_step *step)
{
    const struct ff_source_costs *sources = trend->table->sources.items;
    const struct ff_contrast *c = &step->contrast;
    double weights[2] = {0}, percents[2] = {0};
    for (size_t i = step->first; i < step->end; i++) {
        bool after = i >= step->source;
        double count = (double)(after ? step->end - step->source : step->source - step->first);
        double share = c->cost == FF_WHOLE_PROFILE ? 1 : ff_table_share(trend->table, c->cost, i);
        weights[after] += share * sources[i].total / count;
        percents[after] += 100 * share / count;
    }
    return (struct record){
        .source = sources[step->source].name,
        .previous = sources[step->source - 1].name,
        .function = ff_trend_name(trend, c->cost),
        .cost = c->cost,
        .figures = {weights[0], weights[1], percents[0], percents[1],
                    c->before > 0 ? 100 * (c->after / c->before - 1) : NAN, 100 * step->size,
                    c->confidence},
        .caller = step->caller,
    };
}

static bool export_trend(const struct ff_write *write, const struct ff_trend *trend)
{
    struct records records = {.name = "steps",
                              .figures = {"before", "after", "before_percent", "after_percent",
                                          "change_percent", "percent_of_before_total",
                                          "confidence"}};
    bool ok = true;
    for (size_t i = 0; ok && i < within_limit(write, trend->steps.count); i++)
        ok = FF_PUSH(records.list, record_of_step(trend, &trend->steps.items[i])) ||
             ff_fail_memory(write->err);
    if (ok)
        write_records(write, &records, trend->table, trend);
    free(records.list.items);
    return ok;
}

static bool write_outliers(const struct ff_write *write)
{
    struct ff_source_table table;
    struct ff_outliers outliers = {0};
    bool ok = ff_source_table_build(&table, write->profile, write->options.diff, write->err) &&
              ff_rank_outliers(&outliers, &table, write->err);
    if (ok && is_for_programs(write)) {
        ok = export_outliers(write, &table, &outliers);
    } else if (ok) {
        struct ff_sheet sheet = {0};
        ff_outliers_sheet(&sheet, &table, &outliers, write->options.diff->by,
                          (size_t)write->options.export->limit);
        ok = ff_write_sheet(&sheet, write);
    }
    ff_outliers_free(&outliers);
    ff_source_table_free(&table);
    return ok;
}

static bool write_trend(const struct ff_write *write)
{
    struct ff_source_table table;
    struct ff_trend trend = {0};
    bool ok = ff_source_table_build(&table, write->profile, write->options.diff, write->err) &&
              ff_find_trend(&trend, &table, write->err);
    if (ok && is_for_programs(write)) {
        ok = export_trend(write, &trend);
    } else if (ok) {
        struct ff_sheet sheet = {0};
        ff_trend_sheet(&sheet, &trend, write->options.diff->by,
                       (size_t)write->options.export->limit);
        ok = ff_write_sheet(&sheet, write);
    }
    ff_trend_free(&trend);
    ff_source_table_free(&table);
    return ok;
}

const struct ff_writer ff_outliers_report_writer = {.by_function = true, .write = write_outliers};
const struct ff_writer ff_trend_report_writer = {.by_function = true, .write = write_trend};
