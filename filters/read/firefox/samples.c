#include "filters/read/firefox/samples.h"

#include "base/clock.h"

enum { STACK, TIME, TIME_DELTA, WEIGHT, DURATION, CPU, COLUMNS };

/* How a table's weights become ours. */
struct weighing {
    const char *event, *unit;
    int64_t scale;
    bool counted; /* a weight is a number of samples */
};

static struct weighing weighing_for(const struct ff_firefox_thread *thread, const char *place,
                                    const char *allocations)
{
    const struct ff_firefox_sampling *sampling = thread->sampling;
    const struct ff_profile *profile = thread->context->namer->read->profile;
    const char *type_place = NULL;
    ff_firefox_find(thread->context->json, place,
                    (struct ff_firefox_member[]){{"weightType", &type_place}, {0}});
    struct ff_span type = ff_firefox_text(thread->context->json, type_place);
    struct weighing how = {"time", "nanoseconds", sampling->interval, true};
    if (allocations || ff_span_is(type, "bytes"))
        how = (struct weighing){allocations ? allocations : "space", "bytes", 1, false};
    else if (ff_span_is(type, "tracing-ms"))
        how = (struct weighing){"time", "nanoseconds", FF_MILLISECOND, false};
    else if (sampling->interval <= 0)
        how = (struct weighing){"samples", "samples", 1, true};
    if (thread->context->ours && !allocations) {
        how.event = ff_string(profile, sampling->event).ptr;
        how.unit = ff_string(profile, sampling->unit).ptr;
        how.scale = strcmp(how.unit, "nanoseconds") == 0 ? how.scale : 1;
        how.counted = sampling->counted;
    }
    return how;
}

static void add(const struct ff_firefox_thread *thread, ff_row_id row, ff_value weight,
                uint64_t count, int64_t time)
{
    struct ff_profile *profile = thread->context->namer->read->profile;
    if (!thread->sampling->timed)
        ff_add(profile, row, weight, count);
    else if (count > UINT32_MAX || __builtin_add_overflow(time, thread->sampling->start, &time))
        profile->failure =
            "a sample's count passes the limit of 2^32 - 1, or its time 2^63 - 1 nanoseconds";
    else
        ff_add_at(profile, row, weight, (uint32_t)count, FF_MAX(time, 0));
}

static void add_rows(const struct ff_firefox_thread *thread,
                     const struct ff_firefox_column *columns, struct weighing how)
{
    struct ff_profile *profile = thread->context->namer->read->profile;
    const struct ff_firefox_column *weights =
        &columns[columns[WEIGHT].values.count ? WEIGHT : DURATION];
    ff_column_id column = ff_column(profile, ff_span_of(how.event), how.unit, how.counted),
                 cpu = FF_NONE;
    int64_t time = 0;
    for (size_t i = 0; i < columns[STACK].cells.count && !profile->failure; i++) {
        int64_t stack = columns[STACK].cells.items[i],
                at = ff_firefox_cell(&columns[TIME], (int64_t)i);
        int64_t delta = ff_firefox_cell(&columns[TIME_DELTA], (int64_t)i);
        if (at != FF_FIREFOX_NULL)
            time = at;
        else if (delta != FF_FIREFOX_NULL && __builtin_add_overflow(time, delta, &time))
            profile->failure = "a sample's time passes the limit of 2^63 - 1 nanoseconds";
        ff_value weight = i < weights->values.count ? weights->values.items[i] : FF_VALUE_ONE;
        thread->sampling->negative += weight < 0;
        if (weight < 0 || (!weight && stack < 0))
            continue;
        if (weight > FF_VALUE_MAX / how.scale) {
            profile->failure = "a sample's weight passes the limit of 2^63 - 1";
            return;
        }
        ff_node_id node = ff_firefox_stack(thread->stacks, stack);
        uint64_t count = how.counted ? (uint64_t)ff_value_round(weight) : 0;
        weight *= how.scale;
        /* Whole nanoseconds drop the noise of binary fractions. */
        if (how.scale > 1 && !thread->context->ours)
            weight = ff_value_of((uint64_t)ff_value_round(weight));
        add(thread, ff_row(profile, node, thread->labels, column), weight, count, time);
        int64_t used = thread->sampling->cpu_scale ? ff_firefox_cell(&columns[CPU], (int64_t)i) : 0;
        if (used <= 0)
            continue;
        if (cpu == FF_NONE)
            cpu = ff_column(profile, FF_SPAN("cpu"), "nanoseconds", true);
        add(thread, ff_row(profile, node, thread->labels, cpu), ff_value_of((uint64_t)used), 1,
            time);
    }
}

void ff_firefox_add_samples(const struct ff_firefox_thread *thread, const char *place,
                            const char *allocations)
{
    struct ff_firefox_column columns[COLUMNS] = {
        [STACK] = {.key = "stack"},
        [TIME] = {.key = "time", .scale = FF_MILLISECOND},
        [TIME_DELTA] = {.key = "timeDeltas", .scale = FF_MILLISECOND},
        [WEIGHT] = {.key = "weight", .exact = true},
        [DURATION] = {.key = "duration",
                      .exact = true}, /* what allocations once called their weight */
        [CPU] = {.key = "threadCPUDelta", .scale = thread->sampling->cpu_scale},
    };
    ff_firefox_read_table(thread->context->json, place, columns, COLUMNS);
    if (columns[STACK].cells.count && thread->context->json->at)
        add_rows(thread, columns, weighing_for(thread, place, allocations));
    ff_firefox_free_columns(columns, COLUMNS);
}
