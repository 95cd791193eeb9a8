#include "analysis/report/diff_sheet.h"
#include "analysis/wording.h"
#include "base/percent.h"
#include "cli/picture.h"
#include "filters/transform/names/function_names.h"
#include "pipeline/compare.h"

extern const struct ff_writer ff_diff_report_writer;

struct diff_arguments {
    ff_strings before, after;
    struct ff_number fail_above;
    bool normalize;
};

#define AT(field) offsetof(struct diff_arguments, field)

static const struct ff_option options[] = {
    {"before", 0, FF_OPTION_PATHS, AT(before), "FILE...", "the runs of the old code"},
    {"after", 0, FF_OPTION_PATHS, AT(after), "FILE...", "the runs of the new code"},
    {"fail-above", 0, FF_OPTION_PERCENT, AT(fail_above), "P",
     "exit 3 if the total or a function grew by over P% of the before total"},
    {"normalize|normalise", 'n', FF_OPTION_FLAG, AT(normalize), NULL,
     "scale each run to the after total, to compare shares"},
};

static const struct ff_option_group option_group = {"Options", options, FF_COUNT(options)};

static bool choose_runs(struct ff_invocation *invocation)
{
    struct diff_arguments *own = invocation->own;
    const ff_strings *files = &invocation->arguments;
    struct ff_error *err = invocation->err;
    if (files->count && (own->before.count || own->after.count))
        return ff_fail_usage(err, "%s is on neither side", files->items[0]) ||
               ff_way_out(err, "put it straight after the files of --before or --after");
    if (files->count == 2 &&
        !(FF_PUSH(own->before, files->items[0]) && FF_PUSH(own->after, files->items[1])))
        return ff_fail_memory(err);
    if (!own->before.count || !own->after.count || invocation->settings.merge.files_from.count)
        return ff_fail_usage(err, "name two profiles, BEFORE and AFTER, or give each run of both "
                                  "sides with --before and --after");
    size_t piped = 0;
    for (size_t i = 0; i < own->before.count; i++)
        piped += strcmp(own->before.items[i], "-") == 0;
    for (size_t i = 0; i < own->after.count; i++)
        piped += strcmp(own->after.items[i], "-") == 0;
    return piped <= 1 || ff_fail_usage(err, "only one run can come from standard input");
}

static void name_offender(struct ff_sheet *sheet, const struct ff_comparison *comparison,
                          const struct ff_findings *findings, const struct ff_finding *finding)
{
    struct ff_buf *text = &sheet->text;
    ff_buf_text(text, "regression: ");
    if (findings->only_total)
        ff_buf_text(text, "the total");
    else
        ff_sheet_finding(sheet, finding);
    if (comparison->side[FF_BEFORE].total == 0) {
        ff_buf_text(text, " is new, and the before side has no samples");
        return;
    }
    ff_buf_text(text, finding->removed ? ", grew by " : " grew by ");
    ff_buf_percent(text, finding->change.after - finding->change.before,
                   comparison->side[FF_BEFORE].total);
    ff_buf_text(text, findings->only_total ? "" : " of the before total");
    ff_buf_text(text, ", over the limit of ");
    ff_buf_value(text, ff_value_from_double(findings->gate.value));
    ff_buf_text(text, "%: ");
    ff_word_change(text, comparison, &finding->change);
    ff_buf_text(text, finding->caller.name.len ? "; called from " : "");
    ff_sheet_caller(sheet, finding->caller);
}

/* Sets `verdict` to one line for each function that trips the gate. */
static bool judge(const struct ff_profile *diff, const struct ff_invocation *invocation,
                  struct ff_buf *verdict)
{
    const struct ff_diff_options *settings = &invocation->settings.diff;
    struct ff_comparison comparison;
    struct ff_findings findings;
    if (!ff_comparison_init(&comparison, diff, settings, invocation->err))
        return false;
    bool ok = ff_blame(&findings, &comparison, FF_DEFAULT_FINDINGS, settings->fail_above,
                       invocation->err);
    struct ff_buf method = {0};
    ff_word_method(&method, &comparison);
    if (!comparison.judged)
        ff_warn(invocation->diag,
                "the number of samples is not known, so the gate goes by size alone and may trip "
                "on noise; give several runs a side, or say what the numbers are with --counts");
    else if (comparison.counts == FF_COUNTS_ASSUMED)
        ff_note(invocation->diag, "%s", ff_buf_string(&method));
    struct ff_sheet sheet = {0};
    /* A gate that could not have tripped must not be mistaken for one that found nothing. */
    if (findings.doubt.kind) {
        ff_sheet_doubt(&sheet, &findings);
        method.len = 0;
        ff_sheet_plain(&method, ff_buf_string(&sheet.text));
        ff_warn(invocation->diag, "the gate is inconclusive: %s", ff_buf_string(&method));
    }
    for (size_t i = 0; i < FF_MIN(findings.offenders.count, FF_DEFAULT_FINDINGS); i++) {
        sheet.text.len = 0;
        name_offender(&sheet, &comparison, &findings, &findings.offenders.items[i]);
        ff_sheet_plain(verdict, ff_buf_string(&sheet.text));
        ff_buf_byte(verdict, '\n');
    }
    verdict->failed |= sheet.text.failed;
    ff_sheet_free(&sheet);
    ff_buf_free(&method);
    ff_findings_free(&findings);
    ff_comparison_free(&comparison);
    return ok && (!verdict->failed || ff_fail_memory(invocation->err));
}

