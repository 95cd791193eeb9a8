#include "analysis/wording.h"

#include <math.h>

#include "base/percent.h"

bool ff_unit_has_scale(const char *unit)
{
    return strcmp(unit, "nanoseconds") == 0 || strcmp(unit, "bytes") == 0;
}

void ff_word_amount(struct ff_buf *buf, const char *unit, double amount)
{
    /* Means and scaled counts have more decimals than are meaningful, so round them. */
    double shown = amount >= 100 ? round(amount) : amount >= 1 ? round(amount * 10) / 10 : amount;
    ff_buf_quantity(buf, ff_value_from_double(shown), unit);
}

static void add_sign(struct ff_buf *buf, double number)
{
    ff_buf_text(buf, number > 0 ? "+" : number < 0 ? "-" : "");
}

void ff_word_difference(struct ff_buf *buf, const char *unit, double difference)
{
    add_sign(buf, difference);
    ff_word_amount(buf, unit, fabs(difference));
}

void ff_word_signed_share(struct ff_buf *buf, double part, double whole)
{
    if (whole <= 0 && part != 0) {
        ff_buf_text(buf, "n/a");
        return;
    }
    add_sign(buf, part);
    ff_buf_percent(buf, fabs(part), whole);
}

void ff_word_relative(struct ff_buf *buf, const struct ff_change *change)
{
    if (change->before == 0 && change->after > 0)
        ff_buf_text(buf, change->partial ? "from 0" : "new");
    else if (change->after == 0 && change->before > 0 && !change->partial)
        ff_buf_text(buf, "removed");
    else
        ff_word_signed_share(buf, change->after - change->before, change->before);
}

void ff_word_confidence(struct ff_buf *buf, const struct ff_comparison *c,
                        const struct ff_change *change)
{
    if (!change->significant) {
        ff_buf_text(buf, c->judged ? "within noise" : "unknown");
    } else if (change->confidence > 0.999) {
        ff_buf_text(buf, ">99.9%");
    } else {
        ff_buf_fixed(buf, floor(change->confidence * 1000) / 10, 1);
        ff_buf_byte(buf, '%');
    }
}

static void add_difference(struct ff_buf *buf, const char *unit, const struct ff_change *change)
{
    ff_word_difference(buf, unit, change->after - change->before);
    ff_buf_text(buf, " (");
    ff_word_relative(buf, change);
    ff_buf_byte(buf, ')');
}

void ff_word_change(struct ff_buf *buf, const struct ff_comparison *c,
                    const struct ff_change *change)
{
    ff_word_amount(buf, strcmp(c->unit, "samples") == 0 ? "" : c->unit, change->before);
    ff_buf_text(buf, " \u2192 ");
    ff_word_amount(buf, c->unit, change->after);
    ff_buf_text(buf, ", ");
    if (change->before == change->after) {
        ff_buf_text(buf, "no change");
        return;
    }
    add_difference(buf, strcmp(c->unit, "samples") == 0 ? "" : c->unit, change);
    if (c->judged) {
        ff_buf_text(buf, change->significant ? ", confidence " : ", ");
        ff_word_confidence(buf, c, change);
    }
}

struct ff_span ff_side_source(const struct ff_comparison *c, int side)
{
    const struct ff_column *first = c->profile->columns.items;
    while ((first->side == FF_SIDE_AFTER) != side)
        first++;
    return ff_string(c->profile, first->source);
}

void ff_word_side_name(struct ff_buf *buf, const struct ff_comparison *c, int side)
{
    struct ff_span source = ff_side_source(c, side);
    ff_buf_span(buf, source);
    if (source.len && c->side[side].runs > 1)
        ff_buf_printf(buf, " and %u more", c->side[side].runs - 1);
}

void ff_word_side_total(struct ff_buf *buf, const struct ff_comparison *c, int side)
{
    ff_word_amount(buf, c->unit, c->side[side].recorded);
    if (c->side[side].runs > 1)
        ff_buf_printf(buf, " a run (mean of %u)", c->side[side].runs);
}

void ff_word_overall(struct ff_buf *buf, const struct ff_comparison *c)
{
    struct ff_change overall = {.before = c->side[0].recorded, .after = c->side[1].recorded};
    add_difference(buf, c->unit, &overall);
    ff_buf_text(buf, c->profile->normalized
                         ? "; normalised to the after total, so shares are compared"
                         : "; not normalised");
}

void ff_word_method(struct ff_buf *buf, const struct ff_comparison *c)
{
    if (!c->judged) {
        ff_buf_text(buf,
                    "The number of samples is not known, so any of these changes may be noise.");
        return;
    }
    ff_buf_text(buf, "Noise is judged from ");
    if (c->counts != FF_COUNTS_UNKNOWN) {
        ff_buf_grouped(buf, ff_value_of(c->side[0].samples));
        ff_buf_text(buf, " and ");
        ff_buf_grouped(buf, ff_value_of(c->side[1].samples));
        ff_buf_text(buf, c->profile->columns.count > 2 ? " samples and " : " samples");
    }
    if (c->profile->columns.count > 2)
        ff_buf_text(buf, "the spread between runs");
    ff_buf_text(buf, ", at ");
    ff_buf_value(buf, ff_value_from_double(c->confidence * 100));
    ff_buf_text(buf, "% confidence.");
    if (c->counts == FF_COUNTS_UNKNOWN)
        ff_buf_text(buf, " The number of samples is not known.");
    if (c->counts != FF_COUNTS_ASSUMED)
        return;
    ff_buf_text(buf, " The input's numbers were taken to be samples");
    if (c->period == 0) {
        ff_buf_text(buf, " times each run's fixed period");
    } else if (c->period != 1) {
        ff_buf_text(buf, " times a period of ");
        ff_buf_grouped(buf, ff_value_from_double(c->period));
    }
    ff_buf_byte(buf, '.');
}
