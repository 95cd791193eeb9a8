#include "filters/read/jfr/events.h"

#include <math.h>

#include "base/clock.h"
#include "filters/read/units.h"

/* In order of preference: the first of these columns that a file has is its default. */
enum column {
    CPU,
    CPU_TIME,
    WALL,
    NATIVE,
    ALLOC,
    ALLOC_TLAB,
    LOCK,
    OFFCPU,
    LIVE,
    MALLOC,
    NATIVE_LOCK,
    COLUMNS
};
_Static_assert((int)COLUMNS == FF_JFR_COLUMNS, "the header sizes the arrays");

static const struct {
    const char *name, *unit;
} columns[COLUMNS] = {
    {"cpu", "samples"},
    {"cpu-time", "samples"},
    {"wall", "samples"},
    {"native", "samples"},
    {"alloc", "bytes"},
    {"alloc-tlab", "bytes"},
    {"lock", "nanoseconds"},
    {"offcpu", "nanoseconds"},
    {"live", "bytes"},
    {"malloc", "bytes"},
    {"nativelock", "nanoseconds"},
};

static const struct rule {
    const char *event;
    enum column column;
    const char *weight, *leaf_class;
} rules[] = {
    {"jdk.ExecutionSample", CPU, "", ""},
    {"jdk.CPUTimeSample", CPU_TIME, "samplingPeriod", ""},
    {"profiler.WallClockSample", WALL, "", ""},
    {"jdk.NativeMethodSample", NATIVE, "", ""},
    {"jdk.ObjectAllocationSample", ALLOC, "weight", "objectClass"},
    {"jdk.ObjectAllocationInNewTLAB", ALLOC_TLAB, "tlabSize", "objectClass"},
    {"jdk.ObjectAllocationOutsideTLAB", ALLOC_TLAB, "allocationSize", "objectClass"},
    {"jdk.JavaMonitorEnter", LOCK, "duration", "monitorClass"},
    {"jdk.ThreadPark", LOCK, "duration", "parkedClass"},
    {"jdk.JavaMonitorWait", OFFCPU, "duration", ""},
    {"jdk.ThreadSleep", OFFCPU, "duration", ""},
    {"jdk.SocketRead", OFFCPU, "duration", ""},
    {"jdk.SocketWrite", OFFCPU, "duration", ""},
    {"jdk.FileRead", OFFCPU, "duration", ""},
    {"jdk.FileWrite", OFFCPU, "duration", ""},
    {"jdk.FileForce", OFFCPU, "duration", ""},
    {"profiler.LiveObject", LIVE, "allocationSize", "objectClass"},
    {"profiler.Malloc", MALLOC, "size", ""},
    {"profiler.NativeLock", NATIVE_LOCK, "duration", ""},
    {"datadog.ExecutionSample", CPU, "", ""},
    {"datadog.MethodSample", WALL, "", ""},
    {"datadog.ObjectSample", ALLOC, "size", "objectClass"},
    {"datadog.HeapLiveObject", LIVE, "size", "objectClass"},
};

/* async-profiler's default intervals. */
#define CPU_INTERVAL (10 * FF_MILLISECOND)
#define WALL_INTERVAL (50 * FF_MILLISECOND)

/* A sample's target is a column above, a park, or one of the profile's columns in our own files. */
enum { TARGET_PARK = COLUMNS, FIRST_OWN_TARGET };

enum state { STATE_OTHER, STATE_DEFAULT, STATE_SLEEPING };

/* How to read the events of one type in the JFR chunk at hand. */
struct ff_jfr_plan {
    const struct rule *rule;
    bool is_setting, is_loss, is_description, is_park, is_datadog_config;
    bool is_jvm, is_variable;
    bool has_factor; /* Datadog's `weight` says how many samples or objects an event stands for */
    unsigned time, thread, stack, state, batch, batch_span, weight, size, leaf_class;
    bool weight_is_span;
    int64_t weight_unit;
    uint64_t unread; /* events with a stack that count in no column */
    /* In our own files: the column, the weight of an event with none, and what a weight of 1 is. */
    bool ours, counted;
    ff_column_id column;
    uint64_t period;
    ff_value one;
};

static struct ff_jfr_plan *plan_for(const struct ff_jfr_events *r, const struct ff_jfr_type *type)
{
    return &r->plans[type - r->jfr_chunk->types.items];
}

