/* What the forms of a diff's report share. */
#ifndef FF_WRITE_REPORT_DIFF_REPORT_H
#define FF_WRITE_REPORT_DIFF_REPORT_H

#include "analysis/blame.h"
#include "profile/writer.h"

struct ff_diff_report {
    const struct ff_write *write;
    struct ff_comparison comparison;
    struct ff_findings findings;
    /* Regressions, then improvements: the largest first, and no more than --limit of each. */
    FF_ARRAY(const struct ff_finding *) lists[2];
    size_t unlisted[2];
    struct ff_buf *out;
    struct ff_buf text; /* for what has yet to be escaped or measured */
};

/* "total", "self" or "rest" */
const char *ff_scope_name(enum ff_scope scope);

void ff_diff_report_json(struct ff_diff_report *report);
void ff_diff_report_csv(struct ff_diff_report *report);
void ff_diff_report_text(struct ff_diff_report *report);
void ff_diff_report_markdown(struct ff_diff_report *report);

#endif
