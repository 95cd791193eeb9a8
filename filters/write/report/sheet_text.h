/* What the reports of diffs, outliers and trends share. */
#ifndef FF_WRITE_REPORT_SHEET_TEXT_H
#define FF_WRITE_REPORT_SHEET_TEXT_H

#include "analysis/report/sheet.h"
#include "codec/json_writer.h"
#include "profile/writer.h"

/* As Markdown or plain text, by write->format. Frees the sheet. */
bool ff_write_sheet(struct ff_sheet *sheet, const struct ff_write *write);

/* A number for JSON or CSV, with at most six decimals. */
void ff_buf_figure(struct ff_buf *out, double number);
/* The same as a member of an object, which is null for NAN. */
void ff_json_put_figure(struct ff_json_writer *json, const char *key, double number);
/* The member "caller", which is null if there is none. */
void ff_json_put_caller(struct ff_json_writer *json, struct ff_caller caller);
/* Ends an array whose `count` items are each on a line of their own. */
void ff_json_end_rows(struct ff_json_writer *json, size_t count);
/* The last three fields of a CSV row, and its end. */
#define FF_CALLER_FIELDS "caller,caller_file,caller_line"
void ff_csv_caller(struct ff_buf *out, struct ff_caller caller);

#endif