static unsigned either_place(const struct ff_jfr_type *type, const char *first, const char *second)
{
    unsigned place = ff_jfr_place(type, first);
    return place != FF_JFR_NO_FIELD ? place : ff_jfr_place(type, second);
}

static void make_plan(struct ff_jfr_plan *plan, const struct ff_jfr_type *type)
{
    for (size_t i = 0; i < FF_COUNT(rules); i++)
        if (ff_span_is(type->name, rules[i].event))
            plan->rule = &rules[i];
    plan->is_setting = ff_span_is(type->name, "jdk.ActiveSetting");
    plan->is_loss = ff_span_is(type->name, "jdk.CPUTimeSamplesLost");
    plan->is_description = ff_span_is(type->name, "flamefold.Column");
    plan->is_jvm = ff_span_is(type->name, "jdk.JVMInformation");
    plan->is_variable = ff_span_is(type->name, "jdk.InitialEnvironmentVariable");
    plan->is_park = ff_span_is(type->name, "jdk.ThreadPark");
    plan->is_datadog_config = ff_span_is(type->name, "datadog.DatadogProfilerConfig");
    plan->time = ff_jfr_place(type, "startTime");
    plan->thread = either_place(type, "sampledThread", "eventThread");
    plan->stack = ff_jfr_place(type, "stackTrace");
    plan->state = ff_jfr_place(type, "state");
    plan->batch = ff_jfr_place(type, "samples");
    plan->batch_span = ff_jfr_place(type, "timeSpan");
    plan->size = ff_jfr_place(type, "allocationSize");
    plan->weight = either_place(type, plan->rule ? plan->rule->weight : "", "weight");
    plan->leaf_class = ff_jfr_place(type, plan->rule ? plan->rule->leaf_class : "");
    if (plan->rule && ff_span_starts(type->name, "datadog.")) {
        plan->has_factor = ff_jfr_place(type, "weight") != FF_JFR_NO_FIELD;
        plan->weight = ff_jfr_place(type, plan->rule->weight);
    }
    if (plan->rule && plan->weight != FF_JFR_NO_FIELD) {
        plan->weight_is_span = strcmp(columns[plan->rule->column].unit, "bytes") != 0;
        plan->weight_unit = type->fields[plan->weight].unit;
    }
}

static int64_t integer(struct ff_jfr_events *r, struct ff_jfr_value event, const char *field)
{
    return ff_jfr_integer(ff_jfr_get(r->jfr_chunk, event, field));
}

/* "20 ms", or a bare number of nanoseconds; 0 for anything else. */
static int64_t period_in(struct ff_span text)
{
    int64_t number;
    if (!ff_span_to_i64(ff_span_word(&text), &number) || number < 0 ||
        __builtin_mul_overflow(number, ff_base_unit(ff_span_trim(text)).scale, &number))
        return 0;
    return number;
}

static void read_setting(struct ff_jfr_events *r, struct ff_jfr_value event)
{
    struct ff_span name = ff_jfr_field_text(&r->stacks, event, "name");
    bool is_event = ff_span_is(name, "event"), is_interval = ff_span_is(name, "interval");
    bool is_wall = ff_span_is(name, "wall"), is_period = ff_span_is(name, "period");
    struct ff_span value = ff_jfr_field_text(&r->stacks, event, "value");
    int64_t period = period_in(value);
    const struct ff_jfr_type *type =
        ff_jfr_type_of(r->jfr_chunk, (uint64_t)integer(r, event, "id"));
    const struct rule *rule = type ? plan_for(r, type)->rule : NULL;
    if (is_period && rule && period) {
        r->settings.periods[rule->column] = period;
    } else if (is_event && r->stacks.has_native_code) {
        /* The interval of a hardware counter is not a time. */
        r->all_wall = ff_span_is(value, "wall");
        bool timer = ff_span_is(value, "cpu") || ff_span_is(value, "cpu-clock") ||
                     ff_span_ends(value, "timer");
        r->settings.periods[CPU] = timer ? CPU_INTERVAL : 0;
        r->settings.periods[WALL] = WALL_INTERVAL;
    } else if (period && (is_wall || (is_interval && (r->all_wall || r->settings.periods[CPU])))) {
        r->settings.periods[is_wall || r->all_wall ? WALL : CPU] = period;
    }
}

static void keep_text(struct ff_buf *kept, const char *prefix, struct ff_span text)
{
    if (!text.len)
        return;
    kept->len = 0;
    ff_buf_text(kept, prefix);
    ff_buf_span(kept, text);
}

