#include "profile/event_unit.h"

const char *ff_event_unit(struct ff_span event)
{
    static const struct {
        const char *event, *unit;
    } units[] = {
        {"cpu-clock", "nanoseconds"},
        {"task-clock", "nanoseconds"},
        {"offcpu-time", "nanoseconds"},
        {"cycles", "cycles"},
        {"cpu-cycles", "cycles"},
        {"ref-cycles", "cycles"},
        {"instructions", "instructions"},
        {"branches", "branches"},
        {"branch-instructions", "branches"},
        {"branch-misses", "branch misses"},
        {"cache-references", "cache references"},
        {"cache-misses", "cache misses"},
        {"page-faults", "page faults"},
        {"faults", "page faults"},
        {"minor-faults", "page faults"},
        {"major-faults", "page faults"},
        {"context-switches", "context switches"},
        {"cs", "context switches"},
        {"cpu-migrations", "migrations"},
        {"migrations", "migrations"},
    };
    /* These tracepoints report the time they measure as their period. */
    if (ff_span_starts(event, "sched:sched_stat_"))
        return "nanoseconds";
    struct ff_span rest = ff_span_split(&event, ':');
    while (rest.len) {
        struct ff_span terms = ff_span_split(&rest, '/'), name = ff_span_split(&terms, ',');
        for (size_t i = 0; i < FF_COUNT(units); i++)
            if (ff_span_is(name, units[i].event))
                return units[i].unit;
    }
    return "events";
}

struct ff_span ff_plain_event(struct ff_span event)
{
    size_t colon = ff_span_last_index(event, ':');
    if (colon == FF_NOT_FOUND || colon + 1 + strspn(event.ptr + colon + 1, "pPGHS") < event.len)
        return event;
    return ff_span_head(event, colon);
}

bool ff_event_adds_to_unit(struct ff_span event, const char *unit)
{
    struct ff_span singular = ff_span_of(unit);
    ff_span_eat_end(&singular, "s");
    return event.len && !ff_span_is(event, unit) && !ff_span_equal(event, singular) &&
           !ff_span_is(event, "samples") &&
           !(ff_span_is(event, "time") && strcmp(unit, "nanoseconds") == 0);
}

/* Intel's hybrid PMUs, and Arm's and Apple's, which are named for the design of their core. */
static bool starts_with_core(struct ff_span event)
{
    static const char *const prefixes[] = {"cpu_atom", "cpu_core", "cpu_lowpower",
                                           "armv8_",   "armv9_",   "apple_"};
    for (size_t i = 0; i < FF_COUNT(prefixes); i++)
        if (ff_span_starts(event, prefixes[i]))
            return true;
    return false;
}

struct ff_span ff_merge_hybrid_event(struct ff_span event, const char *wanted,
                                     struct ff_buf *merged)
{
    if (!starts_with_core(event) || (wanted && starts_with_core(ff_span_of(wanted))))
        return FF_SPAN("");
    struct ff_span core = ff_span_split(&event, '/');
    bool closed = ff_span_index(event, '/') != FF_NOT_FOUND;
    struct ff_span terms = ff_span_split(&event, '/'), name = ff_span_split(&terms, ',');
    /* A raw code, as in event=0x3c, need not mean the same on two kinds of core. */
    if (!closed || !name.len || ff_span_has(name, "="))
        return FF_SPAN("");
    ff_buf_span(merged, name);
    if (terms.len)
        ff_buf_printf(merged, "/%.*s/", FF_SHOW(terms));
    ff_span_eat(&event, ":");
    if (event.len && !terms.len)
        ff_buf_byte(merged, ':');
    ff_buf_span(merged, event);
    return core;
}
