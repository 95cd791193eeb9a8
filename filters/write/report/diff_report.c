/* The report of a diff, and its forms for programs. */
#include <math.h>

#include "analysis/report/diff_sheet.h"
#include "base/escape.h"
#include "filters/write/options.h"
#include "filters/write/report/sheet_text.h"

struct report {
    struct ff_comparison comparison;
    struct ff_findings findings;
    /* Regressions, then improvements: the largest first, and no more than --limit of each. */
    FF_ARRAY(const struct ff_finding *) lists[2];
    struct ff_buf *out;
};

struct figure {
    const char *name;
    double value; /* NAN if there is none */
};

enum { FIGURES = 6 };

static void list_figures(struct figure figures[FIGURES], const struct ff_comparison *c,
                         const struct ff_change *change)
{
    double growth = change->after - change->before, whole = c->side[FF_BEFORE].total;
    const struct figure all[FIGURES] = {
        {"before", change->before},
        {"after", change->after},
        {"change", growth},
        {"change_percent", change->before > 0 ? 100 * growth / change->before : NAN},
        {"percent_of_before_total", whole > 0 ? 100 * growth / whole : NAN},
        {"confidence", c->judged ? change->confidence : NAN},
    };
    memcpy(figures, all, sizeof all);
}

static void put_figures(struct ff_json_writer *json, const struct ff_comparison *c,
                        const struct ff_change *change)
{
    struct figure figures[FIGURES];
    list_figures(figures, c, change);
    for (size_t i = 0; i < FIGURES; i++)
        ff_json_put_figure(json, figures[i].name, figures[i].value);
}

static void put_pair(struct ff_json_writer *json, const char *name, const struct ff_change *change)
{
    ff_json_begin(json, name, '{');
    ff_json_put_figure(json, "before", change->before);
    ff_json_put_figure(json, "after", change->after);
    ff_json_end(json, '}');
}

static void put_finding(struct ff_json_writer *json, const struct report *r,
                        const struct ff_finding *finding)
{
    ff_json_break(json, "\n    ");
    ff_json_begin(json, NULL, '{');
    ff_json_put_string(json, "function", finding->name);
    ff_json_put_text(json, "cost", ff_scope_name(finding->scope));
    put_figures(json, &r->comparison, &finding->change);
    put_pair(json, "total", &finding->total);
    put_pair(json, "self", &finding->self);
    if (finding->removed)
        ff_json_put_string(json, "replaces", finding->replaces);
    else
        ff_json_put_null(json, "replaces");
    ff_json_put_caller(json, finding->caller);
    ff_json_end(json, '}');
}

static void put_side(struct ff_json_writer *json, const struct report *r, int side)
{
    const struct ff_profile *profile = r->comparison.profile;
    const struct ff_diff_side *facts = &r->comparison.side[side];
    ff_json_break(json, "\n  ");
    ff_json_begin(json, side ? "after" : "before", '{');
    ff_json_begin(json, "runs", '[');
    for (size_t id = 0; id < profile->columns.count; id++)
        if ((profile->columns.items[id].side == FF_SIDE_AFTER) == side)
            ff_json_put_string(json, NULL, ff_string(profile, profile->columns.items[id].source));
    ff_json_end(json, ']');
    bool counted = r->comparison.counts != FF_COUNTS_UNKNOWN;
    ff_json_put_figure(json, "total", facts->recorded);
    ff_json_put_figure(json, "samples", counted ? (double)facts->samples : NAN);
    ff_json_end(json, '}');
}

static void put_findings(struct ff_json_writer *json, const struct report *r, const char *name,
                         const ff_finding_list *list)
{
    ff_json_begin(json, name, '[');
    for (size_t i = 0; i < list->count; i++)
        put_finding(json, r, &list->items[i]);
    ff_json_end_rows(json, list->count);
}

static void put_gate(struct ff_json_writer *json, const struct report *r)
{
    const struct ff_findings *findings = &r->findings;
    ff_json_break(json, "\n  ");
    if (!findings->gate.given) {
        ff_json_put_null(json, "gate");
        return;
    }
    ff_json_begin(json, "gate", '{');
    ff_json_put_figure(json, "fail_above_percent", findings->gate.value);
    ff_json_put_bool(json, "passed", !findings->offenders.count);
    ff_json_put_text(json, "verdict",
                     findings->offenders.count ? "failed"
                     : findings->doubt.kind    ? "inconclusive"
                                               : "passed");
    ff_json_put_figure(json, "possible_growth_percent",
                       findings->doubt.kind ? findings->doubt.percent : NAN);
    put_findings(json, r, "offenders", &findings->offenders);
    ff_json_end(json, '}');
}

