/* --drop-idle drops the threads that waited in one place throughout. */
#include "analysis/waiting.h"
#include "filters/transform/step.h"
#include "profile/labels.h"
#include "profile/rekey.h"

/* An idle thread may still wake for a timer now and then. */
#define MIN_IDLE_SHARE 0.99

struct thread {
    ff_value total, longest_wait;
};

struct census {
    const struct ff_profile *profile;
    uint32_t *thread_of; /* by label set; FF_NONE where it names no thread */
    struct thread *threads;
};

static uint64_t label_pair(const struct ff_profile *profile, ff_labels_id set, const char *high,
                           const char *low)
{
    return (uint64_t)ff_label_value(profile, set, ff_span_of(high)) << 32 |
           ff_label_value(profile, set, ff_span_of(low));
}

/* A thread is numbered by the first of its label sets. Returns how many sets name one. */
static size_t number_threads(struct ff_profile *profile, struct census *census, size_t sets)
{
    struct ff_map numbers = {0};
    size_t named = 0;
    for (ff_labels_id set = 1; set < sets; set++) {
        uint64_t id = ff_label_value(profile, set, FF_SPAN(FF_LABEL_TID));
        if (id == FF_NONE)
            id = label_pair(profile, set, FF_LABEL_THREAD, FF_LABEL_TID);
        if (id == UINT64_MAX)
            continue;
        uint64_t machine = label_pair(profile, set, FF_LABEL_SOURCE, FF_LABEL_HOST);
        if (ff_map_get(&numbers, id, machine) == FF_NONE)
            ff_profile_allocated(profile, ff_map_put(&numbers, id, machine, set));
        census->thread_of[set] = ff_map_get(&numbers, id, machine);
        named++;
    }
    ff_map_free(&numbers);
    return named;
}

/* Off-CPU time leaves out the time that a thread ran, so its CPU time is counted too. */
static bool counts_toward_total(const struct ff_profile *profile, ff_column_id id,
                                ff_column_id judged)
{
    const struct ff_column *column = &profile->columns.items[id];
    return id == judged ||
           (ff_column_waits(profile, judged) == FF_WAITS_ALWAYS &&
            column->unit == profile->columns.items[judged].unit &&
            ff_span_starts(ff_string(profile, column->name), "cpu")) ||
           (column->side && column->name == profile->columns.items[judged].name);
}

static bool weigh_threads(struct census *census, ff_column_id column)
{
    const struct ff_profile *profile = census->profile;
    bool *waiting = ff_waiting_nodes(profile, column);
    ff_value *waits = ff_zeroed(profile->rows.count, sizeof *waits);
    struct ff_map first_rows = {0}; /* by thread and stack */
    bool ok = waiting && waits;
    for (uint32_t i = 0; ok && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        uint32_t id = census->thread_of[row->labels];
        if (id == FF_NONE || !counts_toward_total(profile, row->column, column))
            continue;
        struct thread *thread = &census->threads[id];
        thread->total += row->weight;
        if (!waiting[row->node] || !ff_column_waits(profile, row->column))
            continue;
        uint32_t first = ff_map_get(&first_rows, id, row->node);
        if (first == FF_NONE)
            ok = ff_map_put(&first_rows, id, row->node, first = i);
        waits[first] += row->weight;
        thread->longest_wait = FF_MAX(thread->longest_wait, waits[first]);
    }
    ff_map_free(&first_rows);
    free(waits);
    free(waiting);
    return ok;
}

static bool is_idle(const struct census *census, uint32_t id)
{
    const struct thread *thread = id == FF_NONE ? NULL : &census->threads[id];
    return thread && thread->total &&
           (double)thread->longest_wait >= MIN_IDLE_SHARE * (double)thread->total;
}

static bool is_busy_row(void *context, struct ff_row *row)
{
    const struct census *census = context;
    return !is_idle(census, census->thread_of[row->labels]);
}

/* Without CPU time to compare with, a thread is idle only if its wait fills the recording. */
static void count_unseen_time(struct census *census, ff_column_id column, size_t sets)
{
    const struct ff_profile *profile = census->profile;
    const struct ff_timeline *timeline = &profile->timeline;
    if (ff_column_waits(profile, column) != FF_WAITS_ALWAYS || timeline->start >= timeline->end ||
        strcmp(ff_column_unit(profile, column), "nanoseconds") != 0)
        return;
    ff_value most = ff_value_of(((uint64_t)timeline->end - (uint64_t)timeline->start) / 10 * 9);
    for (size_t id = 0; id < sets; id++)
        census->threads[id].total = FF_MAX(census->threads[id].total, most);
}

static ff_column_id column_with_waits(const struct ff_profile *profile)
{
    if (ff_column_waits(profile, profile->primary))
        return profile->primary;
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (ff_column_waits(profile, id) &&
            ff_span_starts(ff_string(profile, profile->columns.items[id].name), "off"))
            return id;
    return FF_NONE;
}

static void drop_idle(const struct ff_step *step, struct census *census, size_t sets)
{
    struct ff_profile *profile = step->profile;
    ff_column_id column = column_with_waits(profile);
    if (column == FF_NONE || !number_threads(profile, census, sets)) {
        ff_warn(step->diag, "--drop-idle does nothing: %s",
                column == FF_NONE ? "it needs wall or off-CPU time"
                                  : "the input does not say which thread a sample is from");
        return;
    }
    if (!ff_profile_allocated(profile, weigh_threads(census, column)))
        return;
    count_unseen_time(census, column, sets);
    size_t idle = 0;
    for (uint32_t id = 0; id < sets; id++)
        idle += is_idle(census, id);
    if (idle)
        ff_profile_edit_rows(profile, is_busy_row, census);
    else
        ff_warn(step->diag, "--drop-idle: no thread was idle throughout");
}

bool ff_drop_idle(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    if (!step->options->drop_idle || !profile->rows.count)
        return true;
    size_t sets = profile->label_sets.texts.count;
    struct census census = {profile, ff_unset_ids(sets + 1),
                            ff_zeroed(sets + 1, sizeof *census.threads)};
    if (census.thread_of && census.threads)
        drop_idle(step, &census, sets);
    else
        ff_profile_allocated(profile, false);
    free(census.thread_of);
    free(census.threads);
    return true;
}
