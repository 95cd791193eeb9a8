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
