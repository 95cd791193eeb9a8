#include "pipeline/compare.h"

#include "analysis/sample_weight.h"
#include "base/parallel.h"
#include "filters/read/applies.h"
#include "filters/transform/transform.h"
#include "filters/transform/unnamed.h"
#include "pipeline/emit.h"
#include "pipeline/events.h"
#include "pipeline/load.h"
#include "pipeline/sum.h"
#include "profile/rekey.h"

/* Each run that is being read takes a whole tree's memory. */
enum { MAX_AT_ONCE = 2 };
enum { UNLIKE_TOTALS = 100 };

struct batch {
    struct ff_settings settings;
    unsigned wants;
    const struct ff_diag *diag;
    size_t zero_runs; /* those whose default event is all zero, though another is not */
    struct ff_error why_zero;
    struct run {
        const char *path;
        enum ff_side side;
        struct ff_profile profile;
        struct ff_error err;
        bool ok;
    } runs[MAX_AT_ONCE];
};

/* Each run has a start and an end of its own. */
static bool select_time(struct ff_profile *run, const struct ff_filter_options *filter,
                        const struct ff_diag *diag, struct ff_error *err)
{
    return ff_transform(run,
                        &(struct ff_filter_options){.since = filter->since, .until = filter->until},
                        diag, err);
}

static void load_run(void *context, unsigned index)
{
    struct batch *batch = context;
    struct run *run = &batch->runs[index];
    run->ok = ff_load(&run->profile, &run->path, 1, &batch->settings, batch->wants, batch->diag,
                      &run->err) &&
              select_time(&run->profile, &batch->settings.filter, batch->diag, &run->err);
}

static void forget_time(struct ff_profile *profile)
{
    profile->wants &= ~(unsigned)(FF_WANT_TIME | FF_WANT_ORDER);
    profile->log.count = 0;
    profile->timeline = (struct ff_timeline){.start = INT64_MAX, .end = INT64_MIN};
}

/* Until the diff is complete, `primary` and `source` are those of a run whose unit is known. */
static bool add_run(struct ff_profile *diff, struct ff_profile *from, enum ff_side side,
                    const struct ff_diag *diag, struct ff_error *err)
{
    if (ff_profile_is_diff(from))
        return ff_fail(err, "%s is a diff already: it has two counts a line",
                       ff_string(from, from->source).ptr) ||
               ff_way_out(err, "draw it with `flamefold render`, or use --from folded if its names "
                               "end in numbers");
    ff_warn_of_other_events(from, false, diag);
    ff_profile_keep_column(from, from->primary);
    forget_time(from);
    from->columns.items[0].side = side;
    from->columns.items[0].source = from->source;
    if (!diff->columns.count) {
        *diff = *from;
        *from = (struct ff_profile){0};
        return ff_profile_ok(diff, err);
    }
    if (!ff_check_units(diff, from, err))
        return false;
    struct ff_merger merger = {.into = diff, .from = from};
    ff_column_id id = ff_merger_column(&merger, 0);
    if (!diff->failure)
        ff_merger_add(&merger, &id);
    ff_merger_free(&merger);
    if (!diff->columns.items[diff->primary].unit) {
        diff->primary = id;
        diff->source = diff->columns.items[id].source;
    }
    return ff_profile_ok(diff, err);
}

static void note_if_zero(struct batch *batch, struct ff_profile *run)
{
    /* A diff keeps one event, whatever its outputs could carry. */
    unsigned wants = run->wants;
    run->wants &= ~(unsigned)FF_WANT_COLUMNS;
    struct ff_error why = {0};
    if (!ff_check_default_event(run, &batch->settings.read, batch->diag, &why) &&
        !batch->zero_runs++)
        batch->why_zero = why;
    run->wants = wants;
}

static bool load_runs(struct ff_profile *diff, const ff_strings *before, const ff_strings *after,
                      struct batch *batch, struct ff_error *err)
{
    unsigned threads = ff_thread_count(batch->settings.read.threads);
    size_t count = before->count + after->count;
    bool ok = true;
    for (size_t next = 0; ok && next < count;) {
        unsigned size = threads >= MAX_AT_ONCE && count - next >= MAX_AT_ONCE ? MAX_AT_ONCE : 1;
        for (unsigned i = 0; i < size; i++, next++) {
            bool first = next < before->count;
            batch->runs[i] = (struct run){.path = first ? before->items[next]
                                                        : after->items[next - before->count],
                                          .side = first ? FF_SIDE_BEFORE : FF_SIDE_AFTER};
        }
        batch->settings.read.threads = threads / size;
        ff_parallel(size, load_run, batch);
        for (struct run *run = batch->runs; run < batch->runs + size; run++) {
            if (ok && !run->ok)
                *err = run->err;
            else if (ok)
                note_if_zero(batch, &run->profile);
            ok = ok && run->ok && add_run(diff, &run->profile, run->side, batch->diag, err);
            ff_profile_free(&run->profile);
        }
    }
    if (!ok || !batch->zero_runs)
        return ok;
    if (batch->zero_runs == count)
        return ff_fail_as(err, &batch->why_zero, NULL);
    /* Growth from nothing is a true answer, as for a leak. */
    ff_warn(batch->diag, "%s", ff_error_text(&batch->why_zero).text);
    return true;
}

