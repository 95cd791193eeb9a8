/* Lays a profile's columns out as pprof sample types, and describes them in comments. */
#include "analysis/diff_options.h"
#include "analysis/sample_weight.h"
#include "filters/write/pprof/writer.h"
#include "profile/order.h"

struct header {
    struct ff_pprof_out *w;
    struct ff_strtab types; /* the names of the sample types, in order */
    struct ff_buf text;
    ff_row_id *sorted_rows; /* NULL until they are needed */
};

static struct ff_span pprof_unit(const char *unit)
{
    static const char *const counts[] = {"", "samples", "objects", "contentions", "goroutines"};
    for (size_t i = 0; i < FF_COUNT(counts); i++)
        if (strcmp(unit, counts[i]) == 0)
            return FF_SPAN("count");
    return ff_span_of(unit);
}

static void put_value_type(struct ff_pprof_out *w, unsigned field, struct ff_span name,
                           struct ff_span unit)
{
    ff_pb_put_number(&w->message, FF_PPROF_TYPE_NAME, ff_pprof_put_string(w, name));
    ff_pb_put_number(&w->message, FF_PPROF_TYPE_UNIT, ff_pprof_put_string(w, unit));
    ff_pb_put_message(w->out, field, &w->message);
}

static void set_type_name(struct header *h, struct ff_span name)
{
    h->text.len = 0;
    ff_buf_span(&h->text, name);
    for (size_t i = 0; h->w->plain_types && i < h->text.len; i++)
        if (h->text.data[i] == '-' || h->text.data[i] == ':')
            h->text.data[i] = '_';
}

/* pprof and our comments find a type by its name, so a name that is taken gets a number. */
static uint32_t add_type(struct header *h, struct ff_span name, const char *suffix,
                         struct ff_span unit)
{
    set_type_name(h, name);
    ff_buf_text(&h->text, suffix);
    while (!h->text.failed && ff_strtab_find(&h->types, ff_buf_view(&h->text)) != FF_NONE)
        ff_buf_printf(&h->text, "_%zu", h->types.texts.count);
    put_value_type(h->w, FF_PPROF_SAMPLE_TYPE, ff_buf_view(&h->text), unit);
    uint32_t id = ff_strtab_intern(&h->types, ff_buf_view(&h->text));
    h->w->failed |= id == FF_NONE || h->text.failed;
    return id;
}

static struct ff_span type_name(const struct ff_profile *profile, ff_column_id id)
{
    struct ff_span name = ff_string(profile, profile->columns.items[id].name);
    const char *unit = ff_column_unit(profile, id);
    /* Folded text has no unit, and its numbers may be periods or bytes. */
    if (!name.len && !*unit && id == profile->primary)
        unit = ff_plain_unit(profile, &(struct ff_diff_options){0});
    return name.len                           ? name
           : strcmp(unit, "nanoseconds") == 0 ? FF_SPAN("time")
           : strcmp(unit, "bytes") == 0       ? FF_SPAN("space")
           : *unit                            ? ff_span_of(unit)
                                              : FF_SPAN("weight");
}

/* Whether each stack's weight in column `by` is its number of samples in column `of`. */
static bool weighs_count(struct header *h, ff_column_id by, ff_column_id of)
{
    const struct ff_profile *profile = h->w->profile;
    if (strcmp(ff_column_unit(profile, by), "samples") != 0)
        return false;
    /* Sorting puts the two columns' rows for one stack side by side. */
    if (by != of && !h->sorted_rows) {
        h->sorted_rows = ff_sorted_rows(profile);
        h->w->failed |= !h->sorted_rows;
    }
    ff_value balance = 0;
    const struct ff_row *previous = NULL;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[h->sorted_rows ? h->sorted_rows[i] : i];
        if (previous && balance && (row->node != previous->node || row->labels != previous->labels))
            return false;
        balance += row->column == by ? row->weight : 0;
        balance -= row->column == of ? ff_value_of(row->count) : 0;
        previous = row;
    }
    return !balance;
}

