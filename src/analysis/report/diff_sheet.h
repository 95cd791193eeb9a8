/* The report of a diff for people. */
#ifndef FF_ANALYSIS_REPORT_DIFF_SHEET_H
#define FF_ANALYSIS_REPORT_DIFF_SHEET_H

#include "analysis/blame.h"
#include "analysis/report/sheet.h"

enum { FF_DEFAULT_FINDINGS = 10 };

/* Lists at most `limit` findings in each table. */
void ff_diff_sheet(struct ff_sheet *sheet, const struct ff_comparison *comparison,
                   const struct ff_findings *findings, size_t limit);
/* Adds to the sheet's text why the gate is inconclusive, without a full stop. */
void ff_sheet_doubt(struct ff_sheet *sheet, const struct ff_findings *findings);
/* Adds a finding's function, and what it replaces. */
void ff_sheet_finding(struct ff_sheet *sheet, const struct ff_finding *finding);

#endif
