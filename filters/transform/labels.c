/* --set-label adds a label, --label selects by one, and --group-by makes one the root frame. */
#include "profile/labels.h"
#include "filters/transform/step.h"
#include "profile/rekey.h"

static bool check_pairs(const struct ff_step *step, const char *option, const ff_strings *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (!strchr(pairs->items[i], '=') || pairs->items[i][0] == '=')
            return ff_fail_usage(step->err, "%s takes KEY=VALUE, not '%s'", option,
                                 pairs->items[i]);
    return true;
}

static bool add_labels(void *context, struct ff_row *row)
{
    const struct ff_step *step = context;
    for (size_t i = 0; i < step->options->set_labels.count; i++) {
        struct ff_span value = ff_span_of(step->options->set_labels.items[i]),
                       key = ff_span_split(&value, '=');
        row->labels = ff_labels_with(step->profile, row->labels, key, value);
    }
    return true;
}

bool ff_set_labels(const struct ff_step *step)
{
    if (!check_pairs(step, "--set-label", &step->options->set_labels))
        return false;
    if (step->options->set_labels.count)
        ff_profile_edit_rows(step->profile, add_labels, (void *)step);
    return true;
}

static bool has_label(const struct ff_profile *profile, ff_labels_id set, const char *condition)
{
    struct ff_span wanted = ff_span_of(condition), key = ff_span_split(&wanted, '=');
    ff_str value = ff_label_value(profile, set, key);
    return value != FF_NONE && ff_span_equal(ff_string(profile, value), wanted);
}

/* Conditions on one key are alternatives; those on different keys must all hold. */
static bool meets_conditions(void *context, struct ff_row *row)
{
    const struct ff_step *step = context;
    const ff_strings *conditions = &step->options->labels;
    for (size_t i = 0; i < conditions->count; i++) {
        size_t key = strcspn(conditions->items[i], "=") + 1;
        bool met = false;
        for (size_t j = 0; j < conditions->count && !met; j++)
            met = strncmp(conditions->items[i], conditions->items[j], key) == 0 &&
                  has_label(step->profile, row->labels, conditions->items[j]);
        if (!met)
            return false;
    }
    return true;
}

bool ff_filter_labels(const struct ff_step *step)
{
    const struct ff_profile *profile = step->profile;
    const ff_strings *conditions = &step->options->labels;
    if (!check_pairs(step, "--label", conditions))
        return false;
    for (size_t i = 0; i < conditions->count; i++) {
        size_t row = 0;
        while (row < profile->rows.count &&
               !has_label(profile, profile->rows.items[row].labels, conditions->items[i]))
            row++;
        if (row == profile->rows.count)
            ff_warn(step->diag, "--label '%s' matches no sample; `flamefold info` lists the labels",
                    conditions->items[i]);
    }
    if (conditions->count)
        ff_profile_edit_rows(step->profile, meets_conditions, (void *)step);
    return true;
}

struct grouping {
    struct ff_profile *profile;
    struct ff_span key;
    ff_frame_id missing;
    bool found;
};

static ff_frame_id group_of(void *context, ff_labels_id labels)
{
    struct grouping *grouping = context;
    ff_str value = ff_label_value(grouping->profile, labels, grouping->key);
    if (value == FF_NONE || !value)
        return grouping->missing;
    grouping->found = true;
    return ff_intern_frame(grouping->profile,
                           (struct ff_frame){.name = value, .kind = FF_KIND_PROCESS});
}

bool ff_group_by(const struct ff_step *step)
{
    const ff_strings *keys = &step->options->group_by;
    /* The first key ends up outermost. */
    for (size_t i = keys->count; i-- > 0;) {
        struct ff_buf name = {0};
        ff_buf_printf(&name, "[no %s]", keys->items[i]);
        struct grouping grouping = {
            step->profile, ff_span_of(keys->items[i]),
            ff_named_frame(step->profile, ff_buf_view(&name), FF_KIND_SYNTHETIC), false};
        ff_buf_free(&name);
        ff_profile_add_roots(step->profile, group_of, &grouping);
        if (!grouping.found)
            ff_warn(step->diag,
                    "--group-by: no sample has the label '%s'; `flamefold info` lists the labels",
                    keys->items[i]);
    }
    return true;
}
