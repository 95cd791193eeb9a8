#include "base/value.h"

#include <math.h>

enum { DECIMALS = 18 };
#define NANO ((ff_value)1000000000)

double ff_value_to_double(ff_value value)
{
    ff_value whole = value / FF_VALUE_ONE;
    /* Converting 128 bits takes a slow library call. */
    return (whole == (int64_t)whole ? (double)(int64_t)whole : (double)whole) +
           (double)(int64_t)(value - whole * FF_VALUE_ONE) / 1e18;
}

static ff_value from_long_double(long double number)
{
    if (!(number > 0))
        return 0;
    if (number > 1e19L)
        return FF_VALUE_MAX + 1;
    uint64_t whole = (uint64_t)number;
    long double fraction = number - (long double)whole;
    return ff_value_of(whole) + (fraction > 0 ? llroundl(fraction * 1e9L) * NANO : 0);
}

ff_value ff_value_from_double(double number)
{
    return from_long_double(number);
}

int64_t ff_value_round(ff_value value)
{
    return (int64_t)((value + (value < 0 ? -FF_VALUE_ONE : FF_VALUE_ONE) / 2) / FF_VALUE_ONE);
}

ff_value ff_value_scale(ff_value value, ff_value numerator, ff_value denominator)
{
    if (numerator == denominator || !denominator)
        return value;
    return from_long_double((long double)value / (long double)denominator * (long double)numerator /
                            1e18L);
}

static size_t count_digits(struct ff_span text)
{
    size_t count = 0;
    while (count < text.len && ff_is_digit(text.ptr[count]))
        count++;
    return count;
}

/* `places` is how many of the digits stand before the point, once the exponent has moved it. */
static bool accumulate(struct ff_span whole, struct ff_span fraction, int64_t places, ff_value *out)
{
    ff_value value = 0;
    for (int64_t i = 0; i <= places + DECIMALS; i++) {
        size_t at = (size_t)i;
        int digit = at < whole.len                  ? whole.ptr[at] - '0'
                    : at - whole.len < fraction.len ? fraction.ptr[at - whole.len] - '0'
                                                    : 0;
        value = i < places + DECIMALS ? value * 10 + digit : value + (digit >= 5);
        if (value > FF_VALUE_MAX)
            return false;
    }
    *out = value;
    return true;
}

enum ff_value_syntax ff_value_parse(struct ff_span text, ff_value *out)
{
    uint64_t small;
    if (text.len <= DECIMALS && ff_span_to_u64(text, &small)) {
        *out = ff_value_of(small);
        return FF_VALUE_OK;
    }
    bool negative = ff_span_eat(&text, "-");
    if (!negative)
        ff_span_eat(&text, "+");
    struct ff_span whole = ff_span_head(text, count_digits(text)), fraction = FF_SPAN("");
    text = ff_span_from(text, whole.len);
    if (ff_span_eat(&text, ".")) {
        fraction = ff_span_head(text, count_digits(text));
        text = ff_span_from(text, fraction.len);
    }
    int64_t exponent = 0;
    if (ff_span_eat(&text, "e") || ff_span_eat(&text, "E")) {
        ff_span_eat(&text, "+");
        if (text.len > 4 || !ff_span_to_i64(text, &exponent))
            return FF_VALUE_NOT_A_NUMBER;
        text.len = 0;
    }
    if (text.len || whole.len + fraction.len == 0)
        return FF_VALUE_NOT_A_NUMBER;
    if (!accumulate(whole, fraction, (int64_t)whole.len + exponent, out))
        return negative ? FF_VALUE_NEGATIVE : FF_VALUE_TOO_LARGE;
    return negative && *out ? FF_VALUE_NEGATIVE : FF_VALUE_OK;
}

static ff_value take_sign(struct ff_buf *buf, ff_value value)
{
    if (value < 0)
        ff_buf_byte(buf, '-');
    return value < 0 ? -value : value;
}

static void add_fraction(struct ff_buf *buf, uint64_t fraction)
{
    if (fraction)
        ff_buf_byte(buf, '.');
    for (uint64_t place = (uint64_t)FF_VALUE_ONE / 10; fraction; place /= 10) {
        ff_buf_byte(buf, (char)('0' + fraction / place));
        fraction %= place;
    }
}

void ff_buf_value(struct ff_buf *buf, ff_value value)
{
    value = take_sign(buf, value);
    uint64_t whole = (uint64_t)(value / FF_VALUE_ONE);
    ff_buf_u64(buf, whole);
    add_fraction(buf, (uint64_t)(value - ff_value_of(whole)));
}

void ff_buf_grouped(struct ff_buf *buf, ff_value value)
{
    value = take_sign(buf, value);
    ff_value step = FF_VALUE_ONE / 100;
    while (step > 1 && value < step * 10)
        step /= 10;
    value = (value + step / 2) / step * step;
    uint64_t whole = (uint64_t)(value / FF_VALUE_ONE), place = 1;
    while (whole / place >= 1000)
        place *= 1000;
    ff_buf_u64(buf, whole / place);
    for (place /= 1000; place; place /= 1000) {
        unsigned group = (unsigned)(whole / place % 1000);
        char digits[] = {',', (char)('0' + group / 100), (char)('0' + group / 10 % 10),
                         (char)('0' + group % 10)};
        ff_buf_add(buf, digits, sizeof digits);
    }
    add_fraction(buf, (uint64_t)(value - ff_value_of(whole)));
}

/* Three significant digits in the largest of `names` that the value reaches. */
static void add_scaled(struct ff_buf *buf, ff_value value, double step, const char *const *names)
{
    double size = ff_value_to_double(value);
    for (; size >= 999.5 && names[1]; names++)
        size /= step;
    double scale = size >= 99.95 ? 1 : size >= 9.995 ? 10 : 100;
    ff_buf_grouped(buf, size < 0.1 ? value : ff_value_from_double(round(size * scale) / scale));
    ff_buf_text(buf, names[0]);
}

void ff_buf_quantity(struct ff_buf *buf, ff_value value, const char *unit)
{
    static const char *const times[] = {" ns", " \u00b5s", " ms", " s", NULL};
    static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    static const char *const counts[] = {"", " k", " M", " G", " T", " P", NULL};
    value = take_sign(buf, value);
    if (strcmp(unit, "nanoseconds") == 0 || strcmp(unit, "microseconds") == 0) {
        add_scaled(buf, value, 1000, times + (*unit == 'm'));
    } else if (strcmp(unit, "bytes") == 0) {
        add_scaled(buf, value, 1024, sizes);
    } else {
        bool samples = strcmp(unit, "samples") == 0;
        if (*unit && !samples && value >= ff_value_of(10000000))
            add_scaled(buf, value, 1000, counts);
        else
            ff_buf_grouped(buf, value);
        if (*unit) {
            ff_buf_byte(buf, ' ');
            struct ff_span word = ff_span_of(unit);
            if (value == FF_VALUE_ONE &&
                (samples || ff_span_is(word, "goroutines") || ff_span_is(word, "objects")))
                word.len--;
            ff_buf_span(buf, word);
        }
    }
}
