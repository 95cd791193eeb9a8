#include "filters/transform/transform.h"

#include "analysis/interval.h"
#include "filters/transform/step.h"

/* docs/filters.md states this order. */
static bool (*const steps[])(const struct ff_step *step) = {
    ff_filter_time, ff_set_labels,  ff_filter_labels, ff_drop_idle, ff_annotate,       ff_include,
    ff_exclude,     ff_focus,       ff_hide,          ff_replace,   ff_fold_recursion, ff_reverse,
    ff_group_by,    ff_limit_depth, ff_prune,         ff_then,
};

unsigned ff_transform_wants(const struct ff_filter_options *options)
{
    return (options->since || options->until ? FF_WANT_TIME : 0) |
           (options->labels.count || options->group_by.count || options->drop_idle ? FF_WANT_LABELS
                                                                                   : 0) |
           (options->lines ? FF_WANT_LINES : 0) | ff_then_wants(options);
}

static bool may_drop_samples(const struct ff_filter_options *options)
{
    return options->since || options->until || options->labels.count || options->include.count ||
           options->exclude.count || options->focus.count || options->drop_idle;
}

bool ff_transform(struct ff_profile *profile, const struct ff_filter_options *options,
                  const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_step step = {profile, options, diag, err};
    bool had_samples = profile->rows.count > 0;
    bool charted = profile->log.count && profile->wants & FF_WANT_LABELS;
    for (size_t i = 0; i < profile->columns.count && may_drop_samples(options); i++) {
        struct ff_column *column = &profile->columns.items[i];
        column->unfiltered = profile->excerpt ? 0 : FF_MAX(column->unfiltered, column->total);
        /* A flame chart draws a sample this long, and the few that are left may lie far apart. */
        bool is_time = strcmp(ff_column_unit(profile, (ff_column_id)i), "nanoseconds") == 0;
        if (charted && !is_time && !column->interval &&
            !ff_find_interval(profile, (ff_column_id)i, &column->interval))
            return ff_fail_memory(err);
    }
    for (size_t i = 0; i < FF_COUNT(steps); i++) {
        if (!steps[i](&step) || !ff_profile_ok(profile, err))
            return false;
        /* Once nothing is left, later filters would only warn that they match nothing either. */
        if (had_samples && !profile->rows.count) {
            ff_warn(diag, "the filters left no samples");
            break;
        }
    }
    return true;
}

bool ff_transform_check(const struct ff_filter_options *options, struct ff_error *err)
{
    struct ff_profile empty;
    bool ok = ff_profile_init(&empty, 0, err) && ff_transform(&empty, options, NULL, err);
    ff_profile_free(&empty);
    return ok;
}

bool ff_restore_call_order(struct ff_profile *profile, const struct ff_filter_options *options,
                           struct ff_error *err)
{
    return !ff_transform_reverses(options) ||
           ff_transform(profile, &(struct ff_filter_options){.reverse = true}, NULL, err);
}