/* No event of a released JDK names the host, but containers and many shells set HOSTNAME. */
static void read_variable(struct ff_jfr_events *r, struct ff_jfr_value event)
{
    if (!r->settings.host.len &&
        ff_span_is(ff_jfr_field_text(&r->stacks, event, "key"), "HOSTNAME"))
        keep_text(&r->settings.host, "", ff_jfr_field_text(&r->stacks, event, "value"));
}

/* Our own files say which event type holds each column. */
static void read_description(struct ff_jfr_events *r, struct ff_jfr_value event)
{
    struct ff_profile *profile = r->profile;
    const struct ff_jfr_type *type =
        ff_jfr_type_of(r->jfr_chunk, (uint64_t)integer(r, event, "id"));
    if (!type || profile->failure)
        return;
    struct ff_jfr_plan *plan = plan_for(r, type);
    ff_str unit = ff_intern(profile, ff_jfr_field_text(&r->stacks, event, "unit"));
    plan->column = ff_column(profile, ff_jfr_field_text(&r->stacks, event, "name"),
                             ff_string(profile, unit).ptr, integer(r, event, "counted"));
    plan->ours = true;
    plan->counted = !profile->failure && profile->columns.items[plan->column].counted;
    plan->period = (uint64_t)integer(r, event, "period");
    plan->one = integer(r, event, "billionths") ? FF_VALUE_ONE / 1000000000 : FF_VALUE_ONE;
    if (integer(r, event, "primary")) {
        r->own_primary = plan->column;
        r->own_primary_offset = r->jfr_chunk->offset;
    }
    keep_text(&r->settings.command, "", ff_jfr_field_text(&r->stacks, event, "command"));
    keep_text(&r->settings.host, "", ff_jfr_field_text(&r->stacks, event, "host"));
    r->settings.one_event |= integer(r, event, "oneEvent") != 0;
    r->settings.untimed |= !integer(r, event, "timed");
    struct ff_span clock = ff_jfr_field_text(&r->stacks, event, "clock");
    r->settings.relative |= !ff_span_is(clock, "wall");
    r->settings.clockless |= !clock.len;
}

static void read_datadog_config(struct ff_jfr_events *r, struct ff_jfr_value event)
{
    r->settings.periods[CPU] =
        ff_jfr_span(r->jfr_chunk, (uint64_t)integer(r, event, "cpuInterval"), FF_MILLISECOND);
    r->settings.periods[WALL] =
        ff_jfr_span(r->jfr_chunk, (uint64_t)integer(r, event, "wallInterval"), FF_MILLISECOND);
}

static bool has_stack(struct ff_jfr_events *r, const struct ff_jfr_plan *plan,
                      struct ff_jfr_value event)
{
    if (plan->stack == FF_JFR_NO_FIELD)
        return false;
    uint64_t numbers[FF_JFR_NUMBERS];
    struct ff_cursor cursor = ff_jfr_cursor(event);
    ff_jfr_numbers(r->jfr_chunk, event.type, &cursor, numbers);
    return numbers[plan->stack] != 0;
}

/* Settings may come after the samples that they govern. */
static void survey(struct ff_jfr_events *r)
{
    const struct ff_jfr_type *states = ff_jfr_type_named(r->jfr_chunk, "jdk.types.ThreadState");
    for (size_t key = 0; key < FF_COUNT(r->states); key++) {
        struct ff_span name =
            ff_jfr_field_text(&r->stacks, ff_jfr_constant(r->jfr_chunk, states, key), "name");
        r->states[key] = ff_span_is(name, "STATE_DEFAULT")    ? STATE_DEFAULT
                         : ff_span_is(name, "STATE_SLEEPING") ? STATE_SLEEPING
                                                              : STATE_OTHER;
    }
    r->all_wall = false;
    struct ff_jfr_value event = {0};
    for (size_t count = 0;; count++) {
        if (count % FF_JFR_SLICE_EVENTS == 0)
            ff_profile_allocated(r->profile, FF_PUSH(r->slices, event));
        if (!ff_jfr_next_event(r->jfr_chunk, &event))
            break;
        struct ff_jfr_plan *plan = plan_for(r, event.type);
        if (plan->rule)
            r->settings.has[plan->rule->column] = true;
        else if (plan->is_setting)
            read_setting(r, event);
        else if (plan->is_description)
            read_description(r, event);
        else if (plan->is_jvm)
            keep_text(&r->settings.command, "java ",
                      ff_jfr_field_text(&r->stacks, event, "javaArguments"));
        else if (plan->is_variable)
            read_variable(r, event);
        else if (plan->is_loss)
            r->profile->lost += (uint32_t)integer(r, event, "lostSamples");
        else if (plan->is_datadog_config)
            read_datadog_config(r, event);
        else if (!plan->ours && has_stack(r, plan, event))
            plan->unread++;
        if (plan->rule || plan->ours)
            count += ff_jfr_skip_like(r->jfr_chunk, &event,
                                      FF_JFR_SLICE_EVENTS - 1 - count % FF_JFR_SLICE_EVENTS);
    }
    for (size_t i = 0; i < r->jfr_chunk->types.count; i++)
        if (r->plans[i].unread && !r->plans[i].ours)
            ff_jfr_count_unread(&r->settings.unread, r->jfr_chunk->types.items[i].name,
                                r->plans[i].unread);
}