/* Marks the parts that each column needs with 0. */
static void find_parts(struct ff_pprof_out *w, bool timed)
{
    const struct ff_profile *profile = w->profile;
    for (size_t i = 0; i < profile->columns.count; i++)
        w->slots[i] = (struct ff_pprof_slots){
            .count = profile->columns.items[i].counted ? 0 : FF_NONE, .fraction = FF_NONE};
    for (size_t i = 0; i < profile->rows.count; i++)
        if (profile->rows.items[i].weight % FF_VALUE_ONE)
            w->slots[profile->rows.items[i].column].fraction = 0;
    for (size_t i = 0; timed && i < profile->log.count; i++) {
        const struct ff_sample *sample = &profile->log.items[i];
        if (sample->weight < 0x1p53 && sample->weight != (double)(int64_t)sample->weight)
            w->slots[profile->rows.items[sample->row].column].fraction = 0;
    }
}

/* The count comes first, as in Go's profiles: tools that ignore the default show the last type. */
static void add_column_types(struct header *h, ff_column_id id, struct ff_pprof_slots *slots,
                             bool alone)
{
    struct ff_span name = type_name(h->w->profile, id), count = FF_SPAN("count");
    if (slots->fraction != FF_NONE)
        slots->fraction = add_type(h, name, "_fraction", FF_SPAN("billionths"));
    if (slots->count != FF_NONE && !slots->count_is_shared)
        slots->count = alone && !ff_span_is(name, "samples")
                           ? add_type(h, FF_SPAN("samples"), "", count)
                           : add_type(h, name, "_samples", count);
    slots->value = add_type(h, name, "", pprof_unit(ff_column_unit(h->w->profile, id)));
}

static void lay_out_profile(struct header *h)
{
    const struct ff_profile *profile = h->w->profile;
    for (ff_column_id id = 0; id < profile->columns.count && !h->w->failed; id++) {
        struct ff_pprof_slots *slots = &h->w->slots[id];
        ff_column_id counter = FF_NONE;
        if (slots->count != FF_NONE && weighs_count(h, id, id))
            counter = id;
        else if (slots->count != FF_NONE && id && profile->one_event && weighs_count(h, 0, id))
            counter = 0;
        slots->count_is_shared = counter != FF_NONE && h->w->slots[counter].fraction == FF_NONE;
        add_column_types(h, id, slots, profile->columns.count == 1);
        if (slots->count_is_shared)
            slots->count = h->w->slots[counter].value;
    }
}

/* To pprof, a diff is one set of types in which the base's samples are negative. */
static void lay_out_diff(struct header *h)
{
    const struct ff_profile *profile = h->w->profile;
    struct ff_pprof_slots all = {.count = FF_NONE, .fraction = FF_NONE}, *slots = h->w->slots;
    for (size_t i = 0; i < profile->columns.count; i++) {
        all.count &= slots[i].count;
        all.fraction &= slots[i].fraction;
    }
    add_column_types(h, profile->primary, &all, true);
    for (size_t i = 0; i < profile->columns.count; i++) {
        slots[i] = all;
        if (!profile->columns.items[i].counted)
            slots[i].count = FF_NONE;
    }
}

static void add_fact(struct ff_buf *text, const char *key, struct ff_span value)
{
    ff_buf_printf(text, " %s=", key);
    for (size_t i = 0; i < value.len; i++) {
        unsigned char byte = (unsigned char)value.ptr[i];
        if (byte <= ' ' || byte == '%' || byte > '~')
            ff_buf_printf(text, "%%%02x", byte);
        else
            ff_buf_byte(text, (char)byte);
    }
}

static void put_comment(struct header *h)
{
    ff_pb_put_number(h->w->out, FF_PPROF_COMMENT, ff_pprof_put_string(h->w, ff_buf_view(&h->text)));
    h->text.len = 0;
}