/* Folded text has no unit to check, and sample counts look nothing like nanoseconds. */
static void warn_of_unlike_numbers(const struct ff_profile *diff, const struct ff_diag *diag)
{
    const struct ff_column *known = &diff->columns.items[diff->primary];
    for (size_t id = 0; known->unit && id < diff->columns.count; id++) {
        const struct ff_column *bare = &diff->columns.items[id];
        ff_value small = FF_MIN(known->total, bare->total),
                 large = FF_MAX(known->total, bare->total);
        if (bare->unit || !small || large / small < UNLIKE_TOTALS)
            continue;
        ff_warn(diag,
                "%s counts %s, and the numbers in %s, which has no unit, are of another size; "
                "--weight samples or --normalize may make them comparable",
                ff_string(diff, known->source).ptr, ff_string(diff, known->unit).ptr,
                ff_string(diff, bare->source).ptr);
        return;
    }
}

/* CPU time and wall time have one unit, but their difference is no change in the program. */
static void warn_of_unlike_events(const struct ff_profile *diff, const struct ff_diag *diag)
{
    const struct ff_column *known = &diff->columns.items[diff->primary];
    for (size_t id = 0; id < diff->columns.count; id++) {
        const struct ff_column *other = &diff->columns.items[id];
        struct ff_span one = ff_string(diff, known->name), two = ff_string(diff, other->name);
        if (ff_events_are_alike(one, two))
            continue;
        ff_warn(diag, "comparing different events: %s has %s, and %s has %s; --event picks one",
                ff_string(diff, known->source).ptr, one.ptr, ff_string(diff, other->source).ptr,
                two.ptr);
        return;
    }
}

/* Whether folded text holds sample counts or weights is inferred from its numbers. Filters change
 * those, so infer it first. */
static bool count_samples(struct ff_profile *diff, struct ff_diff_options *options,
                          struct ff_error *err)
{
    double *weights = ff_zeroed(diff->columns.count, sizeof *weights);
    if (!weights)
        return ff_fail_memory(err);
    if (!ff_find_sample_weights(diff, options, weights))
        options->counts = FF_COUNTS_ARE_WEIGHTS;
    /* A stated weight serves as well after the filters, and need not divide the numbers. */
    for (size_t i = 0; !options->counts && i < diff->rows.count; i++) {
        struct ff_row *row = &diff->rows.items[i];
        struct ff_column *column = &diff->columns.items[row->column];
        if (column->counted || column->unit)
            continue;
        uint64_t samples = (uint64_t)(row->weight / ff_value_of((uint64_t)weights[row->column]));
        column->count += samples - row->count;
        row->count = samples;
    }
    for (size_t id = 0; !options->counts && id < diff->columns.count; id++)
        diff->columns.items[id].counted |= !diff->columns.items[id].unit;
    free(weights);
    return true;
}

static bool complete(struct ff_profile *diff, size_t runs_before, struct ff_settings *settings,
                     const struct ff_diag *diag, struct ff_error *err)
{
    ff_join_unlike_builds(diff);
    if (!count_samples(diff, &settings->diff, err))
        return false;
    warn_of_unlike_events(diff, diag);
    if (!settings->merge.normalize)
        warn_of_unlike_numbers(diff, diag);
    diff->primary = (ff_column_id)runs_before;
    diff->source = diff->columns.items[diff->primary].source;
    diff->one_event = false;
    struct ff_filter_options filter = settings->filter;
    filter.since = filter.until = NULL;
    if (!ff_transform(diff, &filter, diag, err))
        return false;
    diff->normalized = settings->merge.normalize;
    for (size_t id = 0; diff->normalized && id < diff->columns.count; id++) {
        if (diff->columns.items[id].total)
            continue;
        ff_warn(diag, "not normalised, since %s has no samples to scale",
                ff_string(diff, diff->columns.items[id].source).ptr);
        diff->normalized = false;
    }
    return true;
}