/* The JDK records every park, and most are idle workers that wait on a condition. */
static bool is_lock(struct ff_jfr_events *r, ff_frame_id parked_on)
{
    struct ff_span name = ff_frame_name(r->profile, parked_on);
    return r->stacks.has_native_code || ff_span_has(name, "Lock") ||
           ff_span_starts(name, "java.util.concurrent.Semaphore");
}

ff_column_id ff_jfr_column_of(struct ff_jfr_events *r, const struct ff_jfr_sample *sample,
                              ff_frame_id leaf)
{
    if (sample->target >= FIRST_OWN_TARGET)
        return sample->target - FIRST_OWN_TARGET;
    if (sample->target == TARGET_PARK && !is_lock(r, leaf))
        return FF_NONE;
    enum column column = sample->target == TARGET_PARK ? LOCK : sample->target;
    if (r->ids[column] == FF_NONE) {
        r->period_unknown |= sample->by_period && !sample->weight;
        const char *unit =
            sample->by_period && sample->weight ? "nanoseconds" : columns[column].unit;
        r->ids[column] = ff_column(r->profile, ff_span_of(columns[column].name), unit, true);
    }
    return r->ids[column];
}

static void weigh(const struct ff_jfr_events *r, struct ff_jfr_sample *sample, uint32_t target,
                  uint64_t weight)
{
    bool sampled = target <= NATIVE;
    sample->target = target;
    sample->by_period = sampled && r->options->weight == FF_WEIGHT_PERIOD;
    sample->weight = ff_value_of(sampled && !sample->by_period ? 1 : weight);
}

/* Completes `sample`, and perhaps one after it. Returns how many there are. */
static size_t decode_event(const struct ff_jfr_events *r, const struct ff_jfr_plan *plan,
                           const uint64_t *numbers, struct ff_jfr_sample *sample)
{
    enum column column = plan->rule->column;
    enum state state = plan->state != FF_JFR_NO_FIELD && numbers[plan->state] < FF_COUNT(r->states)
                           ? r->states[numbers[plan->state]]
                           : STATE_OTHER;
    /* async-profiler gives a state only to wall samples. */
    if (column == CPU && r->stacks.has_native_code &&
        (r->all_wall || (r->states[0] == STATE_DEFAULT && state != STATE_DEFAULT)))
        column = WALL;
    if (column == ALLOC_TLAB && !r->settings.has[ALLOC])
        column = ALLOC;
    uint64_t weight = numbers[plan->weight] ? numbers[plan->weight] : numbers[plan->size];
    if (plan->weight_is_span)
        weight = (uint64_t)ff_jfr_span(r->jfr_chunk, weight, plan->weight_unit);
    else if (column <= NATIVE)
        weight = (uint64_t)r->settings.periods[column];
    if (plan->batch != FF_JFR_NO_FIELD) {
        sample->count = (uint32_t)numbers[plan->batch];
        sample->span = plan->batch_span != FF_JFR_NO_FIELD
                           ? ff_jfr_span(r->jfr_chunk, numbers[plan->batch_span], 0)
                           : ff_jfr_span(r->jfr_chunk, sample->count - 1, (int64_t)weight);
    }
    if (!sample->count)
        return 0;
    /* async-profiler's waits are all in other columns too, so they are listed only on request. */
    bool waits = !r->stacks.has_native_code || r->options->event;
    bool sleeps = waits && column == WALL && state == STATE_SLEEPING;
    bool blocks = waits && column == LOCK && !r->settings.has[WALL] && !r->all_wall;
    if (sleeps || blocks) {
        sample[1] = *sample;
        sample->leaf_class = 0;
        weigh(r, sample++, OFFCPU, weight || blocks ? weight : WALL_INTERVAL);
    }
    weigh(r, sample, plan->is_park ? TARGET_PARK : column, weight);
    return sleeps || blocks ? 2 : 1;
}