static void describe_profile(struct header *h, bool timed)
{
    const struct ff_profile *profile = h->w->profile;
    const struct ff_timeline *timeline = &profile->timeline;
    h->text.len = 0;
    ff_buf_printf(&h->text, FF_PPROF_PROFILE_COMMENT " version=%d", FF_PPROF_VERSION);
    if (timeline->clock >= FF_CLOCK_RELATIVE) {
        bool wall = timeline->clock == FF_CLOCK_WALL;
        ff_buf_text(&h->text, wall ? " clock=wall" : " clock=relative");
        if (timeline->start <= timeline->end) {
            ff_buf_printf(&h->text, " start=%jd end=%jd", (intmax_t)timeline->start,
                          (intmax_t)timeline->end);
            ff_pb_put_number(h->w->out, FF_PPROF_TIME, wall ? (uint64_t)timeline->start : 0);
            ff_pb_put_number(h->w->out, FF_PPROF_DURATION,
                             (uint64_t)timeline->end - (uint64_t)timeline->start);
        }
    }
    if (profile->lost)
        ff_buf_printf(&h->text, " lost=%ju", (uintmax_t)profile->lost);
    if (profile->command)
        add_fact(&h->text, "command", ff_string(profile, profile->command));
    if (profile->host)
        add_fact(&h->text, "host", ff_string(profile, profile->host));
    ff_buf_text(&h->text, timed ? " timed" : "");
    ff_buf_text(&h->text, profile->one_event ? " one-event" : "");
    ff_buf_text(&h->text, profile->normalized ? " normalized" : "");
    put_comment(h);
}

static void describe_column(struct header *h, ff_column_id id)
{
    const struct ff_profile *profile = h->w->profile;
    const struct ff_column *column = &profile->columns.items[id];
    const struct ff_pprof_slots *slots = &h->w->slots[id];
    ff_buf_text(&h->text, FF_PPROF_COLUMN_COMMENT);
    add_fact(&h->text, "name", ff_string(profile, column->name));
    add_fact(&h->text, "unit", ff_string(profile, column->unit));
    add_fact(&h->text, "value", h->types.texts.items[slots->value]);
    if (slots->count != FF_NONE)
        add_fact(&h->text, "count", h->types.texts.items[slots->count]);
    if (slots->fraction != FF_NONE)
        add_fact(&h->text, "fraction", h->types.texts.items[slots->fraction]);
    if (column->side) {
        ff_buf_printf(&h->text, " side=%s run=%u",
                      column->side == FF_SIDE_BEFORE ? "before" : "after",
                      profile->columns.count > 2 ? id + 1 : 0);
        add_fact(&h->text, "source", ff_string(profile, column->source));
    }
    ff_buf_text(&h->text, id == profile->primary ? " primary" : "");
    put_comment(h);
}

/* pprof compares only profiles with one period type, and these are the ones that Go writes. */
static void put_period(struct header *h)
{
    struct ff_pprof_out *w = h->w;
    const struct ff_profile *profile = w->profile;
    const struct ff_column *primary = &profile->columns.items[profile->primary];
    struct ff_span unit = pprof_unit(ff_column_unit(profile, profile->primary));
    set_type_name(h, ff_span_is(unit, "bytes") ? FF_SPAN("space")
                                               : type_name(profile, profile->primary));
    put_value_type(w, FF_PPROF_PERIOD_TYPE, ff_buf_view(&h->text), unit);
    if (primary->counted && primary->count)
        ff_pb_put_number(w->out, FF_PPROF_PERIOD,
                         (uint64_t)ff_value_round(primary->total / primary->count));
}

void ff_pprof_put_header(struct ff_pprof_out *w, bool timed)
{
    const struct ff_profile *profile = w->profile;
    struct header h = {.w = w};
    find_parts(w, timed);
    if (ff_profile_is_diff(profile))
        lay_out_diff(&h);
    else
        lay_out_profile(&h);
    if (!w->failed && h.types.texts.items) {
        w->value_count = h.types.texts.count;
        w->default_type =
            ff_pprof_put_string(w, h.types.texts.items[w->slots[profile->primary].value]);
        put_period(&h);
        describe_profile(&h, timed);
        for (ff_column_id id = 0; id < profile->columns.count; id++)
            describe_column(&h, id);
    }
    w->failed |= h.text.failed;
    free(h.sorted_rows);
    ff_buf_free(&h.text);
    ff_strtab_free(&h.types);
}