bool ff_load_diff(struct ff_profile *diff, const ff_strings *before, const ff_strings *after,
                  struct ff_settings *settings, unsigned wants, const struct ff_diag *diag,
                  struct ff_error *err)
{
    *diff = (struct ff_profile){0};
    struct batch batch = {.settings = *settings, .wants = wants, .diag = diag};
    batch.settings.merge.normalize = false;
    struct ff_option_use use = {0};
    batch.settings.read.use = &use;
    if (!load_runs(diff, before, after, &batch, err))
        return false;
    ff_warn_of_idle_options(&use, &settings->read, diag);
    return complete(diff, before->count, settings, diag, err);
}

bool ff_make_diff(struct ff_profile *diff, struct ff_profile sides[2], struct ff_settings *settings,
                  const struct ff_diag *diag, struct ff_error *err)
{
    *diff = (struct ff_profile){0};
    for (int i = 0; i < 2; i++)
        if (!select_time(&sides[i], &settings->filter, diag, err) ||
            !add_run(diff, &sides[i], i ? FF_SIDE_AFTER : FF_SIDE_BEFORE, diag, err))
            return false;
    return complete(diff, 1, settings, diag, err);
}

struct reduction {
    ff_value from, to; /* the before side is scaled by to / from */
    size_t emptied;
};

static bool join_runs(void *context, struct ff_row *row)
{
    const struct ff_profile *diff = context;
    row->column = diff->columns.items[row->column].side == FF_SIDE_AFTER;
    row->labels = 0;
    return true;
}

/* Whole numbers are rounded down to whole numbers, as difffolded.pl does. */
static bool scale_before(void *context, struct ff_row *row)
{
    struct reduction *by = context;
    if (row->column || !row->weight)
        return true;
    if (row->weight % FF_VALUE_ONE || by->from % FF_VALUE_ONE || by->to % FF_VALUE_ONE) {
        row->weight = ff_value_scale(row->weight, by->to, by->from);
        return true;
    }
    ff_value whole =
        row->weight / FF_VALUE_ONE * (by->to / FF_VALUE_ONE) / (by->from / FF_VALUE_ONE);
    row->weight = whole > INT64_MAX ? FF_VALUE_MAX + 1 : whole * FF_VALUE_ONE;
    by->emptied += !whole;
    return true;
}

static void reduce_to_two_columns(struct ff_profile *diff, const struct ff_diag *diag)
{
    ff_column_id before = diff->primary, after = (ff_column_id)diff->columns.count - before;
    if (diff->columns.count > 2) {
        ff_profile_edit_rows(diff, join_runs, diff);
        diff->columns.items[1].side = FF_SIDE_AFTER;
        diff->columns.items[1].source = diff->columns.items[before].source;
        diff->columns.count = 2;
        diff->primary = 1;
    }
    struct reduction by = {.from = ff_value_of(before), .to = ff_value_of(after)};
    if (diff->normalized) {
        by.from = diff->columns.items[0].total;
        by.to = diff->columns.items[1].total;
    }
    if (by.from != by.to)
        ff_profile_edit_rows(diff, scale_before, &by);
    if (by.emptied)
        ff_note(diag,
                "scaling rounded the before count of %zu stack%s down to 0; pictures and reports "
                "written with -o do not round",
                by.emptied, ff_plural(by.emptied));
}

bool ff_emit_diff(struct ff_profile *diff, const struct ff_plan *plan,
                  const struct ff_settings *settings, const struct ff_diag *diag,
                  struct ff_error *err)
{
    struct ff_plan others = {0}, reduced = {0};
    bool ok = true, scaled = diff->normalized || diff->columns.count != 2 * (size_t)diff->primary;
    for (size_t i = 0; ok && i < plan->targets.count; i++) {
        struct ff_target target = plan->targets.items[i];
        bool reduce = strcmp(target.format->name, "folded") == 0 ||
                      (scaled && strcmp(target.format->name, "pprof") == 0);
        struct ff_plan *part = reduce ? &reduced : &others;
        ok = FF_PUSH(part->targets, target) || ff_fail_memory(err);
    }
    ok = ok && ff_emit(diff, &others, settings, diag, err);
    if ((ok || err->kind == FF_ERROR_CLOSED_PIPE) && reduced.targets.count) {
        reduce_to_two_columns(diff, diag);
        ok = ff_emit(diff, &reduced, settings, diag, err) && ok;
    }
    ff_plan_free(&others);
    ff_plan_free(&reduced);
    return ok;
}