static size_t decode_own_event(const struct ff_jfr_plan *plan, const uint64_t *numbers,
                               struct ff_jfr_sample *sample)
{
    sample->weight =
        plan->one * (plan->weight == FF_JFR_NO_FIELD ? plan->period : numbers[plan->weight]);
    sample->count = plan->counted;
    sample->target = FIRST_OWN_TARGET + plan->column;
    return 1;
}

static void apply_factor(struct ff_jfr_chunk *jfr_chunk, const struct ff_jfr_plan *plan,
                         struct ff_jfr_value event, uint64_t *numbers, struct ff_jfr_sample *sample)
{
    struct ff_jfr_value field = ff_jfr_get(jfr_chunk, event, "weight");
    if (plan->weight == FF_JFR_NO_FIELD) {
        int64_t count = ff_jfr_integer(field);
        sample->count = count > 0 && count <= UINT32_MAX ? (uint32_t)count : 1;
        return;
    }
    double bytes = ff_jfr_real(field) * (double)numbers[plan->weight];
    if (bytes >= 1 && bytes < 0x1p62)
        numbers[plan->weight] = (uint64_t)llround(bytes);
}

void ff_jfr_decode_slice(const struct ff_jfr_events *r, struct ff_jfr_slice *slice)
{
    struct ff_jfr_chunk *jfr_chunk = &slice->jfr_chunk;
    struct ff_jfr_sample *sample = slice->samples.items;
    struct ff_jfr_value event = slice->after;
    uint64_t numbers[FF_JFR_NUMBERS];
    for (size_t i = 0; i < FF_JFR_SLICE_EVENTS && ff_jfr_next_event(jfr_chunk, &event); i++) {
        const struct ff_jfr_plan *plan = plan_for(r, event.type);
        if (!plan->rule && !plan->ours)
            continue;
        struct ff_cursor cursor = ff_jfr_cursor(event);
        ff_jfr_numbers(jfr_chunk, event.type, &cursor, numbers);
        *sample = (struct ff_jfr_sample){.stack = numbers[plan->stack],
                                         .leaf_class = numbers[plan->leaf_class],
                                         .thread = numbers[plan->thread],
                                         .time = ff_jfr_time(jfr_chunk, numbers[plan->time]),
                                         .count = 1,
                                         .row = FF_NONE};
        if (plan->has_factor)
            apply_factor(jfr_chunk, plan, event, numbers, sample);
        sample += plan->ours ? decode_own_event(plan, numbers, sample)
                             : decode_event(r, plan, numbers, sample);
    }
    slice->samples.count = (size_t)(sample - slice->samples.items);
}

void ff_jfr_events_init(struct ff_jfr_events *r, struct ff_profile *profile,
                        const struct ff_read_options *options)
{
    *r = (struct ff_jfr_events){.options = options, .profile = profile, .own_primary = FF_NONE};
    for (size_t i = 0; i < COLUMNS; i++)
        r->ids[i] = FF_NONE;
}

void ff_jfr_survey(struct ff_jfr_events *r, struct ff_jfr_chunk *jfr_chunk,
                   struct ff_jfr_settings *settings)
{
    r->jfr_chunk = jfr_chunk;

    ff_jfr_stacks_open(&r->stacks, jfr_chunk, r->profile);
    r->plans = ff_zeroed(jfr_chunk->types.count, sizeof *r->plans);
    if (!ff_profile_allocated(r->profile, r->plans))
        return;
    for (size_t i = 0; i < jfr_chunk->types.count; i++)
        make_plan(&r->plans[i], &jfr_chunk->types.items[i]);
    r->settings = *settings;
    /* After a gap comes another recording, with events of its own. */
    if (llabs(jfr_chunk->start - settings->end) > FF_SECOND / 10)
        memset(r->settings.has, 0, sizeof r->settings.has);
    r->settings.end = jfr_chunk->end;
    survey(r);
    *settings = r->settings;
}

void ff_jfr_end_chunk(struct ff_jfr_events *r)
{
    ff_jfr_stacks_close(&r->stacks);
    free(r->plans);
    free(r->slices.items);
    memset(&r->slices, 0, sizeof r->slices);
}
