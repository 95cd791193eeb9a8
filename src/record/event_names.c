#include "record/event_names.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/suggest.h"
#include "os/proc.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE(which, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##which | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
    const char *names;
    uint32_t type, config;
} events[] = {
    {"page-faults|faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches|cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations|migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"cycles|cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branches|branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", CACHE(L1D, ACCESS)},
    {"L1-dcache-load-misses", CACHE(L1D, MISS)},
    {"L1-icache-load-misses", CACHE(L1I, MISS)},
    {"LLC-loads", CACHE(LL, ACCESS)},
    {"LLC-load-misses", CACHE(LL, MISS)},
    {"dTLB-load-misses", CACHE(DTLB, MISS)},
    {"iTLB-load-misses", CACHE(ITLB, MISS)},
};

static bool is_among(const char *names, struct ff_suggestion *suggestion)
{
    for (struct ff_span rest = ff_span_of(names); rest.len;) {
        struct ff_span name = ff_span_split(&rest, '|');
        if (ff_span_equal(name, suggestion->typed))
            return true;
        ff_suggestion_offer(suggestion, name);
    }
    return false;
}

bool ff_is_time_event(const char *name)
{
    return is_among(FF_TIME_EVENTS, &(struct ff_suggestion){.typed = ff_span_of(name)});
}

const char *ff_find_tracepoints(struct ff_error *why)
{
    static const char *const places[] = {"/sys/kernel/tracing/events",
                                         "/sys/kernel/debug/tracing/events"};
    bool denied = access(places[0], X_OK) != 0 && errno == EACCES;
    for (size_t i = 0; i < FF_COUNT(places); i++)
        if (access(places[i], X_OK) == 0)
            return places[i];
    if (denied) {
        ff_fail(why, "only root may read /sys/kernel/tracing");
        ff_way_out(why, "record as root");
    } else {
        ff_fail(why, "tracefs is not mounted");
        ff_way_out(why, "run `sudo mount -t tracefs none /sys/kernel/tracing`");
    }
    return NULL;
}

static bool find_tracepoint(const char *name, struct perf_event_attr *attr, struct ff_error *err)
{
    const char *directory = ff_find_tracepoints(err);
    if (!directory) {
        ff_error_prefix(err, "cannot record the tracepoint %s", name);
        return false;
    }
    struct ff_span event = ff_span_of(name), group = ff_span_split(&event, ':');
    char path[512];
    snprintf(path, sizeof path, "%s/%.*s/%.*s/id", directory, FF_SHOW(group), FF_SHOW(event));
    int64_t id;
    if (strchr(name, '/') || !ff_read_number(path, &id))
        return ff_fail_usage(err, "unknown tracepoint '%s'", name) ||
               ff_way_out(err, "%s lists them", directory);
    *attr = (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id};
    return true;
}

bool ff_event_named(const char *name, struct perf_event_attr *attr, struct ff_error *err)
{
    struct ff_span text = ff_span_of(name);
    bool user = ff_span_eat_end(&text, ":u"), kernel = !user && ff_span_eat_end(&text, ":k");
    if (ff_span_has(text, ":"))
        return find_tracepoint(name, attr, err);
    *attr = (struct perf_event_attr){.exclude_kernel = user, .exclude_user = kernel};
    struct ff_suggestion suggestion = {.typed = text};
    for (size_t i = 0; i < FF_COUNT(events); i++)
        if (is_among(events[i].names, &suggestion)) {
            attr->type = events[i].type;
            attr->config = events[i].config;
            return true;
        }
    uint64_t raw;
    if (ff_span_eat(&text, "r") && ff_span_hex_to_u64(text, &raw)) {
        attr->type = PERF_TYPE_RAW;
        attr->config = raw;
        return true;
    }
    is_among(FF_TIME_EVENTS, &suggestion);
    if (suggestion.best.len)
        return ff_fail_usage(err, "unknown event '%s'", name) ||
               ff_way_out(err, "did you mean %.*s?", FF_SHOW(suggestion.best));
    return ff_fail_usage(err, "no event '%s' for this target", name) ||
           ff_way_out(err, "`flamefold record --help` lists them");
}

bool ff_event_needs_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT || attr->exclude_user ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}