static bool run_gate(const struct ff_profile *diff, const struct ff_invocation *invocation,
                     struct ff_buf *verdict)
{
    struct ff_profile copy = {0};
    diff = ff_with_function_names(diff, &copy, &invocation->settings.filter, invocation->err);
    bool ok = diff && judge(diff, invocation, verdict);
    ff_profile_free(&copy);
    return ok;
}

/* Reports give the line of each call. Their formats serve `top` too, which should not wait for
 * lines. */
static unsigned wants_of_reports(const struct ff_plan *plan, enum ff_view_kind view)
{
    for (size_t i = 0; i < plan->targets.count; i++) {
        const struct ff_writer *writer = ff_writer_for(plan->targets.items[i].format, view, true);
        if (view == FF_VIEW_REPORT || writer == &ff_diff_report_writer)
            return FF_WANT_LINES;
    }
    return 0;
}

static int run_diff(struct ff_invocation *invocation)
{
    const struct diff_arguments *own = invocation->own;
    struct ff_settings *settings = &invocation->settings;
    struct ff_error *err = invocation->err;
    settings->merge.normalize |= own->normalize;
    settings->diff.limit = (size_t)settings->export.limit;
    settings->diff.fail_above = own->fail_above;
    struct ff_plan plan;
    const char *format = settings->output.view ? ff_picture_format(invocation, true) : "folded";
    if (!format || !choose_runs(invocation) || !ff_diff_options_check(&settings->diff, err) ||
        !ff_plan_outputs(&plan, settings, format, "-", err))
        return FF_EXIT_FAILED;
    plan.wants |= wants_of_reports(&plan, settings->output.view);
    struct ff_profile diff;
    struct ff_buf verdict = {0};
    bool ok = ff_load_diff(&diff, &own->before, &own->after, settings, plan.wants, invocation->diag,
                           err) &&
              (!own->fail_above.given || run_gate(&diff, invocation, &verdict)) &&
              ff_emit_diff(&diff, &plan, settings, invocation->diag, err);
    /* A closed pipe, as after `| head`, must not turn a regression into a success. */
    bool tripped = verdict.len && (ok || err->kind == FF_ERROR_CLOSED_PIPE);
    for (struct ff_span lines = ff_buf_view(&verdict); tripped && lines.len;) {
        struct ff_span line = ff_span_split(&lines, '\n');
        ff_warn(invocation->diag, "%.*s", (int)line.len, line.ptr);
    }
    ff_buf_free(&verdict);
    ff_profile_free(&diff);
    ff_plan_free(&plan);
    return tripped ? FF_EXIT_GATE : ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
}

const struct ff_command ff_diff_command = {
    .name = "diff",
    .summary = "compare two profiles, or several runs of each",
    .usage = "[OPTION...] BEFORE AFTER\n"
             "[OPTION...] --before FILE... --after FILE...",
    .about = "Compares profiles in any formats. Without -o it prints each stack with its before "
             "and after count, as difffolded.pl does. Pictures colour the changes that noise does "
             "not explain, and reports (.md, .json, .csv, --to text) name the functions in which "
             "they arise.",
    .examples = "flamefold diff before.folded after.folded -o diff.png -o diff.md\n"
                "flamefold diff old.pb.gz new.pb.gz --normalize --to text\n"
                "flamefold diff old.pb.gz new.pb.gz --view report -o report.pdf\n"
                "# several runs a side, as a gate in CI\n"
                "flamefold diff --before old*.pb.gz --after new*.pb.gz --fail-above 5% -o diff.md",
    .options = &option_group,
    .options_size = sizeof(struct diff_arguments),
    .groups = FF_DEFAULT_GROUPS | FF_SHOW_GROUP(DIFF),
    .run = run_diff,
};
