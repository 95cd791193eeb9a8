/* Processors with several kinds of core, each of which has hardware counters of its own. */
#ifndef FF_RECORD_NATIVE_CORE_TYPES_H
#define FF_RECORD_NATIVE_CORE_TYPES_H

#include <linux/perf_event.h>

#include "base/array.h"
#include "base/span.h"

#define FF_EVENT_SOURCES "/sys/bus/event_source/devices"

struct ff_core_type {
    char name[64]; /* such as "cpu_atom" */
    uint32_t pmu;  /* the number by which perf_event_open() knows its counters */
    char cpus[1024];
};

/* Release it with free(types.items). */
typedef FF_ARRAY(struct ff_core_type) ff_core_types;

/* Lists the kinds under `directory`: none, unless there are several. */
void ff_find_core_types(ff_core_types *types, const char *directory);
/* The kind of a CPU, if it matters to the event; otherwise NULL. */
const struct ff_core_type *ff_core_type_for(const ff_core_types *types,
                                            const struct perf_event_attr *attr, uint32_t cpu);
/* The same event on one kind of core. A plain one is taken to mean the performance cores. */
struct perf_event_attr ff_event_on_core(struct perf_event_attr attr,
                                        const struct ff_core_type *type);

#endif
