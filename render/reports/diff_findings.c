#include "render/reports/diff_findings.h"

#include <math.h>

#include "analysis/report/diff_sheet.h"
#include "analysis/wording.h"
#include "render/reports/sheet.h"

/* Fewer rows than text has, to leave the page to the graph. */
enum { DEFAULT_ROWS = 5 };

/* Without a gate, the verdict is the change in the total and the largest finding. */
static void sum_up(struct ff_sheet *sheet, const struct ff_comparison *c,
                   const struct ff_findings *findings)
{
    const struct ff_change *total = &findings->total;
    const struct ff_finding *largest = findings->list.count ? findings->list.items : NULL;
    bool moved = ff_change_is_shown(c, total), grew = total->after > total->before;
    if (moved) {
        ff_word_change(&sheet->text, c, total);
        ff_buf_text(&sheet->text, largest ? ". The largest change is in " : ".");
    } else if (largest) {
        ff_buf_text(&sheet->text, "the largest change is in ");
    } else {
        ff_buf_text(&sheet->text, c->judged ? "nothing changed by more than noise explains."
                                            : "nothing changed.");
    }
    if (largest) {
        ff_sheet_finding(sheet, largest);
        ff_buf_byte(&sheet->text, '.');
    }
    if (moved)
        ff_sheet_verdict(sheet, grew ? "Costlier:" : "Cheaper:", grew ? FF_TONE_BAD : FF_TONE_GOOD);
    else
        ff_sheet_verdict(sheet, largest ? "Changed:" : "No change:", FF_TONE_PLAIN);
}

bool ff_draw_findings(struct ff_scene *scene, const struct ff_write *write, double *height)
{
    const struct ff_diff_options *options = write->options.diff;
    size_t limit = options->limit ? options->limit : DEFAULT_ROWS;
    struct ff_comparison comparison;
    struct ff_findings findings = {0};
    struct ff_sheet sheet = {.name_columns = FF_PICTURE_NAME_COLUMNS};
    /* Search as far as the gate does, so that both give one verdict. */
    bool ok = ff_comparison_init(&comparison, write->profile, options, write->err) &&
              ff_blame(&findings, &comparison, FF_MAX(limit, FF_DEFAULT_FINDINGS),
                       options->fail_above, write->err);
    if (ok) {
        ff_diff_sheet(&sheet, &comparison, &findings, limit);
        if (!sheet.verdict.label)
            sum_up(&sheet, &comparison, &findings);
        ff_summarize_sheet(scene, &sheet);
        *height = ceil(ff_draw_sheet(scene, &sheet));
    }
    ff_sheet_free(&sheet);
    ff_findings_free(&findings);
    ff_comparison_free(&comparison);
    return ok;
}
