/* How pictures, reports and messages put a comparison into words, so that they all agree. The text
 * is not escaped, and may hold any bytes of a name or unit. */
#ifndef FF_ANALYSIS_WORDING_H
#define FF_ANALYSIS_WORDING_H

#include "analysis/comparison.h"

/* Whether amounts in this unit are unreadable without it, as "1.25" is for "1.25 s". */
bool ff_unit_has_scale(const char *unit);
/* "1,234 samples", "1.25 s"; the second form always has a sign, unless it is 0. */
void ff_word_amount(struct ff_buf *buf, const char *unit, double amount);
void ff_word_difference(struct ff_buf *buf, const char *unit, double difference);
/* "+12.50%" */
void ff_word_signed_share(struct ff_buf *buf, double part, double whole);
/* "+12.50%", "new" or "removed" */
void ff_word_relative(struct ff_buf *buf, const struct ff_change *change);
/* ">99.9%", "99.2%", "within noise" or "unknown" */
void ff_word_confidence(struct ff_buf *buf, const struct ff_comparison *comparison,
                        const struct ff_change *change);
/* "600 samples → 1,000 samples, +400 samples (+66.67%), confidence >99.9%" */
void ff_word_change(struct ff_buf *buf, const struct ff_comparison *comparison,
                    const struct ff_change *change);

/* The name of the side's first run, which may be empty. */
struct ff_span ff_side_source(const struct ff_comparison *comparison, int side);
/* "a.folded" or "a1.folded and 2 more"; nothing if the side's input has no name. */
void ff_word_side_name(struct ff_buf *buf, const struct ff_comparison *comparison, int side);
/* "20,000 samples" or "1.2 s a run (mean of 3)", as recorded. */
void ff_word_side_total(struct ff_buf *buf, const struct ff_comparison *comparison, int side);
/* "+400 samples (+2.00%), not normalised" */
void ff_word_overall(struct ff_buf *buf, const struct ff_comparison *comparison);
/* Sentences on how noise was judged and what was assumed. */
void ff_word_method(struct ff_buf *buf, const struct ff_comparison *comparison);

#endif
