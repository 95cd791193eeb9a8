/* The reports of outliers and of a trend for people. Each lists at most `limit` rows; 0 is the
 * default. `by` is the label whose values were compared. */
#ifndef FF_ANALYSIS_REPORT_SOURCE_SHEETS_H
#define FF_ANALYSIS_REPORT_SOURCE_SHEETS_H

#include "analysis/report/sheet.h"
#include "analysis/sources/outliers.h"
#include "analysis/sources/trend.h"

void ff_outliers_sheet(struct ff_sheet *sheet, const struct ff_source_table *table,
                       const struct ff_outliers *outliers, const char *by, size_t limit);
void ff_trend_sheet(struct ff_sheet *sheet, const struct ff_trend *trend, const char *by,
                    size_t limit);

/* "total" or "self" */
const char *ff_cost_name(size_t cost);
/* One of ff_trend_value(): "12.5%" or "1.2 s". */
void ff_word_trend_value(struct ff_buf *buf, const struct ff_trend *trend, size_t cost,
                         double value);
/* "+12.50%", "new" or "removed" */
void ff_word_contrast(struct ff_buf *buf, const struct ff_contrast *contrast);

#endif