static void write_json(struct report *r)
{
    static const char *const counts[] = {[FF_COUNTS_RECORDED] = "recorded",
                                         [FF_COUNTS_STATED] = "stated",
                                         [FF_COUNTS_ASSUMED] = "assumed",
                                         [FF_COUNTS_UNKNOWN] = "unknown"};
    const struct ff_comparison *c = &r->comparison;
    struct ff_json_writer json = {.out = r->out, .spaced = true};
    ff_json_begin(&json, NULL, '{');
    put_side(&json, r, FF_BEFORE);
    put_side(&json, r, FF_AFTER);
    ff_json_break(&json, "\n  ");
    ff_json_put_text(&json, "unit", c->unit);
    ff_json_break(&json, "\n  ");
    ff_json_put_bool(&json, "normalized", c->profile->normalized);
    ff_json_break(&json, "\n  ");
    ff_json_begin(&json, "noise", '{');
    ff_json_put_bool(&json, "judged", c->judged);
    ff_json_put_text(&json, "counts", counts[c->counts]);
    ff_json_put_figure(&json, "period", c->period > 0 ? c->period : NAN);
    ff_json_put_figure(&json, "confidence", c->judged ? c->confidence : NAN);
    ff_json_put_figure(&json, "tests", c->judged ? (double)r->findings.tests : 0);
    ff_json_end(&json, '}');
    ff_json_break(&json, "\n  ");
    ff_json_begin(&json, "overall", '{');
    put_figures(&json, c, &r->findings.total);
    ff_json_end(&json, '}');
    for (int list = 0; list < 2; list++) {
        ff_json_break(&json, "\n  ");
        ff_json_begin(&json, list ? "improvements" : "regressions", '[');
        for (size_t i = 0; i < r->lists[list].count; i++)
            put_finding(&json, r, r->lists[list].items[i]);
        ff_json_end_rows(&json, r->lists[list].count);
    }
    ff_json_break(&json, "\n  ");
    put_findings(&json, r, "replacements", &r->findings.replacements);
    put_gate(&json, r);
    ff_json_break(&json, "\n");
    ff_json_end(&json, '}');
    ff_buf_byte(r->out, '\n');
}

static void write_csv(struct report *r)
{
    struct figure figures[FIGURES];
    list_figures(figures, &r->comparison, &(struct ff_change){0});
    ff_buf_text(r->out, "function,cost");
    for (size_t k = 0; k < FIGURES; k++)
        ff_buf_printf(r->out, ",%s", figures[k].name);
    ff_buf_byte(r->out, '\n');
    for (int list = 0; list < 2; list++) {
        for (size_t i = 0; i < r->lists[list].count; i++) {
            const struct ff_finding *finding = r->lists[list].items[i];
            ff_escape_csv(r->out, finding->name);
            ff_buf_printf(r->out, ",%s", ff_scope_name(finding->scope));
            list_figures(figures, &r->comparison, &finding->change);
            for (size_t k = 0; k < FIGURES; k++) {
                ff_buf_byte(r->out, ',');
                if (!isnan(figures[k].value))
                    ff_buf_figure(r->out, figures[k].value);
            }
            ff_buf_byte(r->out, '\n');
        }
    }
}

static bool sort_into_lists(struct report *r, size_t limit)
{
    for (size_t i = 0; i < r->findings.list.count; i++) {
        const struct ff_finding *finding = &r->findings.list.items[i];
        int list = finding->change.after < finding->change.before;
        if (r->lists[list].count < limit && !FF_PUSH(r->lists[list], finding))
            return false;
    }
    return true;
}

static void warn_of_table_options(const struct ff_write *write)
{
    const struct ff_export_options *options = write->options.export;
    const struct {
        bool given;
        const char *name, *instead;
    } all[] = {
        {options->tree, "--tree", "a picture (-o diff.svg) shows the tree of changes"},
        {options->by, "--by", "run `flamefold top --by` on each side"},
        {options->callers, "--callers", "--view callgraph shows the changes by caller"},
        {options->callees, "--callees", "--focus compares what one function calls"},
        {options->cumulative, "--cum", "its rows are in order of change"},
    };
    for (size_t i = 0; i < FF_COUNT(all); i++)
        if (all[i].given)
            ff_warn(write->diag, "%s does nothing to the report of a diff; %s", all[i].name,
                    all[i].instead);
}

static bool write_report(const struct ff_write *write)
{
    struct report r = {.out = &write->sink->buf};
    warn_of_table_options(write);
    size_t limit =
        write->options.export->limit ? (size_t)write->options.export->limit : FF_DEFAULT_FINDINGS;
    bool ok =
        ff_comparison_init(&r.comparison, write->profile, write->options.diff, write->err) &&
        ff_blame(&r.findings, &r.comparison, limit, write->options.diff->fail_above, write->err) &&
        (sort_into_lists(&r, limit) || ff_fail_memory(write->err));
    if (ok && strcmp(write->format, "json") == 0) {
        write_json(&r);
    } else if (ok && strcmp(write->format, "csv") == 0) {
        write_csv(&r);
    } else if (ok) {
        struct ff_sheet sheet = {0};
        ff_diff_sheet(&sheet, &r.comparison, &r.findings, limit);
        ok = ff_write_sheet(&sheet, write);
    }
    free(r.lists[0].items);
    free(r.lists[1].items);
    ff_findings_free(&r.findings);
    ff_comparison_free(&r.comparison);
    return ok;
}

const struct ff_writer ff_diff_report_writer = {
    .shows = FF_SHOWS_DIFF, .by_function = true, .write = write_report};
