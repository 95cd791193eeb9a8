#include "pipeline/events.h"

#include "profile/rekey.h"

enum { MAX_LISTED = 12 };

static void list_events(struct ff_buf *list, const struct ff_profile *profile, ff_column_id except)
{
    size_t listed = 0;
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        if (id == except || !column->name)
            continue;
        ff_buf_text(list, listed ? ", " : "");
        if (listed++ == MAX_LISTED) {
            ff_buf_text(list, "and more");
            break;
        }
        ff_buf_span(list, ff_string(profile, column->name));
        if (column->counted && column->count && !profile->one_event) {
            ff_buf_text(list, " (");
            ff_buf_quantity(list, ff_value_of(column->count), "samples");
            ff_buf_byte(list, ')');
        }
    }
}

/* The event of that name, or else the only one that adds a modifier or a word to it: "cycles"
 * finds "cycles:ppp", and "cpu" finds "cpu-clock". */
static ff_column_id find_event(const struct ff_profile *profile, const char *wanted)
{
    ff_column_id found = FF_NONE;
    size_t longer = 0;
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        struct ff_span rest = ff_string(profile, profile->columns.items[id].name);
        if (!ff_span_eat(&rest, wanted))
            continue;
        if (!rest.len)
            return id;
        if (!ff_is_word(rest.ptr[0])) {
            found = id;
            longer++;
        }
    }
    return longer == 1 ? found : FF_NONE;
}

static bool keep_event(struct ff_profile *profile, const char *wanted, struct ff_error *err)
{
    ff_column_id id = find_event(profile, wanted);
    if (id != FF_NONE) {
        /* The columns of a diff are runs of one event. */
        if (!ff_profile_is_diff(profile))
            ff_profile_keep_column(profile, id);
        return true;
    }
    struct ff_buf list = {0};
    list_events(&list, profile, FF_NONE);
    if (list.len) {
        ff_fail(err, "no event '%s'", wanted);
        ff_way_out(err, "it has %s", ff_buf_string(&list));
    } else {
        ff_fail(err, "no event '%s': this input does not name its event", wanted);
        ff_way_out(err, "leave out --event");
    }
    ff_buf_free(&list);
    return false;
}

static bool weigh_by_count(void *context, struct ff_row *row)
{
    const struct ff_profile *profile = context;
    if (profile->columns.items[row->column].counted)
        row->weight = ff_value_of(row->count);
    return true;
}

static bool count_samples(struct ff_profile *profile, struct ff_error *err)
{
    const struct ff_column *primary = &profile->columns.items[profile->primary];
    const char *unit = ff_column_unit(profile, profile->primary);
    if (!primary->counted && primary->unit && strcmp(unit, "samples") != 0)
        return ff_fail(err, "--weight samples: the input gives %s but no sample counts", unit);
    for (size_t i = 0; i < profile->columns.count; i++)
        if (profile->columns.items[i].counted)
            profile->columns.items[i].unit = ff_intern_text(profile, "samples");
    ff_profile_edit_rows(profile, weigh_by_count, profile);
    return true;
}

bool ff_choose_event(struct ff_profile *profile, const struct ff_read_options *options,
                     struct ff_error *err)
{
    if (!profile->columns.count)
        ff_add_column(profile, (struct ff_column){.counted = true});
    else if (options->event &&
             (profile->rows.count || find_event(profile, options->event) != FF_NONE) &&
             !keep_event(profile, options->event, err))
        return false;
    if (options->weight == FF_WEIGHT_SAMPLES && !count_samples(profile, err))
        return false;
    return ff_profile_ok(profile, err);
}

bool ff_check_default_event(const struct ff_profile *profile, const struct ff_read_options *options,
                            const struct ff_diag *diag, struct ff_error *err)
{
    const struct ff_column *primary = &profile->columns.items[profile->primary];
    if (profile->columns.count < 2 || primary->total || ff_profile_is_diff(profile))
        return true;
    struct ff_buf others = {0};
    for (const struct ff_column *column = profile->columns.items;
         column < profile->columns.items + profile->columns.count; column++)
        if (column->total && column->name)
            ff_buf_printf(&others, "%s--event %.*s", others.len ? " or " : "",
                          FF_SHOW(ff_string(profile, column->name)));
    struct ff_error fault = {0};
    if (others.len) {
        ff_fail(&fault, "%s: every value of %.*s, the default event, is zero",
                ff_string(profile, profile->source).ptr,
                FF_SHOW(ff_string(profile, primary->name)));
        ff_way_out(&fault, "use %s", ff_buf_string(&others));
    }
    ff_buf_free(&others);
    if (fault.kind && !options->allow_empty && !(profile->wants & FF_WANT_COLUMNS))
        return ff_fail_as(err, &fault, NULL);
    if (fault.kind)
        ff_warn(diag, "%s", ff_error_text(&fault).text);
    return true;
}

void ff_warn_of_other_events(const struct ff_profile *profile, bool value_types_too,
                             const struct ff_diag *diag)
{
    if (profile->columns.count < 2 || ff_profile_is_diff(profile) ||
        (profile->one_event && !value_types_too))
        return;
    struct ff_buf others = {0};
    list_events(&others, profile, profile->primary);
    struct ff_span name = ff_string(profile, profile->columns.items[profile->primary].name);
    ff_warn(diag, "%s: counted %s and left out %s; --event picks another",
            ff_string(profile, profile->source).ptr, name.len ? name.ptr : "the first event",
            others.len ? ff_buf_string(&others) : "samples of no named event");
    ff_buf_free(&others);
}
