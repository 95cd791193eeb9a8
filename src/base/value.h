/* Weights: decimal fixed point, so that sums are exact and do not depend on their order. */
#ifndef FF_BASE_VALUE_H
#define FF_BASE_VALUE_H

#include "base/buf.h"

/* In units of 1e-18. Add, subtract and compare these as plain integers. */
typedef __int128 ff_value __attribute__((aligned(8)));

#define FF_VALUE_ONE ((ff_value)1000000000000000000)
#define FF_VALUE_MAX (FF_VALUE_ONE * INT64_MAX)

static inline ff_value ff_value_of(uint64_t whole)
{
    return (ff_value)whole * FF_VALUE_ONE;
}

/* Whole numbers below 2^53 convert exactly, both ways. From a double, nine decimals are kept, a
 * negative number or NaN is 0, and too large a one is above FF_VALUE_MAX. */
double ff_value_to_double(ff_value value);
ff_value ff_value_from_double(double number);
/* The nearest whole number. */
int64_t ff_value_round(ff_value value);
/* value * numerator / denominator to nine decimals, for values that are not negative. */
ff_value ff_value_scale(ff_value value, ff_value numerator, ff_value denominator);

enum ff_value_syntax { FF_VALUE_OK, FF_VALUE_NOT_A_NUMBER, FF_VALUE_NEGATIVE, FF_VALUE_TOO_LARGE };

/* Reads the whole of `text`: 12, 0.25, 1.5e6. */
enum ff_value_syntax ff_value_parse(struct ff_span text, ff_value *out);

/* Exactly, with no exponent or trailing zeros: 1234.5. */
void ff_buf_value(struct ff_buf *buf, ff_value value);
/* For people, with grouped digits and at most two decimals that matter: 1,234.5. */
void ff_buf_grouped(struct ff_buf *buf, ff_value value);
/* For people, in the unit's own scale: "1.25 s", "3.4 MiB", "1,234 samples", "12.3 G cycles". An
 * empty unit gives the grouped number alone. */
void ff_buf_quantity(struct ff_buf *buf, ff_value value, const char *unit);

#endif
