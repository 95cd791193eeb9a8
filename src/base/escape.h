/* Puts arbitrary bytes into a document as text. The result is always valid UTF-8: a byte that is
 * not becomes U+FFFD, and control and direction-changing characters are made harmless. */
#ifndef FF_BASE_ESCAPE_H
#define FF_BASE_ESCAPE_H

#include "base/unicode.h"

/* For a terminal, a font or any plain text: one line, with controls shown as U+2400 pictures. */
void ff_escape_plain(struct ff_buf *buf, struct ff_span text);
/* XML and HTML, in content or in a quoted attribute. */
void ff_escape_xml(struct ff_buf *buf, struct ff_span text);
/* A JSON string with its quotes, also safe inside <script> and CDATA. Controls are kept. */
void ff_escape_json(struct ff_buf *buf, struct ff_span text);
/* A Markdown code span for a table cell; it makes no link, mention, emoji or HTML. */
void ff_escape_markdown(struct ff_buf *buf, struct ff_span text);
/* A quoted CSV field. One that a spreadsheet would run as a formula starts with an apostrophe. */
void ff_escape_csv(struct ff_buf *buf, struct ff_span text);
/* The inside of a quoted DOT string. */
void ff_escape_dot(struct ff_buf *buf, struct ff_span text);

/* How many leading bytes need no care in XML or JSON, which in most names is all. */
size_t ff_ordinary_length(struct ff_span text);

#endif
