/* perf events by the names that `perf list` gives them. */
#ifndef FF_RECORD_EVENT_NAMES_H
#define FF_RECORD_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "base/error.h"

/* The recorder's own events, which are measured in time; for ff_recording_other_event(). */
#define FF_TIME_EVENTS "cpu|wall|offcpu"

bool ff_is_time_event(const char *name);

/* Sets `attr` to the type and config of any other event. */
bool ff_event_named(const char *name, struct perf_event_attr *attr, struct ff_error *err);
/* Whether it happens only inside the kernel, so that sampling user space never sees it. */
bool ff_event_needs_kernel(const struct perf_event_attr *attr);

/* The directory that lists the tracepoints, or NULL. */
const char *ff_find_tracepoints(struct ff_error *why);

#endif
